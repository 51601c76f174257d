package expr

import (
	"math/bits"
	"regexp"
	"regexp/syntax"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"
	lru "github.com/hashicorp/golang-lru/v2"
)

// Work is counted in units of about one operation, one element or 32 bytes of
// text. CEL's own tracker needs static types to see sizes, and charges after
// the work is done. Recorded runs depend on these figures: lowering the budget
// or raising a cost can make one fail in replay.
const (
	budget       = 1_000_000
	bytesPerUnit = 32
	exactCost    = 40 // one operation on big.Rat
	maxPattern   = 4096

	// No source can spell these names.
	meterName     = "@meter"
	rangeFunction = "@range"
)

// meter is what one evaluation may still spend.
type meter struct{ left int64 }

func (m *meter) spent() bool { return m.left < 0 }

// charge panics, which Program.Eval recovers, because || and exists() absorb error values.
func (m *meter) charge(units int) { m.chargeProduct(units, 1) }

func (m *meter) chargeProduct(a, b int) {
	if m.left -= int64(a) * int64(b); m.spent() {
		panic(interpreter.EvalCancelledError{Cause: interpreter.CostLimitExceeded})
	}
}

// weigh deducts the full size of v, and gives up once the budget is spent:
// a value that shares its parts can be far larger than the memory it takes.
func (m *meter) weigh(v ref.Val) bool {
	m.left--
	switch v := v.(type) {
	case types.String:
		m.left -= int64(len(v) / bytesPerUnit)
	case types.Bytes:
		m.left -= int64(len(v) / bytesPerUnit)
	case types.Int:
		if _, small := asFloat(v); !small {
			m.left -= 4
		}
	case wide:
		m.left -= int64(exactCost + len(v))
	case *types.Optional:
		return !m.spent() && (!v.HasValue() || m.weigh(v.GetValue()))
	case traits.Mapper:
		for it := v.Iterator(); !m.spent() && it.HasNext() == types.True; {
			key := it.Next()
			m.left--
			m.weigh(key)
			m.weigh(v.Get(key))
		}
	case traits.Lister:
		for i, n := 0, sizeOf(v); i < n && !m.spent(); i++ {
			m.weigh(v.Get(types.Int(i)))
		}
	}
	return !m.spent()
}

// chargeValue charges the full size of v and returns it.
func (m *meter) chargeValue(v ref.Val) int {
	before := m.left
	m.weigh(v)
	m.charge(0)
	return int(before - m.left)
}

// chargeCall charges for reading the arguments, and for what a function does beyond that.
func (m *meter) chargeCall(function string, args []ref.Val) {
	var weight [2]int
	var text [3]string
	for i, arg := range args {
		if s, ok := arg.(types.String); ok && i < len(text) {
			text[i] = string(s)
		}
		if isScalar(arg) || readsContents(function, args, arg) {
			weight[min(i, 1)] += m.chargeValue(arg)
		}
	}
	if len(args) == 0 {
		return
	}
	switch function {
	case "indexOf", "lastIndexOf":
		m.chargeProduct(weight[0], 2+len(text[1])/4)
	case "lowerAscii", "upperAscii", "reverse", "substring", "charAt", "strings.quote":
		m.charge(weight[0]) // these copy the text as runes
	case "replace":
		m.chargeProduct(strings.Count(text[0], text[1]), 1+len(text[2])/bytesPerUnit)
	case "split":
		m.charge(strings.Count(text[0], text[1]))
	case "join":
		m.chargeProduct(sizeOf(args[0]), weight[1])
	case "format":
		m.chargeProduct(weight[0]+weight[1], 4)
	case "distinct":
		m.chargeProduct(weight[0], sizeOf(args[0])/2)
	case "hasAll", "hasAny", "hasOnly", "hasExactly":
		m.chargeProduct(weight[0], weight[1])
	case "sort", sortByFunction:
		m.chargeProduct(max(weight[0], weight[1]), 2*bits.Len(uint(sizeOf(args[0]))))
	case "lists.range":
		n, _ := args[0].(types.Int)
		m.charge(int(min(max(n, 0), budget+1)))
	case "timestamp", "duration", "double", "int", "string":
		m.charge(4)
	}
}

func isScalar(v ref.Val) bool {
	switch v.(type) {
	case traits.Iterable, *types.Optional:
		return false
	}
	return true
}

// readsContents reports whether a call may look at every part of a list, map or optional.
func readsContents(function string, args []ref.Val, arg ref.Val) bool {
	switch function {
	case "size", "type", "dyn", "first", "last", "value", "hasValue", "optional.of", operators.Add, rangeFunction:
		return false
	case operators.Equals, operators.NotEquals:
		return !isScalar(args[0]) && !isScalar(args[1])
	case operators.In:
		_, isMap := args[1].(traits.Mapper)
		return !isMap
	case sortByFunction:
		return arg == args[1]
	}
	return true
}

// meterLoops passes the range of every comprehension through loopRange.
func meterLoops(tree *ast.AST) {
	id := ast.MaxID(tree)
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() != ast.ComprehensionKind {
			return
		}
		loop, steps := e.AsComprehension(), 1
		ast.PostOrderVisit(loop.LoopStep(), ast.NewExprVisitor(func(part ast.Expr) {
			if steps++; part.Kind() == ast.MapKind {
				steps += 16
			}
		}))
		id += 2
		over := nodes.NewCall(id, rangeFunction, loop.IterRange(), nodes.NewLiteral(id+1, types.Int(steps)))
		e.SetKindCase(nodes.NewComprehension(e.ID(), over, loop.IterVar(), loop.AccuVar(),
			loop.AccuInit(), loop.LoopCondition(), loop.LoopStep(), loop.Result()))
	}))
}

// loopRange charges a whole loop in advance, and gives a map's keys in order.
func loopRange(m *meter, over, steps ref.Val) ref.Val {
	m.chargeProduct(sizeOf(over), int(steps.(types.Int)))
	switch over := over.(type) {
	case traits.Lister:
		return over
	case traits.Mapper:
		m.chargeProduct(sizeOf(over), bits.Len(uint(sizeOf(over))))
		if keys, ok := sortedKeys(over); ok {
			return newList(keys)
		}
		return fail("the keys of a map must be strings, integers or booleans")
	}
	return fail(fault("cannot loop over a value of type " + typeName(over)))
}

type pattern struct {
	*regexp.Regexp
	size int
}

var patterns = must(lru.New[string, pattern](256))

// matches charges by the size of the compiled pattern, the same whether or not it is cached.
func matches(m *meter, args []ref.Val) ref.Val {
	if len(args) != 2 {
		return nil
	}
	text, textOK := args[0].(types.String)
	source, sourceOK := args[1].(types.String)
	if !textOK || !sourceOK {
		return nil
	}
	m.charge(len(source))
	p, err := compilePattern(string(source))
	if err != nil {
		return types.WrapErr(err)
	}
	m.chargeProduct(1+2*len(text)/bytesPerUnit, p.size)
	return types.Bool(p.MatchString(string(text)))
}

func compilePattern(source string) (pattern, error) {
	const invalid fault = "matches() needs an RE2 regular expression of at most 4096 bytes"
	if p, ok := patterns.Get(source); ok {
		return p, nil
	}
	if len(source) > maxPattern {
		return pattern{}, invalid
	}
	re, err := regexp.Compile(source)
	if err != nil {
		return pattern{}, invalid
	}
	// Package regexp has just taken the same two steps without error.
	program := must(syntax.Compile(must(syntax.Parse(source, syntax.Perl)).Simplify()))
	p := pattern{re, len(program.Inst)}
	patterns.Add(source, p)
	return p, nil
}
