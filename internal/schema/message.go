package schema

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/paraph-go/paraph/internal/jsonv"
)

// maxFaults is enough for a model to repair its answer, and keeps a message short.
const maxFaults = 10

// describe flattens the validator's tree of errors into one line.
func describe(err error) error {
	var tree *jsonschema.ValidationError
	if !errors.As(err, &tree) {
		return err
	}
	return errors.New(list(faults(tree, 0), "; "))
}

// list sorts, because the validator walks objects in map order.
func list(items []string, separator string) string {
	slices.Sort(items)
	items = slices.Compact(items)
	if more := len(items) - maxFaults; more > 0 {
		items = append(items[:maxFaults], fmt.Sprintf("and %d more", more))
	}
	return strings.Join(items, separator)
}

// faults names each place from depth on; the caller has named the rest.
func faults(e *jsonschema.ValidationError, depth int) []string {
	place := ""
	if len(e.InstanceLocation) > depth {
		place = strings.Join(e.InstanceLocation[depth:], ".") + ": "
	}
	var found []string
	switch e.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range e.Causes {
			found = append(found, faults(cause, depth)...)
		}
	case *kind.AnyOf, *kind.OneOf:
		for _, cause := range e.Causes {
			found = append(found, list(faults(cause, len(e.InstanceLocation)), " and "))
		}
		if found != nil {
			found = []string{place + "fits no alternative (" + list(found, ", or ") + ")"}
		}
	case *kind.PropertyNames:
		// The validator does not keep this error's location steady.
		place = ""
	}
	if found == nil {
		found = []string{place + reason(e.ErrorKind)}
	}
	return found
}

// reason rewords the messages that would repeat the value.
func reason(k jsonschema.ErrorKind) string {
	switch k := k.(type) {
	case *kind.Type:
		return "must be " + strings.Join(k.Want, " or ") + ", not " + k.Got
	case *kind.Enum:
		return "must be one of " + jsonv.Text(jsonv.Encode(k.Want))
	case *kind.Const:
		return "must be " + string(jsonv.Encode(k.Want))
	case *kind.Pattern:
		return "must match the pattern " + k.Want
	case *kind.Format:
		return "must be a valid " + k.Want
	case *kind.Minimum:
		return "must be at least " + decimal(k.Want)
	case *kind.Maximum:
		return "must be at most " + decimal(k.Want)
	case *kind.ExclusiveMinimum:
		return "must be more than " + decimal(k.Want)
	case *kind.ExclusiveMaximum:
		return "must be less than " + decimal(k.Want)
	case *kind.MultipleOf:
		return "must be a multiple of " + decimal(k.Want)
	case *kind.MinLength:
		return fmt.Sprintf("must have at least %d characters", k.Want)
	case *kind.MaxLength:
		return fmt.Sprintf("must have at most %d characters", k.Want)
	case *kind.AdditionalProperties:
		return "unknown property " + list(slices.Clone(k.Properties), ", ")
	case *kind.Required:
		return "missing property " + list(slices.Clone(k.Missing), ", ")
	case *kind.FalseSchema:
		return "is not allowed"
	}
	return k.LocalizedString(message.NewPrinter(language.English))
}

func decimal(r *big.Rat) string {
	places, _ := r.FloatPrec()
	return r.FloatString(places)
}
