package expr

import (
	"errors"
	"fmt"
	"strings"

	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// fault is an error worded here. CEL's own errors quote values and may change
// with its version, so none of them leaves the package.
type fault string

func (f fault) Error() string { return string(f) }

const (
	errTooCostly fault = "it takes more work than one expression may do; move the work into a tool or a Go function"
	errNotFinite fault = "the result is not a finite number"
	errZero      fault = "division by zero"
)

func fail(f fault) ref.Val { return types.WrapErr(f) }

func unset(name string) fault { return fault("the variable " + name + " is not set") }

func noKey(name string) fault {
	return fault(fmt.Sprintf("no such key: %s; test for it with has(), or give a default with .?%[1]s.orValue()", name))
}

// explain rewords an error that evaluation ended in.
func (e *Expr) explain(err error) error {
	var ours fault
	if errors.As(err, &ours) {
		return ours
	}
	text := err.Error()
	if key, ok := strings.CutPrefix(text, "no such key: "); ok {
		if e.uses.spelt[key] {
			return noKey(key)
		}
		return fault("no such key; test for it with `in`")
	}
	if strings.Contains(text, "index") {
		return fault("no such index; check it against size()")
	}
	return fault("a value has the wrong type for its place")
}

// mismatch says that a function has no meaning for the types of its arguments.
func mismatch(function string, args []ref.Val) ref.Val {
	names := make([]string, len(args))
	for i, arg := range args {
		names[i] = typeName(arg)
	}
	return fail(fault(fmt.Sprintf("%s does not apply to (%s)", display(function), strings.Join(names, ", "))))
}

// refusal rewords the error of a library function.
func refusal(function string, args []ref.Val, cause *types.Err) ref.Val {
	switch text := cause.Error(); {
	case strings.HasPrefix(text, "no such overload"):
		return mismatch(function, args)
	case strings.Contains(text, "overflow"), strings.Contains(text, "out of range"):
		return fail(fault(display(function) + " got a value that is out of range"))
	}
	return fail(fault(display(function) + " cannot use the value that it got"))
}

// display writes a function's name as an expression spells it.
func display(function string) string {
	if symbol, ok := operators.FindReverse(function); ok && symbol != "" {
		return "`" + symbol + "`"
	}
	switch function {
	case sortByFunction:
		return "sortBy()"
	case "math.@min":
		return "math.least()"
	case "math.@max":
		return "math.greatest()"
	case operators.Conditional:
		return "`? :`"
	case operators.Index, operators.OptIndex:
		return "`[ ]`"
	}
	return function + "()"
}

// typeName names a value's type as a graph file does.
func typeName(v ref.Val) string {
	if isNumber(v) {
		return "number"
	}
	return jsonNames.Replace(v.Type().TypeName())
}

var jsonNames = strings.NewReplacer(
	"list(dyn)", "array", "map(string, dyn)", "object", "list", "array", "map", "object",
	"bool", "boolean", "null_type", "null", "optional_type", "optional", "dyn", "any",
	"google.protobuf.Timestamp", "timestamp", "google.protobuf.Duration", "duration", "int", "number",
)
