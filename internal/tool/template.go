package tool

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/binding"
	"github.com/paraph-go/paraph/internal/expr"
	"github.com/paraph-go/paraph/internal/jsonv"
)

// piece is a run of a template's own text, with its variables expanded, or the value of one expression.
type piece struct {
	text  string
	value json.RawMessage // nil for the template's own text
	src   string          // the expression
}

// pieces fills in a template. It splits first and reads nothing twice, so neither
// an argument nor a variable's value is ever taken for a template or a variable.
func (c Call) pieces(template string) ([]piece, error) {
	parts, err := expr.Split(template)
	if err != nil {
		return nil, err
	}
	eval := expr.With(map[string]json.RawMessage{"args": c.args()})
	list := make([]piece, len(parts))
	for i, part := range parts {
		p := &list[i]
		if part.Expr {
			p.value, err = eval(part.Text)
			p.text, p.src = jsonv.Text(p.value), part.Text
		} else {
			p.text, err = binding.Expand(part.Text)
		}
		if err != nil {
			return nil, err
		}
	}
	return list, nil
}

func join(pieces []piece) string {
	var b strings.Builder
	for _, p := range pieces {
		b.WriteString(p.text)
	}
	return b.String()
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
