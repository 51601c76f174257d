package expr

import (
	"cmp"
	"errors"
	"math"
	"math/big"
	"reflect"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// JSON has one kind of number, and so do expressions. A whole number is an Int
// where it fits. A Double stands for its shortest decimal, so 0.1 is one tenth.
// A number that neither holds exactly is wide.

const (
	exactFloat = 1 << 53 // whole floats up to here are exact
	maxDigits  = 400     // bounds the cost of exact arithmetic; above any float64
)

// wide is a number kept as its digits. It passes through unchanged.
type wide string

func (w wide) ConvertToNative(reflect.Type) (any, error) { return nil, errors.ErrUnsupported }
func (w wide) Type() ref.Type                            { return wideType }
func (w wide) Value() any                                { return string(w) }

func (w wide) ConvertToType(t ref.Type) ref.Val {
	if t == types.TypeType {
		return types.DoubleType
	}
	return types.NoSuchOverloadErr()
}

func (w wide) Equal(other ref.Val) ref.Val {
	o, ok := other.(wide)
	if !ok || o == w {
		return types.Bool(ok)
	}
	order, ok := compareNumbers(w, o)
	return types.Bool(ok && order == 0)
}

// wideType keeps library functions from taking a wide for a Double.
var wideType = types.NewOpaqueType("number")

func isNumber(v ref.Val) bool {
	switch v.(type) {
	case types.Int, types.Uint, types.Double, wide:
		return true
	}
	return false
}

func parseNumber(text string) ref.Val {
	if !strings.ContainsAny(text, ".eE") {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return types.Int(n)
		}
		return wide(text)
	}
	const alwaysExact = 15 // any decimal of this many digits survives a float64
	f, err := strconv.ParseFloat(text, 64)
	if err == nil && len(text) <= alwaysExact && !strings.ContainsAny(text, "eE") {
		return settle(types.Double(f))
	}
	r := exact(wide(text))
	switch {
	case err != nil || r == nil:
	case r.IsInt():
		return parseNumber(r.Num().String())
	case r.Cmp(exact(types.Double(f))) == 0:
		return types.Double(f)
	}
	return wide(text)
}

// settle gives a value its one form, and refuses NaN and the infinities.
func settle(v ref.Val) ref.Val {
	switch v := v.(type) {
	case types.Double:
		f := float64(v)
		if math.IsNaN(f) || math.IsInf(f, 0) {
			return fail(errNotFinite)
		}
		if f == math.Trunc(f) && math.Abs(f) <= exactFloat {
			return types.Int(f)
		}
	case types.Uint:
		return parseNumber(digits(v))
	case types.Timestamp:
		// Parsing picks the machine's zone when the offsets agree.
		return types.Timestamp{Time: v.UTC()}
	}
	return v
}

// digits writes a number as JSON.
func digits(v ref.Val) string {
	switch v := v.(type) {
	case wide:
		return string(v)
	case types.Int:
		return strconv.FormatInt(int64(v), 10)
	}
	return string(jsonv.Encode(v.Value()))
}

// exact returns a number's value, or nil if it is too long to work with.
func exact(v ref.Val) *big.Rat {
	if n, ok := v.(types.Int); ok {
		return new(big.Rat).SetInt64(int64(n))
	}
	text := digits(v)
	if len(text) > maxDigits {
		return nil
	}
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		if power, err := strconv.Atoi(text[i+1:]); err != nil || power > maxDigits || power < -maxDigits {
			return nil
		}
	}
	r, _ := new(big.Rat).SetString(text)
	return r
}

// nearest turns a wide number into the closest Double.
func nearest(w wide) ref.Val {
	f, _ := strconv.ParseFloat(string(w), 64) // out of range gives an infinity
	return settle(types.Double(f))
}

// asFloat reports whether comparing v as a float64 is exact.
func asFloat(v ref.Val) (float64, bool) {
	switch v := v.(type) {
	case types.Int:
		return float64(v), -exactFloat <= v && v <= exactFloat
	case types.Double:
		return float64(v), true
	}
	return 0, false
}

func compareNumbers(a, b ref.Val) (order int, ok bool) {
	if x, ok := asFloat(a); ok {
		if y, ok := asFloat(b); ok {
			return cmp.Compare(x, y), true
		}
	}
	x, y := exact(a), exact(b)
	if x == nil || y == nil {
		return 0, false
	}
	return x.Cmp(y), true
}

const errTooLong fault = "a number is too large, or has too many digits, to work with"

// arithmetic computes exactly, and rounds only a result that is not whole.
func arithmetic(m *meter, operator string, a, b ref.Val) ref.Val {
	if out, ok := smallArithmetic(operator, a, b); ok {
		return out
	}
	x, y := exact(a), exact(b)
	if x == nil || y == nil {
		return fail(errTooLong)
	}
	m.charge(exactCost + (x.Num().BitLen()+x.Denom().BitLen()+y.Num().BitLen()+y.Denom().BitLen())/4)
	if y.Sign() == 0 && (operator == operators.Divide || operator == operators.Modulo) {
		return fail(errZero)
	}
	switch operator {
	case operators.Add:
		x.Add(x, y)
	case operators.Subtract:
		x.Sub(x, y)
	case operators.Multiply:
		x.Mul(x, y)
	case operators.Divide:
		x.Quo(x, y)
	case operators.Modulo:
		q := new(big.Rat).Quo(x, y)
		x.Sub(x, y.Mul(y, new(big.Rat).SetInt(new(big.Int).Quo(q.Num(), q.Denom()))))
	}
	f, _ := x.Float64()
	if x.IsInt() && !math.IsInf(f, 0) {
		return parseNumber(x.Num().String())
	}
	return settle(types.Double(f))
}

// smallArithmetic covers counters and indexes without allocating.
func smallArithmetic(operator string, a, b ref.Val) (ref.Val, bool) {
	x, xOK := a.(types.Int)
	y, yOK := b.(types.Int)
	if !xOK || !yOK || x != types.Int(int32(x)) || y != types.Int(int32(y)) {
		return nil, false
	}
	switch {
	case operator == operators.Add:
		return x + y, true
	case operator == operators.Subtract:
		return x - y, true
	case operator == operators.Multiply:
		return x * y, true
	case operator == operators.Modulo && y != 0:
		return x % y, true
	}
	return nil, false
}
