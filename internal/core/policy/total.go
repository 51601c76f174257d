package policy

import (
	"cmp"
	"encoding/json"
	"math/big"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/expr"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// Share returns what a call adds to a total, and the group that it is counted in.
// The amount is nil if either cannot be evaluated, or is hidden by masking.
func (c Call) Share(t graph.Total) (amount *big.Rat, per string) {
	group, _ := c.eval(cmp.Or(t.Per, "''"))
	if group == nil {
		return nil, ""
	}
	// A model may write the same name or number in many ways, some of them invisible.
	if per = jsonv.Text(group); jsonv.Type(group) == "number" {
		if n := Number(group); n != nil {
			per = string(Digits(n))
		}
	}
	return c.amount(t), strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.In(r, unicode.Cf, unicode.Cc, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			return -1
		}
		return r
	}, cases.Fold().String(norm.NFKC.String(per)))
}

// Hides reports whether a call, as the records have it, masks what it adds to a total.
func (c Call) Hides(t graph.Total) bool { return t.Of != "" && !expr.Clear(expr.Bare(t.Of), c.Vars()) }

func (c Call) amount(t graph.Total) *big.Rat {
	of, _ := c.eval(cmp.Or(t.Of, "1"))
	return Number(of)
}

// passes reports whether the call takes a total past its limit. It is known if that is worked out here, and not only said by the fact.
func (c Call) passes(t graph.Total, fact *approval.Total) (over, known bool) {
	if fact == nil {
		return true, false
	}
	before, amount := Number(fact.Before), c.amount(t)
	if before == nil || amount == nil {
		return fact.Over, false
	}
	return Over(t, before, amount), true
}

// Over reports whether an amount takes a sum past a total's limit.
func Over(t graph.Total, before, amount *big.Rat) bool {
	limit := Number(json.Number(t.Limit()))
	return limit == nil || new(big.Rat).Add(before, amount).Cmp(limit) > 0
}

// decimal bounds the digits and the exponent, and so the work of adding.
var decimal = regexp.MustCompile(`^\d{1,999}(\.\d{1,999})?([eE][+-]?0*[0-3]?\d{1,2})?$`)

// Number reads a JSON number exactly. It is nil for a negative one, and for any other value.
func Number[T json.Number | json.RawMessage](raw T) *big.Rat {
	if !decimal.MatchString(string(raw)) {
		return nil
	}
	n, _ := new(big.Rat).SetString(string(raw))
	return n
}

// Digits writes a sum of what Number has read.
func Digits(n *big.Rat) json.Number {
	places, _ := n.FloatPrec()
	return json.Number(n.FloatString(places))
}
