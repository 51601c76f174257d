package tool

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/ground/expr"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// piece is a run of a template's own text, or the value of one variable or expression.
type piece struct {
	text     string
	value    json.RawMessage // nil unless it is an expression's
	src      string          // the expression
	variable bool
}

// pieces fills in a template. It splits first and reads nothing twice, so neither
// an argument nor a variable's value is ever taken for a template or a variable.
func (c Call) pieces(template string) ([]piece, error) {
	parts, err := expr.Split(template)
	if err != nil {
		return nil, err
	}
	eval := expr.With(map[string]json.RawMessage{"args": c.args()})
	list := []piece{}
	for _, part := range parts {
		if part.Expr {
			value, err := eval(part.Text)
			if err != nil {
				return nil, err
			}
			list = append(list, piece{text: jsonv.Text(value), value: value, src: part.Text})
			continue
		}
		for run, variable := range catalog.SplitVariables(part.Text) {
			text, err := catalog.Expand(run)
			if err != nil {
				return nil, err
			}
			list = append(list, piece{text: text, variable: variable})
		}
	}
	return list, nil
}

func join(pieces []piece) string {
	text, _ := escaped(pieces, func(_, value string) (string, error) { return value, nil })
	return text
}

// escaped joins pieces, and passes each value through escape, with the text that comes before it.
func escaped(pieces []piece, escape func(before, value string) (string, error)) (_ string, err error) {
	var b strings.Builder
	for _, p := range pieces {
		if p.value != nil || p.variable {
			if p.text, err = escape(b.String(), p.text); err != nil {
				return "", err
			}
		}
		b.WriteString(p.text)
	}
	return b.String(), nil
}

func (c Call) text(template string) (string, error) {
	pieces, err := c.pieces(template)
	return join(pieces), err
}

// fill fills in the strings of a decoded JSON value. One that is exactly one expression keeps its type.
func (c Call) fill(template any) (_ any, err error) {
	switch t := template.(type) {
	case string:
		pieces, err := c.pieces(t)
		if len(pieces) == 1 && pieces[0].value != nil {
			return pieces[0].value, nil
		}
		return join(pieces), err
	case []any:
		for i := range t {
			if t[i], err = c.fill(t[i]); err != nil {
				return nil, err
			}
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(t)) {
			if t[key], err = c.fill(t[key]); err != nil {
				return nil, err
			}
		}
	}
	return template, nil
}
