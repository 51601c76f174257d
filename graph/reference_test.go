package graph

import (
	"encoding/json"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/ground/schema"
	"github.com/paraph-go/paraph/internal/ground/yamljson"
)

func readReference(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// fileStructs collects the struct types that a graph file can hold.
func fileStructs(t reflect.Type, found map[string]reflect.Type) map[string]reflect.Type {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		fileStructs(t.Elem(), found)
	case reflect.Struct:
		if found[t.Name()] == nil {
			found[t.Name()] = t
			for _, index := range fileKeys(t) {
				fileStructs(t.FieldByIndex(index).Type, found)
			}
		}
	}
	return found
}

func TestReferencesCoverEveryKey(t *testing.T) {
	type object struct {
		Properties map[string]struct{ Description string }
		Defs       map[string]object `json:"$defs"`
	}
	var root object
	if err := json.Unmarshal(readReference(t, "../docs/graph.schema.json"), &root); err != nil {
		t.Fatal(err)
	}
	delete(root.Properties, "$schema")
	root.Defs["Definition"] = root
	var page string
	for _, name := range []string{"graph", "models", "tools", "mcp", "rules", "conversations", "gateway"} {
		page += string(readReference(t, "../docs/"+name+".md"))
	}
	for name, structType := range fileStructs(reflect.TypeFor[Definition](), map[string]reflect.Type{}) {
		keys, described := sortedNames(fileKeys(structType)), root.Defs[name].Properties
		if !slices.Equal(keys, sortedNames(described)) {
			t.Errorf("%s has %v, and the schema has %v", name, keys, sortedNames(described))
		}
		for _, key := range keys {
			if described[key].Description == "" || !strings.Contains(page, "`"+key+"`") {
				t.Errorf("%s.%s needs a description in both graph.schema.json and the manual", name, key)
			}
		}
	}
}

func TestEditorSchemaAgreesWithLoad(t *testing.T) {
	s, err := schema.Compile(readReference(t, "../docs/graph.schema.json"))
	if err != nil {
		t.Fatal(err)
	}
	const name = "testdata/authoring/refund.yaml"
	sample := string(readReference(t, name))
	texts := map[string]bool{
		sample: true,
		strings.Replace(sample, "noLog", "nolog", 1):                    false,
		strings.Replace(sample, "limit: 4", "limit: 101", 1):            false,
		strings.Replace(sample, "expires: 7d", "expires: 7 days", 1):    false,
		strings.Replace(sample, "retry: 2", "retry: 2\n    func: f", 1): false,
	}
	whole := regexp.MustCompile("(?s)```yaml\r?\n(name: .*?)```").FindAllStringSubmatch(string(readReference(t, "../docs/graph.md")), -1)
	if len(whole) == 0 {
		t.Error("graph.md shows no whole graph")
	}
	for _, example := range whole {
		texts[example[1]] = true
	}
	for text, valid := range texts {
		value, err := yamljson.ToJSON(name, []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		_, loadErr := Parse(name, []byte(text))
		if schemaErr := s.Validate(value); (loadErr == nil) != valid || (schemaErr == nil) != valid {
			t.Errorf("Parse says %v, and the schema says %v, of\n%s", loadErr, schemaErr, text)
		}
	}
}
