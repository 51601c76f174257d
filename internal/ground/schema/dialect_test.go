package schema_test

import (
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/schema"
)

func TestDialects(t *testing.T) {
	const draft7 = `"$schema":"http://json-schema.org/draft-07/schema#",`
	// Values are divided by spaces.
	for _, c := range []struct{ schema, fit, misfit string }{
		{`{"type":"string","nullable":true,"minLength":2}`, `null "ab"`, `1 "a"`},
		{`{"type":"string","nullable":false}`, `"a"`, `null`},
		{`{"type":"string","enum":["a"],"nullable":true}`, `null "a"`, `"b"`},
		{`{"nullable":true,"allOf":[{"$ref":"#/components/schemas/type"}],"components":{"schemas":{"type":{"type":"number","minimum":0,"exclusiveMinimum":true}}}}`, `null 1`, `0 "a"`},
		{`{"properties":{"a":{"nullable":true,"anyOf":[{"type":"string"}]},"b":{"nullable":true,"$ref":"#/properties/a/anyOf/0"}}}`, `{"a":null,"b":null} {"b":"x"}`, `{"b":1}`},
		{`{` + draft7 + `"minimum":1,"exclusiveMinimum":false,"maximum":3,"exclusiveMaximum":true}`, `1 2.9`, `0 3`},
		{`{"$schema":"http://json-schema.org/draft-04/schema#","exclusiveMinimum":1,"required":[]}`, `2`, `1`},
		{`{"items":[{"type":"string"},{"$ref":"#/items/0"}],"additionalItems":false}`, `["a","b"]`, `["a",1] ["a","b","c"]`},
		{`{"$schema":"https://example.com/mine","type":"OBJECT","properties":{"a":{"type":"STRING"}}}`, `{"a":""}`, `{"a":1} 1`},
		{`{"required":true,"properties":{"a":{"required":true,"properties":{"b":{"required":true},"c":{"required":false}}}}}`, `{"a":{"b":1}}`, `{} {"a":{"c":1}}`},
		{`{"properties":{"required":{"type":"boolean"},"nullable":{"const":{"type":"ANY","id":null}}}}`, `{"nullable":{"type":"ANY","id":null}}`, `{"required":1} {"nullable":{}}`},
		{`{"$schema":"http://json-schema.org/draft-03/schema#","type":["string",{"type":"integer","divisibleBy":2}],"disallow":{"enum":[4]},"extends":{"maximum":6}}`, `"a" 2`, `3 4 8 null`},
		{`{"type":"any","dependencies":{"a":"b"}}`, `1 {"a":1,"b":1}`, `{"a":1}`},
		{`{"$id":"my tool%","properties":{"a":{"$id":"#/properties/a","$ref":"#/definitions/n"},"b":{"$id":"x"},"c":{"$id":"x","$ref":"#/definitions/n"}},"definitions":{"n":{"type":"number"}}}`, `{"a":1,"c":1}`, `{"a":""} {"c":""}`},
		{`{"items":{"$ref":"#num"},"definitions":{"n":{"id":"#num","type":"number"}}}`, `[1]`, `[""]`},
		{`{"$id":"Node","type":"array","items":{"$ref":"Node"}}`, `[[]]`, `[[1]]`},
		{`{"$defs":{"n":{"type":"string"}},"items":{"$id":"inner","$defs":{"n":{"type":"number"}},"$ref":"#/$defs/n"}}`, `[1]`, `[""]`},
		{`{` + draft7 + `"$ref":"#/definitions/n","maximum":1,"definitions":{"n":{"type":"number"}}}`, `2`, `""`},
		{`{"$ref":"#/definitions/n","maximum":1,"definitions":{"n":{"type":"number"}}}`, `1`, `2`},
		{`{"$schema":"https://json-schema.org/draft/2019-09/schema","$recursiveAnchor":true,"type":"array","items":{"$recursiveRef":"#"}}`, `[[]]`, `[[1]]`},
		{`{` + draft7 + `"items":[{"format":"date"},{"format":"int64","x-kind":1}]}`, `["2026-01-31","x"]`, `["soon"]`},
		{`{"format":"date","type":["string","string"],"description":null,"examples":{},"title":1,"properties":[],"required":null,"maxLength":"4"}`, `"soon"`, `"later" 1`},
		{`{"properties":{"s":{"$ref":"http://json-schema.org/draft-07/schema#"}}}`, `{"s":{"type":"string"}}`, `{"s":{"type":1}}`},
		{`{"$ref":"#/$defs/a","unevaluatedProperties":false,"$defs":{"a":{"properties":{"a":{"$ref":"#"}}}}}`, `{"a":{"a":{}}}`, `{"a":{"b":1}}`},
	} {
		verdicts(t, c.schema, strings.Fields(c.fit), strings.Fields(c.misfit))
	}
}

func TestPatterns(t *testing.T) {
	for _, c := range []struct{ pattern, fit, misfit string }{
		{`^(?!\.)[\w.]+$`, "a.b", ".a"},
		{`^(?!\.)[\w.]+$`, strings.Repeat("a", 200_000), "a\n"},
		{`^(?!\.)[\w-.]+\_$`, "a-b_", "é_"},
		{`(?<=\$)\d+$`, "$12", "$١٢"},
		{`^(?<q>['"]).*\k<q>(a)\2$`, `"x"aa`, `"x'aa`},
		{`^[\u0041-\u005A]\u{1F600}\uD83D\uDE00$`, "A😀😀", "a😀😀"},
		{`^\p{Script=Greek}\p{Letter}$`, "αb", "ab"},
		{`^(?=.)\p{L}\-\_$`, "é-_", "p{L}-_"},
		{`^\S+$`, "ab", "a\u00a0b"},
		{`^[\s-x]\s[^\S]$`, "-\ufeff\v", "a  "},
		{`^.[.]\.$`, "a..", "\r.."},
		{`^[^]*[a]$`, "\nba", "\nb"},
		{`^[^]]+$`, "ab", "a]"},
		{`(?is)\A[[:alpha:].].\pL\z`, "A\né", "1\né"},
		{`^(?P<a>x)(?P=a)(?!y)`, "xx", "xxy"},
	} {
		verdicts(t, string(jsonv.Encode(map[string]string{"pattern": c.pattern})), []string{string(jsonv.Encode(c.fit))}, []string{string(jsonv.Encode(c.misfit))})
	}
	verdicts(t, `{"patternProperties":{"^(?!x)":{"type":"number"}}}`, []string{`{"x":"","a":1}`}, []string{`{"a":""}`})
}

func verdicts(t *testing.T, source string, fit, misfit []string) {
	t.Helper()
	s, err := schema.Compile([]byte(source))
	if err != nil {
		t.Errorf("%s: %v", source, err)
		return
	}
	for _, value := range fit {
		if err := s.Validate([]byte(value)); err != nil {
			t.Errorf("%s refuses %.100s: %v", source, value, err)
		}
	}
	for _, value := range misfit {
		if err := s.Validate([]byte(value)); err == nil || strings.Contains(err.Error(), "cannot be checked") || len(err.Error()) > 8000 {
			t.Errorf("%s, given %.100s: got %.300v, want a short reason why it does not fit", source, value, err)
		}
	}
}
