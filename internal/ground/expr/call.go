package expr

import (
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"
)

// library holds CEL's own implementation of each function, by name.
var library = sync.OnceValue(func() map[string]*functions.Overload {
	byName := map[string]*functions.Overload{}
	for name, decl := range declared() {
		for _, binding := range must(decl.Bindings()) {
			if binding.Operator == name {
				byName[name] = binding
			}
		}
	}
	return byName
})

// interceptCalls routes every function and operator through meteredCall.
func interceptCalls(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	call, ok := step.(interpreter.InterpretableCall)
	if !ok || call.Function() == operators.NotStrictlyFalse {
		return step, nil
	}
	return &meteredCall{id: call.ID(), function: call.Function(), args: call.Args(), impl: library()[call.Function()]}, nil
}

// meteredCall pays for a call before it is made, and applies the rules in which
// this package differs from plain CEL.
type meteredCall struct {
	id       int64
	function string
	args     []interpreter.InterpretableV2
	impl     *functions.Overload
}

func (c *meteredCall) ID() int64 { return c.id }

func (c *meteredCall) Eval(vars interpreter.Activation) ref.Val {
	return interpreter.EvalActivation(vars, c.Exec)
}

func (c *meteredCall) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	args := make([]ref.Val, len(c.args))
	for i, arg := range c.args {
		if args[i] = settle(arg.Exec(frame)); types.IsError(args[i]) {
			return args[i]
		}
	}
	found, _ := frame.ResolveName(meterName)
	m := found.(*meter)
	m.chargeCall(c.function, args)
	if out := override(m, c.function, args); out != nil {
		return out
	}
	out := c.delegate(args)
	if cause, failed := out.(*types.Err); failed {
		return refusal(c.function, args, cause)
	}
	return settle(out)
}

func (c *meteredCall) delegate(args []ref.Val) ref.Val {
	switch impl := c.impl; {
	case impl == nil, impl.OperandTrait != 0 && (len(args) == 0 || !args[0].Type().HasTrait(impl.OperandTrait)):
	case len(args) == 1 && impl.Unary != nil:
		return impl.Unary(args[0])
	case len(args) == 2 && impl.Binary != nil:
		return impl.Binary(args[0], args[1])
	case impl.Function != nil:
		return impl.Function(args...)
	}
	return types.NoSuchOverloadErr()
}

// override returns nil to leave the call to the library.
func override(m *meter, function string, args []ref.Val) ref.Val {
	if len(args) == 1 && isNumber(args[0]) {
		return onNumber(m, function, args)
	}
	switch function {
	case operators.Equals, operators.NotEquals, operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals:
		return relate(function, args[0], args[1])
	case operators.Add, operators.Subtract, operators.Multiply, operators.Divide, operators.Modulo:
		if isNumber(args[0]) && isNumber(args[1]) {
			return arithmetic(m, function, args[0], args[1])
		}
		if function == operators.Add {
			return concatenate(m, args[0], args[1])
		}
	case rangeFunction:
		return loopRange(m, args[0], args[1])
	case "sort", sortByFunction:
		return sortList(function, args)
	case "matches":
		return matches(m, args)
	}
	if strings.HasPrefix(function, "get") && len(args) == 2 {
		if zone, ok := args[1].(types.String); ok && zone != "UTC" && !strings.Contains(string(zone), ":") {
			return fail(`named time zones differ between machines; give an offset such as "+02:00"`)
		}
	}
	return nil
}

// onNumber lets the functions of one number take any number.
func onNumber(m *meter, function string, args []ref.Val) ref.Val {
	n := args[0]
	_, whole := n.(types.Int)
	w, isWide := n.(wide)
	whole = whole || isWide && !strings.ContainsAny(string(w), ".eE")
	switch function {
	case "string":
		return types.String(digits(n))
	case operators.Negate:
		return arithmetic(m, operators.Subtract, types.IntZero, n)
	case "math.isNaN", "math.isInf", "math.isFinite":
		return types.Bool(function == "math.isFinite")
	case "math.ceil", "math.floor", "math.round", "math.trunc", "int":
		if whole {
			return n
		}
	}
	if isWide && (function == "double" || !whole && (function == "int" || strings.HasPrefix(function, "math."))) {
		if n = nearest(w); types.IsError(n) || function == "double" {
			return n
		}
		args[0] = n
		return onNumber(m, function, args)
	}
	return nil
}

func relate(operator string, a, b ref.Val) ref.Val {
	if !isNumber(a) || !isNumber(b) {
		if operator == operators.Equals || operator == operators.NotEquals {
			return types.Bool((types.Equal(a, b) == types.True) == (operator == operators.Equals))
		}
		return nil
	}
	order, ok := compareNumbers(a, b)
	switch {
	case !ok:
		return fail(errTooLong)
	case order < 0:
		return types.Bool(operator == operators.Less || operator == operators.LessEquals || operator == operators.NotEquals)
	case order > 0:
		return types.Bool(operator == operators.Greater || operator == operators.GreaterEquals || operator == operators.NotEquals)
	}
	return types.Bool(operator == operators.Equals || operator == operators.LessEquals || operator == operators.GreaterEquals)
}

// concatenate copies two lists into one. The library would nest views of them,
// whose cost shows only later.
func concatenate(m *meter, a, b ref.Val) ref.Val {
	x, xOK := a.(traits.Lister)
	y, yOK := b.(traits.Lister)
	if _, accumulator := a.(traits.MutableLister); accumulator || !xOK || !yOK {
		return nil
	}
	m.charge(sizeOf(x) + sizeOf(y))
	return newList(append(elements(x), elements(y)...))
}

const sortByFunction = "@sortByAssociatedKeys"

// sortList is stable, and orders integers and decimals together. The last argument holds the keys.
func sortList(function string, args []ref.Val) ref.Val {
	if len(args) == 0 || function == "sort" && len(args) > 1 {
		return nil
	}
	list, listOK := args[0].(traits.Lister)
	by, byOK := args[len(args)-1].(traits.Lister)
	if !listOK || !byOK {
		return nil
	}
	type keyed struct{ key, value ref.Val }
	pairs := make([]keyed, sizeOf(list))
	for i := range pairs {
		pairs[i] = keyed{by.Get(types.Int(i)), list.Get(types.Int(i))}
		if _, ok := compare(pairs[0].key, pairs[i].key); !ok {
			return fail(fault(display(function) + " needs values of one type that has an order"))
		}
	}
	slices.SortStableFunc(pairs, func(a, b keyed) int {
		order, _ := compare(a.key, b.key)
		return order
	})
	sorted := make([]ref.Val, len(pairs))
	for i, pair := range pairs {
		sorted[i] = pair.value
	}
	return newList(sorted)
}

func compare(a, b ref.Val) (order int, ok bool) {
	if isNumber(a) && isNumber(b) {
		return compareNumbers(a, b)
	}
	ordered, ok := a.(traits.Comparer)
	if !ok {
		return 0, false
	}
	n, ok := ordered.Compare(b).(types.Int)
	return int(n), ok
}
