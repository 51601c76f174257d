package yamljson_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/ground/yamljson"
)

func TestToJSON(t *testing.T) {
	for _, c := range [][2]string{
		{`[9007199254740993, 1.50, -.5, 1e3, 123456789012345678901234567890]`, `[9007199254740993,1.50,-0.5,1e3,123456789012345678901234567890]`},
		{`[no, 007, +4412345, 0x1F, 1_000, 2026-01-31, 12:30, .inf, "1", !!str 2]`, `["no","007","+4412345","0x1F","1_000","2026-01-31","12:30",".inf","1","2"]`},
		{"b: True\na:\n1: ~\nc: <hi! there>", `{"1":null,"a":null,"b":true,"c":"\u003chi! there\u003e"}`},
		{"\ufeffa: |\r\n  x\r\n  y\r\n", `{"a":"x\ny\n"}`},
		{"\xff\xfea\x00:\x00 \x00\xe9\x00", `{"a":"é"}`},
		{"a: {subject: Go on?}\nb: {url: http://shop/find?q=1}", `{"a":{"subject":"Go on?"},"b":{"url":"http://shop/find?q=1"}}`},
		{"---\na: 1\n---\n# nothing more\n", `{"a":1}`},
		{"{\n\t\"a\": \"\\ud83d\\ude00\\/\"\n}", `{"a":"😀/"}`},
		{"a: &a {x: 1, y: 1}\nb: {x: 2, <<: [*a, {y: 3, z: 3}]}\n'<<': *a", `{"\u003c\u003c":{"x":1,"y":1},"a":{"x":1,"y":1},"b":{"x":2,"y":1,"z":3}}`},
	} {
		if got, err := yamljson.ToJSON("in", []byte(c[0])); err != nil || string(got) != c[1] {
			t.Errorf("%q = %s, %v; want %s", c[0], got, err, c[1])
		}
	}
}

func TestFaultsHaveAPlaceAndNoValue(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := range 60 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for _, c := range []struct{ name, text, place, cause string }{
		{"in", " \n", "1:1", "empty"},
		{"in", "# only a comment\n", "1:1", "empty"},
		{"in", "a: 1\nb: caf\xe9\n", "2:7", "save the file as UTF-8"},
		{"in", "a: 1\na: hunter2\n", "2:1", "already set on line 1"},
		{"in", "{\"é\": 1,\r\n \"b\": {\"é\": 1, \"é\": 2}}", "2:16", "already set on line 2"},
		{"in.json", "{\"a\": 1,\n \"b\": hunter2}", "2:7", "not valid JSON"},
		{"in.json", "[1,\n]", "2:1", "remove the comma"},
		{"in.json", "// hunter2\n{}", "1:1", "no comments"},
		{"in.json", "[NaN]", "1:2", "no NaN"},
		{"in.json", "[1,", "1:3", "unexpected end"},
		{"in", "```yaml\na: 1\n```\n", "1:1", "remove the ``` lines"},
		{"in", "a:\u00a0hunter2\nb: 1\n", "1:1", "no-break space"},
		{"in", "a: 1\n---\nb: 2\n", "3:1", "second YAML document"},
		{"in", "a:\n  b: {{ hunter2 }}\n", "2:6", "needs quotes"},
		{"in", "x: 1\na:\n  b: 1\n  c: 2\n  d: {{ x }} hunter2\n  e: 3\n", "5:3", "starts with {{ needs quotes"},
		{"in", "x: 1\na: {key: ${KEY}}\nb: 1\n", "2:1", "needs quotes"},
		{"in", "x: 1\na: Note: hunter2\nb: 1\n", "2:1", "needs quotes"},
		{"in", "x: 1\na: {subject: Go on? hunter2}\n", "2:1", "holds ? and a space"},
		{"in", "a:\n\tb: 1\n", "2:1", "not tabs"},
		{"in", "x: 1\na:\n    b: 1\n    c: 1\n  d: 1\ne: 1\n", "5:3", "not valid YAML"},
		{"in", "a: !hunter2\n", "1:4", "as a tag"},
		{"in", "a: ! hunter2\n", "1:4", "as a tag"},
		{"in", "a: 1\nb: *hunter2\n", "2:1", "names no anchor"},
		{"in", "a: &a [*a]\n", "1:8", "its own anchor"},
		{"in", "<<: hunter2\n", "1:1", "merges a mapping"},
		{"in", bomb, "", "aliases expand"},
		{"in", strings.Repeat("[", 300) + strings.Repeat("]", 300), "1:201", "nested"},
		{"in", "a: " + strings.Repeat("[", 300) + strings.Repeat("]", 300), "1:204", "nested"},
	} {
		_, err := yamljson.ToJSON(c.name, []byte(c.text))
		if err == nil || !strings.HasPrefix(err.Error(), c.name+":"+c.place) || !strings.Contains(err.Error(), c.cause) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.80q: got %v; want %s at %s", c.text, err, c.cause, c.place)
		}
	}
}
