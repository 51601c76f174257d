// Package expr evaluates a graph's CEL expressions and {{ }} templates over JSON values.
//
// It runs inside workflows and in replay, so a result or an error depends only
// on the source and the variables: maps are walked in key order, time is UTC,
// and the limit on work is a count kept here, not a clock. An error never
// repeats a variable's value.
package expr

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/ext"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

const (
	maxSource = 16 << 10 // code points
	cacheSize = 4096
)

// Expr is a compiled expression. It is safe for concurrent use.
type Expr struct {
	src     string
	uses    uses
	path    []string
	program cel.Program
}

var (
	compiled = must(lru.New[string, *Expr](cacheSize))

	language = sync.OnceValue(func() *cel.Env {
		return must(cel.NewEnv(
			cel.OptionalTypes(),
			ext.Strings(ext.StringsMaxPrecision(100), ext.StringsValidateFormatCalls(false)),
			ext.Lists(),
			ext.Math(),
			cel.ParserExpressionSizeLimit(maxSource),
			cel.ParserRecursionLimit(100),
		))
	})
)

// must is for calls whose arguments are fixed in this package.
func must[T any](v T, err error) T {
	if err != nil {
		panic("expr: " + err.Error())
	}
	return v
}

// Compile parses src. Its variables take whatever type their values have.
func Compile(src string) (*Expr, error) {
	if e, ok := compiled.Get(src); ok {
		return e, nil
	}
	tree, found, err := parse(src)
	if err != nil {
		return nil, fmt.Errorf("cannot read the expression %s: %w", excerpt(src), err)
	}
	e := &Expr{src: src, uses: found, path: plainPath(tree.NativeRep().Expr())}
	if e.path == nil {
		meterLoops(tree.NativeRep())
		if e.program, err = language().Program(tree, cel.CustomDecoratorV2(interceptCalls)); err != nil {
			return nil, fmt.Errorf("cannot read the expression %s: %w", excerpt(src), err)
		}
	}
	compiled.Add(src, e)
	return e, nil
}

// Vars lists the variables that e reads, sorted.
func (e *Expr) Vars() []string { return slices.Clone(e.uses.vars) }

// Fields lists the fields that e names directly on a variable, sorted.
func (e *Expr) Fields(variable string) []string { return slices.Clone(e.uses.fields[variable]) }

// Reads lists the parts of a variable that e reads, each as the names that lead there, sorted.
func (e *Expr) Reads(variable string) (paths [][]string) {
	for _, path := range slices.Sorted(maps.Keys(e.uses.paths)) {
		if names := strings.Split(path, "\x00"); names[0] == variable && e.uses.paths[path] > 0 {
			paths = append(paths, names[1:])
		}
	}
	return paths
}

// Path returns the names of a plain a or a.b.c, and nil for any other expression.
func (e *Expr) Path() []string { return slices.Clone(e.path) }

// Eval computes e. Variables and result are in jsonv's stored form.
func (e *Expr) Eval(vars map[string]json.RawMessage) (out json.RawMessage, err error) {
	switch {
	case e.path == nil:
		for _, name := range e.uses.vars {
			if len(vars[name]) > 0 && !json.Valid(vars[name]) {
				return nil, e.failed(fmt.Errorf("the variable %s is not valid JSON", name))
			}
		}
		out, err = e.run(func(name string) ref.Val {
			if len(vars[name]) == 0 {
				return types.WrapErr(unset(name))
			}
			return decode(vars[name])
		})
	case len(vars[e.path[0]]) == 0:
		err = unset(e.path[0])
	default:
		out, err = follow(vars[e.path[0]], e.path[1:])
	}
	return out, e.failed(err)
}

func (e *Expr) failed(err error) error {
	if err != nil {
		err = fmt.Errorf("cannot evaluate %s: %w", excerpt(e.src), err)
	}
	return err
}

// With returns an evaluator for Render that reads vars.
func With(vars map[string]json.RawMessage) func(src string) (json.RawMessage, error) {
	return func(src string) (json.RawMessage, error) {
		e, err := Compile(src)
		if err != nil {
			return nil, err
		}
		return e.Eval(vars)
	}
}

// follow copies the value at a plain path without reading it, so digits stay as written.
func follow(value json.RawMessage, path []string) (json.RawMessage, error) {
	for _, name := range path {
		if value = jsonv.Members(value)[name]; value == nil {
			return nil, noKey(name)
		}
	}
	return value, nil
}

func (e *Expr) run(variable func(name string) ref.Val) (json.RawMessage, error) {
	m := &meter{left: budget}
	scope := make(map[string]any, len(e.uses.vars)+1)
	scope[meterName] = m
	for _, name := range e.uses.vars {
		scope[name] = variable(name)
	}
	out, _, err := e.program.Eval(scope)
	if m.spent() {
		return nil, errTooCostly
	}
	if err != nil {
		return nil, e.explain(err)
	}
	// The result gets a budget of its own: passing a large value through is not work.
	if m = (&meter{left: budget}); !m.weigh(out) {
		return nil, errors.New("the result is too large")
	}
	value, err := fromCEL(out)
	if err != nil {
		return nil, err
	}
	return jsonv.Encode(value), nil
}

// excerpt quotes the start of an expression, on one line.
func excerpt(src string) string {
	const most = 80
	line := []rune(strings.Join(strings.Fields(src), " "))
	if len(line) > most {
		line = append(line[:most], '…')
	}
	return "`" + string(line) + "`"
}
