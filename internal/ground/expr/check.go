package expr

import (
	"cmp"
	"fmt"
	"regexp"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/decls"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
)

// staticLanguage declares the functions with int standing for every number,
// since evaluation lets numbers mix.
var staticLanguage = sync.OnceValue(func() *cel.Env {
	var all []*decls.FunctionDecl
	for name, decl := range declared() {
		if decl.IsDeclarationDisabled() {
			continue
		}
		var overloads []decls.FunctionOpt
		seen := map[string]bool{}
		for _, o := range decl.OverloadDecls() {
			args := make([]*types.Type, len(o.ArgTypes()))
			for i, arg := range o.ArgTypes() {
				args[i] = oneNumber(arg)
			}
			signature := fmt.Sprint(o.IsMemberFunction(), args)
			if seen[signature] {
				continue
			}
			seen[signature] = true
			declare := decls.Overload
			if o.IsMemberFunction() {
				declare = decls.MemberOverload
			}
			overloads = append(overloads, declare(o.ID(), args, oneNumber(o.ResultType())))
		}
		all = append(all, must(decls.NewFunction(name, overloads...)))
	}
	return must(cel.NewCustomEnv(cel.FunctionDecls(all...), cel.EagerlyValidateDeclarations(true)))
})

func oneNumber(t *types.Type) *types.Type {
	switch t.Kind() {
	case types.DoubleKind, types.UintKind:
		return types.IntType
	case types.ListKind:
		return types.NewListType(oneNumber(t.Parameters()[0]))
	}
	return t
}

var staticTypes = map[string]*types.Type{
	"string": types.StringType, "number": types.IntType, "integer": types.IntType, "boolean": types.BoolType,
	"array": types.NewListType(types.DynType), "object": types.NewMapType(types.StringType, types.DynType),
}

// Check looks for type errors, given the type of each variable as a channel
// states it. A variable that is not listed may hold anything. It returns the
// JSON type of the result, or "any" if only evaluation can tell.
func (e *Expr) Check(vars map[string]string) (string, error) {
	var options []cel.EnvOption
	for _, name := range e.uses.vars {
		t := staticTypes[vars[name]]
		if t == nil {
			t = types.DynType
		}
		options = append(options, cel.Variable(name, t))
	}
	tree, _, _ := parse(e.src) // it parsed before; checking needs a tree of its own
	env, err := staticLanguage().Extend(options...)
	if err := cmp.Or(err, loosen(tree.NativeRep())); err != nil {
		return "", fmt.Errorf("in %s: %w", excerpt(e.src), err)
	}
	checked, issues := env.Check(tree)
	if issues.Err() != nil {
		return "", fmt.Errorf("in %s: %s", excerpt(e.src), typeError(issues.Errors()[0].Message))
	}
	switch checked.OutputType().Kind() {
	case types.StringKind, types.TimestampKind, types.DurationKind:
		return "string", nil
	case types.IntKind:
		return "number", nil
	case types.BoolKind:
		return "boolean", nil
	case types.ListKind:
		return "array", nil
	case types.MapKind:
		return "object", nil
	case types.NullTypeKind:
		return "null", nil
	}
	return "any", nil
}

// loosen rewrites what evaluation allows and CEL's checker would refuse. It
// also tries the patterns that are spelt out.
func loosen(tree *ast.AST) (err error) {
	id := ast.MaxID(tree)
	dynamic := func(e ast.Expr) {
		id++
		e.SetKindCase(nodes.NewCall(e.ID(), "dyn", nodes.NewLiteral(id, types.NullValue)))
	}
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		switch e.AsLiteral().(type) {
		case types.Double, types.Uint:
			e.SetKindCase(nodes.NewLiteral(e.ID(), types.IntZero))
		case *types.Type:
			dynamic(e)
		}
		args := e.AsCall().Args()
		switch e.AsCall().FunctionName() {
		case operators.Conditional, "orValue":
			for _, arg := range args {
				if _, isNull := arg.AsLiteral().(types.Null); isNull {
					dynamic(arg)
				}
			}
		case "matches":
			if len(args) == 0 {
				return
			}
			if source, ok := args[len(args)-1].AsLiteral().(types.String); ok && err == nil {
				_, err = compilePattern(string(source))
			}
		}
	}))
	return err
}

var (
	noOverload = regexp.MustCompile(`^found no matching overload for '(.+)' applied to '(.+)'$`)
	quotedType = regexp.MustCompile(`'[^']*'`)
)

// typeError puts the checker's message into the words of a graph file.
func typeError(message string) string {
	if m := noOverload.FindStringSubmatch(message); m != nil {
		return display(m[1]) + " does not apply to " + jsonNames.Replace(m[2])
	}
	return quotedType.ReplaceAllStringFunc(message, jsonNames.Replace)
}
