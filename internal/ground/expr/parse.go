package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/decls"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
)

// uses is what an expression names.
type uses struct {
	vars   []string
	fields map[string][]string // by variable
	// paths counts the chains of names, such as args.to.city, that are read and not only led through.
	paths map[string]int
	spelt map[string]bool // fields and strings in the source, which an error may repeat
}

var (
	nodes    = ast.NewExprFactory()
	declared = sync.OnceValue(func() map[string]*decls.FunctionDecl { return language().Functions() })
)

// parse returns a fresh tree in which every identifier is a variable.
func parse(src string) (*cel.Ast, uses, error) {
	if strings.TrimSpace(src) == "" {
		return nil, uses{}, errors.New("it is empty")
	}
	tree, issues := language().Parse(src)
	if issues.Err() != nil {
		return nil, uses{}, syntaxError(issues.Errors()[0])
	}
	r := resolver{uses: uses{fields: map[string][]string{}, paths: map[string]int{}, spelt: map[string]bool{}}}
	r.walk(tree.NativeRep().Expr(), nil)
	slices.Sort(r.vars)
	r.vars = slices.Compact(r.vars)
	for name, fields := range r.fields {
		slices.Sort(fields)
		r.fields[name] = slices.Compact(fields)
	}
	return tree, r.uses, r.err
}

func syntaxError(e *cel.Error) error {
	// The list of tokens that could have come next is long, and helps nobody.
	text, _, _ := strings.Cut(strings.TrimPrefix(e.Message, "Syntax error: "), " expecting ")
	if strings.Contains(text, "'<EOF>'") {
		return errors.New("it ends too early: " + text)
	}
	if e.Location.Column() < 0 {
		return errors.New(text)
	}
	return fmt.Errorf("%s (at character %d)", text, e.Location.Column()+1)
}

// resolver tells variables from loop variables, namespaces and type names.
type resolver struct {
	uses
	err error
}

func (r *resolver) walk(e ast.Expr, bound []string) {
	if names := chain(e); names != nil && !slices.Contains(bound, names[0]) {
		r.paths[strings.Join(names, "\x00")]++
		r.paths[strings.Join(names[:len(names)-1], "\x00")]--
	}
	switch e.Kind() {
	case ast.IdentKind:
		if strings.HasPrefix(e.AsIdent(), ".") {
			r.err = errors.New("a name cannot start with a dot")
		} else if !slices.Contains(bound, e.AsIdent()) {
			r.vars = append(r.vars, e.AsIdent())
		}
	case ast.LiteralKind:
		if s, ok := e.AsLiteral().(types.String); ok {
			r.spelt[string(s)] = true
		}
	case ast.SelectKind:
		r.field(e.AsSelect().Operand(), e.AsSelect().FieldName(), bound)
		r.walk(e.AsSelect().Operand(), bound)
	case ast.CallKind:
		r.call(e, bound)
	case ast.ListKind:
		for _, element := range e.AsList().Elements() {
			r.walk(element, bound)
		}
	case ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			r.walk(entry.AsMapEntry().Key(), bound)
			r.walk(entry.AsMapEntry().Value(), bound)
		}
	case ast.ComprehensionKind:
		loop := e.AsComprehension()
		r.walk(loop.IterRange(), bound)
		r.walk(loop.AccuInit(), bound)
		bound = append(slices.Clip(bound), loop.AccuVar())
		r.walk(loop.Result(), bound)
		bound = append(bound, loop.IterVar())
		r.walk(loop.LoopCondition(), bound)
		r.walk(loop.LoopStep(), bound)
	default:
		r.err = errors.New(`there are no message types; write an object as {"key": value}`)
	}
}

func (r *resolver) field(of ast.Expr, name string, bound []string) {
	r.spelt[name] = true
	if of.Kind() == ast.IdentKind && !slices.Contains(bound, of.AsIdent()) {
		r.fields[of.AsIdent()] = append(r.fields[of.AsIdent()], name)
	}
}

func (r *resolver) call(e ast.Expr, bound []string) {
	call := e.AsCall()
	if call.IsMemberFunction() && call.Target().Kind() == ast.IdentKind {
		if full := call.Target().AsIdent() + "." + call.FunctionName(); declared()[full] != nil {
			e.SetKindCase(nodes.NewCall(e.ID(), full, call.Args()...))
			call = e.AsCall()
		}
	}
	if declared()[call.FunctionName()] == nil {
		r.err = fmt.Errorf("there is no function %s%s", call.FunctionName(), insteadOf[call.FunctionName()])
	}
	args := call.Args()
	switch call.FunctionName() {
	case operators.Equals, operators.NotEquals, operators.In:
		resolveTypeNames(args[0], args[1])
		resolveTypeNames(args[1], args[0])
	case operators.Index, operators.OptIndex, operators.OptSelect:
		if name, ok := args[1].AsLiteral().(types.String); ok {
			r.field(args[0], string(name), bound)
		}
	}
	if call.IsMemberFunction() {
		r.walk(call.Target(), bound)
	}
	for _, arg := range args {
		r.walk(arg, bound)
	}
}

// insteadOf answers the functions that people bring from other languages.
var insteadOf = map[string]string{
	"len": "; use size", "length": "; use size", "str": "; use string", "toString": "; use string",
	"lower": "; use lowerAscii", "toLowerCase": "; use lowerAscii", "includes": "; use contains, or `in`",
	"upper": "; use upperAscii", "toUpperCase": "; use upperAscii", "round": "; use math.round",
	"min": "; use math.least", "max": "; use math.greatest", "now": "; pass the time in as a channel",
}

// resolveTypeNames reads string, list and so on as types where they are compared
// with type(…). Anywhere else they are variables, so a channel may be called type.
func resolveTypeNames(one, other ast.Expr) {
	if one.Kind() != ast.CallKind || one.AsCall().FunctionName() != "type" {
		return
	}
	for _, e := range append([]ast.Expr{other}, other.AsList().Elements()...) {
		if t, ok := language().CELTypeProvider().FindIdent(e.AsIdent()); ok {
			e.SetKindCase(nodes.NewLiteral(e.ID(), t))
		}
	}
}

func plainPath(e ast.Expr) []string {
	switch {
	case e.Kind() == ast.IdentKind:
		return []string{e.AsIdent()}
	case e.Kind() == ast.SelectKind && !e.AsSelect().IsTestOnly():
		if path := plainPath(e.AsSelect().Operand()); path != nil {
			return append(path, e.AsSelect().FieldName())
		}
	}
	return nil
}

// chain is plainPath for every way of naming a field in the source.
func chain(e ast.Expr) []string {
	var of ast.Expr
	var name string
	switch call := e.AsCall(); {
	case e.Kind() == ast.IdentKind:
		return []string{e.AsIdent()}
	case e.Kind() == ast.SelectKind:
		of, name = e.AsSelect().Operand(), e.AsSelect().FieldName()
	case slices.Contains([]string{operators.Index, operators.OptIndex, operators.OptSelect}, call.FunctionName()):
		literal, ok := call.Args()[1].AsLiteral().(types.String)
		if of, name = call.Args()[0], string(literal); !ok || strings.Contains(name, "\x00") {
			return nil
		}
	default:
		return nil
	}
	if names := chain(of); names != nil {
		return append(names, name)
	}
	return nil
}
