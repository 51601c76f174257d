package expr

import (
	"cmp"
	"encoding/json"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// Parts loads values, whose parts are of type P, only as far as an expression reads them.
type Parts[P comparable] struct {
	// Open returns a part's elements or members, or neither if it is to be read whole.
	Open func(P) ([]P, map[string]P, error)
	// Whole returns a part in jsonv's stored form.
	Whole func(P) (json.RawMessage, error)

	seen map[P]ref.Val
	err  error
}

// Eval is Expr.Eval. If Open or Whole fails, that is its second error.
func (ps *Parts[P]) Eval(e *Expr, vars map[string]P) (_ json.RawMessage, failure, err error) {
	if e.path == nil {
		ps.seen = map[P]ref.Val{}
		out, failure := e.run(func(name string) ref.Val {
			if part, ok := vars[name]; ok {
				return ps.NativeToValue(part)
			}
			return types.WrapErr(unset(name))
		})
		return out, e.failed(failure), ps.err
	}
	part, ok := vars[e.path[0]]
	if !ok {
		return nil, e.failed(unset(e.path[0])), nil
	}
	rest := e.path[1:]
	for ; len(rest) > 0; rest = rest[1:] {
		_, members, err := ps.Open(part)
		if err != nil {
			return nil, nil, err
		}
		if _, ok := members[rest[0]]; !ok {
			break
		}
		part = members[rest[0]]
	}
	value, err := ps.Whole(part)
	if err != nil {
		return nil, nil, err
	}
	value, failure = follow(value, rest)
	return value, e.failed(failure), nil
}

// NativeToValue is how CEL's lists and maps ask for an element.
func (ps *Parts[P]) NativeToValue(v any) ref.Val {
	part, ok := v.(P)
	if !ok {
		return types.DefaultTypeAdapter.NativeToValue(v)
	}
	if ps.seen[part] == nil {
		ps.seen[part] = ps.load(part)
	}
	return ps.seen[part]
}

func (ps *Parts[P]) load(part P) ref.Val {
	elements, members, err := ps.Open(part)
	switch {
	case elements != nil:
		return types.NewDynamicList(ps, elements)
	case members != nil:
		return types.NewDynamicMap(ps, members)
	}
	var raw json.RawMessage
	if err == nil {
		raw, err = ps.Whole(part)
	}
	if err != nil {
		ps.err = cmp.Or(ps.err, err)
		return types.WrapErr(err)
	}
	return decode(raw)
}
