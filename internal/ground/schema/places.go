package schema

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// misfit is a message with the tree that it was made from.
type misfit struct {
	error
	tree *jsonschema.ValidationError
}

// Place names a member or an element of the value at outer. The whole value is at "".
func Place(outer, key string) string { return outer + key + "\x00" }

// Misfits returns the sorted places at which value fails to fit s, or some alternative in it.
func (s *Schema) Misfits(value json.RawMessage) (places []string) {
	found, ok := errors.AsType[misfit](s.Validate(value))
	if !ok {
		return nil
	}
	budget := 1 << 14 // the verdicts of a recursive schema are shared, so the tree may be vast
	var visit func(e *jsonschema.ValidationError, base string)
	visit = func(e *jsonschema.ValidationError, base string) {
		if budget--; budget < 0 {
			return
		}
		here := base
		for _, key := range e.InstanceLocation {
			here = Place(here, key)
		}
		if v, ok := e.ErrorKind.(*verdict); ok {
			visit(v.tree, here)
		} else if len(e.Causes) == 0 {
			places = append(places, here)
		}
		for _, cause := range e.Causes {
			visit(cause, base)
		}
	}
	visit(found.tree, "")
	slices.Sort(places)
	return slices.Compact(places)
}
