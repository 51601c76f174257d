package anthropic

import (
	"encoding/json"
	"slices"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// narrowing are keywords that can be dropped without changing the shape of an answer. The API refuses most of them.
var narrowing = []string{
	"$schema", "$id", "$comment", "default", "examples", "format", "pattern", "minLength", "maxLength",
	"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minItems", "maxItems", "uniqueItems",
}

// enforceable returns the part of a schema that the API can enforce, or false if
// enforcing it would rule out the answers that are wanted. The run checks the rest.
// The SDK's own transform rounds numbers, and allows a free-form object only to be empty.
func enforceable(raw json.RawMessage) (map[string]any, bool) {
	v, err := jsonv.Decode(raw)
	schema, _ := v.(map[string]any)
	return schema, err == nil && simplify(v)
}

// simplify edits a decoded schema in place.
func simplify(v any) bool {
	s, _ := v.(map[string]any)
	if s["type"] == nil && s["enum"] == nil && s["const"] == nil && s["anyOf"] == nil {
		return false
	}
	var inner []any
	properties, _ := s["properties"].(map[string]any)
	for key, value := range s {
		list, _ := value.([]any)
		switch key {
		case "type", "title", "description":
		case "const", "enum":
			if !scalars(list) || (key == "const" && !scalars([]any{value})) {
				return false
			}
		case "required":
			if slices.ContainsFunc(list, func(name any) bool { n, _ := name.(string); return properties[n] == nil }) {
				return false
			}
		case "additionalProperties":
			if value != false {
				return false
			}
		case "properties":
			for _, property := range properties {
				inner = append(inner, property)
			}
		case "items":
			inner = append(inner, value)
		case "anyOf":
			inner = append(inner, list...)
		default:
			if !slices.Contains(narrowing, key) {
				return false
			}
			delete(s, key)
		}
	}
	if (hasType(s, "object") && len(properties) == 0) || (hasType(s, "array") && s["items"] == nil) {
		return false
	}
	if len(properties) > 0 {
		s["additionalProperties"] = false
	}
	return !slices.ContainsFunc(inner, func(v any) bool { return !simplify(v) })
}

func hasType(schema map[string]any, name string) bool {
	list, _ := schema["type"].([]any)
	return schema["type"] == name || slices.Contains(list, any(name))
}

func scalars(values []any) bool {
	for _, v := range values {
		switch v.(type) {
		case map[string]any, []any:
			return false
		}
	}
	return true
}
