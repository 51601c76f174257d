package expr

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"

	"cel.dev/cel-go/common/operators"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

// Derive evaluates source on masked values, where that gives what real values
// would. Otherwise ok is false, and read holds the variables that source needs.
func Derive(source string, vars map[string]json.RawMessage) (value json.RawMessage, read map[string]json.RawMessage, ok bool, err error) {
	if placeholder.In(source) {
		return nil, vars, false, nil
	}
	e, err := Compile(source)
	if err != nil {
		return nil, nil, true, err
	}
	read, masked := map[string]json.RawMessage{}, false
	for _, name := range e.Vars() {
		if v, ok := vars[name]; ok {
			read[name], masked = v, masked || placeholder.In(v)
		}
	}
	if masked && e.Path() == nil {
		return nil, read, false, nil
	}
	value, err = e.Eval(read)
	if masked {
		// A plain path passes placeholders along, unless it leads into one.
		return value, read, err == nil, nil
	}
	if err != nil {
		return nil, read, !placeholder.In(err.Error()), err
	}
	// Text that came out shaped like a placeholder must not be taken for one.
	return value, read, len(value) <= placeholder.Inline && !placeholder.In(value), nil
}

var sum = regexp.MustCompile(`(?s)^\s*(\w+)\s*\+(.*)$`)

// Sum takes apart an expression of the form variable + rest. For any other, both are empty.
func Sum(source string) (variable, rest string) {
	parts := sum.FindStringSubmatch(source)
	if parts == nil {
		return "", ""
	}
	tree, _, err := parse(source)
	if err != nil {
		return "", ""
	}
	if top := tree.NativeRep().Expr().AsCall(); top.FunctionName() != operators.Add || top.Args()[0].AsIdent() != parts[1] {
		return "", ""
	}
	return parts[1], parts[2]
}

// Clear reports whether source reads nothing that is masked, in itself or in the parts of vars that it names.
func Clear(source string, vars map[string]json.RawMessage) bool {
	e, err := Compile(source)
	if placeholder.In(source) || err != nil {
		return !placeholder.In(source)
	}
	for name, value := range vars {
		if placeholder.In(value) && slices.ContainsFunc(e.Reads(name), func(path []string) bool { return hides(value, path) }) {
			return false
		}
	}
	return true
}

func hides(value json.RawMessage, path []string) bool {
	members := jsonv.Members(value)
	if len(path) == 0 || members == nil {
		return placeholder.In(value)
	}
	// A masked key may be the one that is named.
	return slices.ContainsFunc(slices.Collect(maps.Keys(members)), placeholder.In) || hides(members[path[0]], path[1:])
}
