package schema

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// One check may take this much, and a little more for each part and byte of the value.
const (
	baseSteps, stepsPerPart = 500_000, 20
	baseTime, timePerPart   = 2 * time.Second, 20 * time.Microsecond
	timePerByte             = time.Microsecond
)

// overrun is the panic that ends a check, which the validator offers no other way to stop.
type overrun string

// meter is a compiled schema that bounds the work of a check. It serves one check at a time.
//
// The validator tries every branch at every level, so a recursive schema costs it time and
// memory exponential in the value's depth. A meter remembers what each $ref said of each
// part, which makes that linear, and counts steps for the cases where it cannot.
type meter struct {
	root *jsonschema.Schema
	// forgetful is set if some $ref cannot be remembered.
	forgetful bool

	steps    int
	deadline time.Time
	verdicts map[question]*verdict
}

// question is a schema and a value. An object or an array stands as its address.
type question struct {
	schema *jsonschema.Schema
	value  any
}

// verdict is what a $ref said of a value. Its places count from that value.
type verdict struct {
	kind.Group
	tree   *jsonschema.ValidationError // nil if the value fits
	faults []fault                     // once the tree has been read
}

func (m *meter) check(v any, size extent) (err error) {
	m.steps, m.deadline = baseSteps+stepsPerPart*size.parts, time.Now().Add(baseTime+timePerPart*time.Duration(size.parts)+timePerByte*time.Duration(size.bytes))
	if m.forgetful {
		m.steps /= 1 + size.depth/8 // each error then holds its whole path
	}
	m.verdicts = map[question]*verdict{}
	defer func() {
		m.verdicts = nil
		switch stop := recover().(type) {
		case nil:
		case overrun:
			err = fmt.Errorf("it cannot be checked, as %s; send a smaller or simpler value", stop)
		default:
			panic(stop)
		}
	}()
	return describe(m.root.Validate(v))
}

func (m *meter) spend(steps int) {
	if m.steps -= steps; m.steps < 0 {
		panic(overrun(fmt.Sprintf("that takes more than the limit of %d steps", baseSteps)))
	}
	if time.Now().After(m.deadline) {
		panic(overrun(fmt.Sprintf("that takes more than the limit of %s", baseTime)))
	}
}

// attach puts the meter into every node of its schema.
func (m *meter) attach(nodes []*jsonschema.Schema) {
	// A remembered verdict does not say which properties it looked at, nor hold in another dynamic scope.
	watched := map[*jsonschema.Schema]bool{}
	var watch func(*jsonschema.Schema)
	watch = func(s *jsonschema.Schema) {
		if !watched[s] {
			watched[s] = true
			for _, branch := range branches(s) {
				watch(branch)
			}
		}
	}
	m.forgetful = slices.ContainsFunc(nodes, func(s *jsonschema.Schema) bool { return s.DynamicRef != nil || s.RecursiveRef != nil })
	for _, s := range nodes {
		if m.forgetful || s.UnevaluatedProperties != nil || s.UnevaluatedItems != nil {
			watch(s)
		}
	}
	for _, s := range nodes {
		s.Format = m.toll(s.Format, 1+len(branches(s)))
		if s.UniqueItems {
			s.UniqueItems, s.Extensions = false, append(s.Extensions, uniqueItems{m})
		}
		if s.Ref != nil && watched[s] {
			m.forgetful = true
		} else if s.Ref != nil {
			s.Ref = &jsonschema.Schema{Location: s.Ref.Location, Extensions: []jsonschema.SchemaExt{reference{m, s.Ref}}}
		}
	}
}

// branches returns the schemas that s applies to the same value.
func branches(s *jsonschema.Schema) []*jsonschema.Schema {
	all := slices.Concat(s.AllOf, s.AnyOf, s.OneOf, []*jsonschema.Schema{s.Ref, s.Not, s.If, s.Then, s.Else})
	for _, dependent := range s.DependentSchemas {
		all = append(all, dependent)
	}
	for _, dependency := range s.Dependencies {
		dependent, _ := dependency.(*jsonschema.Schema)
		all = append(all, dependent)
	}
	return slices.DeleteFunc(all, func(s *jsonschema.Schema) bool { return s == nil })
}

// toll charges for a node and its children. It is a format, as that is the only hook that runs before them.
func (m *meter) toll(format *jsonschema.Format, steps int) *jsonschema.Format {
	if format == nil {
		format = &jsonschema.Format{Validate: func(any) error { return nil }}
	}
	return &jsonschema.Format{Name: format.Name, Validate: func(v any) error {
		object, _ := v.(map[string]any)
		array, _ := v.([]any)
		m.spend(steps + len(object) + len(array))
		return format.Validate(v)
	}}
}

// reference is a $ref that checks each value once.
type reference struct {
	meter  *meter
	target *jsonschema.Schema
}

func (r reference) Validate(ctx *jsonschema.ValidatorContext, v any) {
	q := question{r.target, v}
	switch v.(type) {
	case map[string]any, []any:
		q.value = reflect.ValueOf(v).UnsafePointer()
	}
	found := r.meter.verdicts[q]
	if found == nil {
		// This stands while the check is under way, for a schema that leads back to itself.
		r.meter.verdicts[q] = &verdict{tree: &jsonschema.ValidationError{ErrorKind: &kind.RefCycle{}}}
		tree, _ := errors.AsType[*jsonschema.ValidationError](r.target.Validate(v))
		found = &verdict{tree: tree}
		r.meter.verdicts[q] = found
	}
	if found.tree != nil {
		ctx.AddError(found)
	}
}
