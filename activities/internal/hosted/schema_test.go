package hosted

import (
	"fmt"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

func TestInputSchema(t *testing.T) {
	const sound = `{"additionalProperties":false,"properties":{"n":{"maximum":9007199254740993,"type":"integer"},"not":{"pattern":"^a+$"}},"required":["n"],"type":"object"}`
	for given, want := range map[string]string{
		"":    `{"properties":{},"type":"object"}`,
		sound: sound,
		`{"oneOf":[{"properties":{"kind":{"const":"card"},"pan":{}},"required":["kind","pan"],"additionalProperties":false},
			{"properties":{"kind":{"const":"bank"},"iban":{}},"required":["kind"]}]}`: `{"description":"Give the arguments of one of these forms, where ? marks an optional one: ` +
			`(kind=\"card\", pan) or (iban?, kind=\"bank\")","properties":{"iban":{},"kind":{"enum":["card","bank"]},"pan":{}},"required":["kind"],"type":"object"}`,
		`{"allOf":[{"properties":{"a":{"minimum":1}},"required":["a"]},{"properties":{"a":{"maximum":2},"b":{}},"required":["b"]}]}`: `{"properties":{"a":{"maximum":2,"minimum":1},"b":{}},"required":["a","b"],"type":"object"}`,
		`{"properties":{"a":{"type":"number","nullable":true,"minimum":0,"exclusiveMinimum":true}}}`:                                 `{"properties":{"a":{"exclusiveMinimum":0,"type":["number","null"]}},"type":"object"}`,
		`{"properties":{"a":{"description":"A name.","pattern":"^(?!x)"}}}`:                                                          `{"properties":{"a":{"description":"A name.\npattern: ^(?!x)"}},"type":"object"}`,
		`{"properties":{"a":{"$ref":"#/definitions/a~1b"}},"definitions":{"a/b":{"type":"string"}}}`:                                 `{"properties":{"a":{"type":"string"}},"type":"object"}`,
		`{"properties":{"a":{"type":"STRING","nullable":true,"enum":["x"],"required":true}}}`:                                        `{"properties":{"a":{"enum":["x"],"type":["string","null"]}},"required":["a"],"type":"object"}`,
		`{"properties":{"next":{"$ref":"#"}}}`:                                                                                       `{"$defs":{"def0":{"properties":{"next":{"$ref":"#/$defs/def0"}}}},"properties":{"next":{"$ref":"#/$defs/def0"}},"type":"object"}`,
	} {
		if got := string(jsonv.Encode(inputSchema([]byte(given), false))); got != want {
			t.Errorf("%s\n got %s\nwant %s", given, got, want)
		}
	}
}

func TestReferencesThatDoubleStaySmallAndSteady(t *testing.T) {
	for _, form := range []string{`{"properties":{"a":%[1]s,"b":%[1]s}}`, `{"anyOf":[%[1]s,%[1]s]}`, `{"items":[%[1]s,%[1]s]}`} {
		var defs []string
		for i := range 60 {
			defs = append(defs, fmt.Sprintf(`"%d":`, i)+fmt.Sprintf(form, fmt.Sprintf(`{"$ref":"#/$defs/%d"}`, i+1)))
		}
		given := []byte(`{"$ref":"#/$defs/0","properties":{"p":{"$ref":"#/$defs/0"}},"$defs":{` + strings.Join(defs, ",") + `}}`)
		for _, plain := range []bool{false, true} {
			if got := string(jsonv.Encode(inputSchema(given, plain))); len(got) > 200_000 || got != string(jsonv.Encode(inputSchema(given, plain))) {
				t.Errorf("%s: %d bytes, or not the same twice", form, len(got))
			}
		}
	}
}
