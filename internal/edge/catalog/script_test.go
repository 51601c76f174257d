package catalog_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/paraph-go/paraph/internal/edge/catalog"
)

func TestParse(t *testing.T) {
	got, err := catalog.ParseScript("s.yaml", []byte(`
a:
  - {tool: find, args: {id: 9007199254740993, q: a<b}}
  - {text: Both., calls: [{tool: one}, {tool: two, args: "{not json"}]}
  - text: {ok: true}
`))
	want := catalog.Script{"a": {
		{Calls: []catalog.ScriptedCall{{Tool: "find", Args: `{"id":9007199254740993,"q":"a<b"}`}}},
		{Text: "Both.", Calls: []catalog.ScriptedCall{{Tool: "one", Args: "{}"}, {Tool: "two", Args: "{not json"}}},
		{Text: `{"ok":true}`},
	}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Fatal(err, diff)
	}
}

func TestParseNamesEachFault(t *testing.T) {
	for text, want := range map[string]string{
		`[a]`:                               "s.yaml: a script maps",
		`a: {text: x}`:                      "s.yaml: a script maps",
		`a: [hello]`:                        "reply 1 of a: it must be an object",
		`a: [{}, {txt: x}]`:                 `reply 2 of a: unknown key "txt"`,
		`a: [{text: ""}]`:                   "it is empty",
		`a: [{args: {}}]`:                   "tool must be",
		`a: [{tool: t, calls: []}]`:         "both tool and calls",
		`a: [{calls: t}]`:                   "calls must be a list",
		`a: [{calls: [{tool: t}, {x: 1}]}]`: `call 2: unknown key "x"`,
	} {
		if _, err := catalog.ParseScript("s.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
