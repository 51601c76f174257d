package schema_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/schema"
)

func TestValidate(t *testing.T) {
	const order = `{"type":"object","required":["id"],"additionalProperties":false,"properties":{
		"id":{"type":"integer","maximum":9007199254740992},"price":{"multipleOf":0.01},"code":{"pattern":"^[A-Z]+$"},
		"tags":{"items":{"$ref":"#/$defs/tag"}},"note":{"anyOf":[{"type":"string"},{"type":"null"}]}},"$defs":{"tag":{"enum":["a","b"]}}}`
	for _, c := range []struct{ schema, value, want string }{
		{``, `{"a":1}`, ""},
		{``, `[]`, "must be object, not array"},
		{order, `{"id":9007199254740992,"price":19.99}`, ""},
		{order, `{"id":2.0}`, ""},
		{order, `{"id":9007199254740993}`, "id: must be at most 9007199254740992"},
		{order, `{"id":"1"}`, "id: must be integer, not string"},
		{order, `{"id":1e999999999}`, "it holds a number of more than 400 digits"},
		{order, `{"id":`, "it is not valid JSON"},
		{order, `{"z":1,"y":1,"x":1,"code":"hunter2","price":0.001,"tags":["a","c"],"note":1}`,
			`code: must match the pattern ^[A-Z]+$; missing property id; note: fits no alternative (must be null, not number, or must be string, not number); ` +
				`price: must be a multiple of 0.01; tags.1: must be one of ["a","b"]; unknown property x, y, z`},
		{`{"$schema":"http://json-schema.org/draft-07/schema#","items":[{"type":"string"}]}`, `[1]`, "0: must be string, not number"},
	} {
		s, err := schema.Compile([]byte(c.schema))
		if err != nil {
			t.Fatal(err)
		}
		for range 10 { // map order differs between tries
			got := ""
			if err := s.Validate([]byte(c.value)); err != nil {
				got = err.Error()
			}
			if got != c.want {
				t.Fatalf("%s:\n got %s\nwant %s", c.value, got, c.want)
			}
		}
	}
}

func TestCompileRefuses(t *testing.T) {
	file := filepath.Join(t.TempDir(), "other.json")
	if err := os.WriteFile(file, []byte(`{}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for raw, want := range map[string]string{
		`{"type":"text"}`:                       "type: fits no alternative",
		`{"required":"a"}`:                      "required: must be array, not string",
		`{"definitions":{"a":{"type":"text"}}}`: "definitions.a.type: fits no alternative",
		`{"pattern":"("}`:                       "pattern: must be a valid regex",
		`{"$ref":"#/$defs/none"}`:               "#/$defs/none",
		`"object"`:                              "must be boolean or object",
		string(jsonv.Encode(map[string]string{"$ref": "file://" + filepath.ToSlash(file)})): "copy that schema into $defs",
	} {
		if _, err := schema.Compile([]byte(raw)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", raw, err, want)
		}
	}
}
