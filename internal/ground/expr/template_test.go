package expr_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/ground/expr"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

func TestRenderText(t *testing.T) {
	for _, c := range [][2]string{
		{``, `""`},
		{`no }} template`, `"no }} template"`},
		{`{{ id }}`, `9007199254740993`},
		{`${{amount}} for {{ order.a }}`, `"$50.50 for {\"price\":1.10}"`},
		{`{{ id }} `, `"9007199254740993 "`},
		{`{{ "}}" + '}}' + "\"}}" }}`, `"}}}}\"}}"`},
		{`{{ r"\" + """a"}}b""" }}`, `"\\a\"}}b"`},
		{`{{ {"a": {"b": 1}} }}`, `{"a":{"b":1}}`},
		{`{{{"a":{"b":1}}}}`, `{"a":{"b":1}}`},
		{`{"n": {{ 1 }}}`, `"{\"n\": 1}"`},
		{`{{ "{{" }} secret }}`, `"{{ secret }}"`},
	} {
		if got, err := expr.Render(jsonv.Encode(c[0]), expr.With(vars)); err != nil || string(got) != c[1] {
			t.Errorf("%s = %s, %v; want %s", c[0], got, err, c[1])
		}
	}
}

func TestSplitRefusesBrokenTemplates(t *testing.T) {
	for _, c := range [][2]string{{`a {{ b`, "no closing"}, {`{{ "b }}`, "no closing"}, {`{{ b }`, "no closing"}, {`{{ }}`, "empty"}} {
		if _, err := expr.Split(c[0]); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%s: %v", c[0], err)
		}
	}
}

func TestRenderGoesInKeyOrder(t *testing.T) {
	var seen []string
	got, err := expr.Render([]byte(`{"a":["{{ p }}",1.50],"b":"{{ q }}","c":{"{{ key }}":"{{ r }}"}}`), func(src string) (json.RawMessage, error) {
		seen = append(seen, src)
		return jsonv.Encode(len(seen)), nil
	})
	if want := `{"a":[1,1.50],"b":2,"c":{"{{ key }}":3}}`; err != nil || string(got) != want || !slices.Equal(seen, []string{"p", "q", "r"}) {
		t.Errorf("got %s, %v after %v", got, err, seen)
	}
}

func TestBare(t *testing.T) {
	for in, want := range map[string]string{"{{ a }}\n": "a", "a": "a", "{{ a }}{{ b }}": "{{ a }}{{ b }}", `x == "{{ a }}"`: `x == "{{ a }}"`} {
		if got := expr.Bare(in); got != want {
			t.Errorf("Bare(%q) = %q, want %q", in, got, want)
		}
	}
}
