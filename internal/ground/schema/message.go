package schema

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

const (
	// maxFaults is enough for a model to repair its answer, and keeps a message short.
	maxFaults = 10
	// Past these sizes a message leaves out a key, the values of an enum, or all alternatives but the nearest.
	maxKey, maxEnum, maxAlternatives = 100, 50, 600
)

// fault is one way in which a value does not fit.
type fault struct {
	place, text string
	depth       int // of place
}

func (f fault) String() string {
	if f.depth == 0 {
		return f.text
	}
	return f.place + ": " + f.text
}

// under returns f as seen from further out.
func (f fault) under(keys []string) fault {
	for _, key := range slices.Backward(keys) {
		if len(key) > maxKey {
			key = "…"
		}
		if f.depth > 0 {
			key += "." + f.place
		}
		f.place, f.depth = key, f.depth+1
	}
	return f
}

// describe flattens the validator's tree of errors into one line.
func describe(err error) error {
	var tree *jsonschema.ValidationError
	if !errors.As(err, &tree) {
		return err
	}
	return misfit{errors.New(join(faults(tree, 0), "; ")), tree}
}

func join(faults []fault, separator string) string {
	items := make([]string, len(faults))
	for i, f := range faults {
		items[i] = f.String()
	}
	return list(items, separator)
}

// list sorts, because the validator walks objects in map order.
func list(items []string, separator string) string {
	slices.Sort(items)
	if items = slices.Compact(items); len(items) > maxFaults {
		items = append(items[:maxFaults], "and more")
	}
	return strings.Join(items, separator)
}

func byPlace(a, b fault) int {
	return cmp.Or(cmp.Compare(a.place, b.place), cmp.Compare(a.text, b.text))
}

// faults returns the first few faults, and names each place from depth on; the caller has named the rest.
func faults(e *jsonschema.ValidationError, depth int) []fault {
	place, here := e.InstanceLocation[min(depth, len(e.InstanceLocation)):], len(e.InstanceLocation)
	var found []fault
	switch k := e.ErrorKind.(type) {
	case *verdict:
		if k.faults == nil {
			k.faults = faults(k.tree, 0)
		}
		found = slices.Clone(k.faults)
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range e.Causes {
			found = append(found, faults(cause, here)...)
		}
		slices.SortFunc(found, byPlace)
		found = slices.Compact(found)
		found = slices.Clone(found[:min(len(found), maxFaults+1)])
	case *kind.AnyOf, *kind.OneOf:
		found = alternatives(e.Causes, here)
	case *kind.PropertyNames:
		// The validator does not keep this error's location steady.
		place = nil
	}
	if len(found) == 0 {
		found = []fault{{text: reason(e.ErrorKind)}}
	}
	for i, f := range found {
		found[i] = f.under(place)
	}
	return found
}

// alternatives says why each branch failed. If that is long, it follows the one that
// got furthest with the fewest faults, which is most likely the one that was meant.
func alternatives(causes []*jsonschema.ValidationError, depth int) []fault {
	if len(causes) == 0 {
		return nil
	}
	each, texts := make([][]fault, len(causes)), make([]string, len(causes))
	for i, cause := range causes {
		each[i] = faults(cause, depth)
		texts[i] = join(each[i], " and ")
	}
	if all := list(texts, ", or "); len(all) <= maxAlternatives {
		return []fault{{text: "fits no alternative (" + all + ")"}}
	}
	reach := func(faults []fault) int {
		return slices.MaxFunc(faults, func(a, b fault) int { return a.depth - b.depth }).depth
	}
	return slices.MinFunc(each, func(a, b []fault) int { return cmp.Or(reach(b)-reach(a), len(a)-len(b)) })
}

// reason rewords the messages that would repeat the value.
func reason(k jsonschema.ErrorKind) string {
	switch k := k.(type) {
	case *kind.Type:
		return "must be " + strings.Join(k.Want, " or ") + ", not " + k.Got
	case *kind.Enum:
		if len(k.Want) > maxEnum {
			return fmt.Sprintf("must be one of the %d values that the schema lists", len(k.Want))
		}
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
	case *kind.RefCycle:
		return "the schema refers to itself without end"
	case *kind.FalseSchema:
		return "is not allowed"
	}
	return k.LocalizedString(message.NewPrinter(language.English))
}

func decimal(r *big.Rat) string {
	places, _ := r.FloatPrec()
	return r.FloatString(places)
}
