package hosted

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	drafts "github.com/paraph-go/paraph/internal/ground/schema"
)

// schema is a decoded JSON Schema. In one that is rewritten, properties and items hold
// schemas, anyOf a []schema, and required a []string.
type schema = map[string]any

// inputSchema rewrites a tool's schema in the part of JSON Schema that every API takes,
// or with plain in the smaller part that Gemini does. The result may allow more than the
// original, against which the run still checks the arguments.
func inputSchema(input json.RawMessage, plain bool) schema {
	root := drafts.Modern(input) // none is any object
	r := &rewriter{root: root, plain: plain, open: []string{"#"}, defs: schema{}, named: map[string]string{}}
	s := flatten(r.rewrite(root, true))
	maps.DeleteFunc(s, func(key string, _ any) bool {
		return !slices.Contains([]string{"description", "properties", "required", "additionalProperties"}, key)
	})
	s["type"], s["properties"] = "object", properties(s)
	if plain {
		closePlain(s)
	}
	if len(r.defs) > 0 {
		s["$defs"] = r.defs
	}
	return s
}

// kept gives the keywords that pass unchanged, with the JSON type that each must have, if any.
var kept = map[string]string{
	"title": "string", "description": "string", "format": "string", "enum": "array", "examples": "array", "const": "", "default": "",
	"minimum": "number", "maximum": "number", "exclusiveMinimum": "number", "exclusiveMaximum": "number", "multipleOf": "number",
	"minLength": "number", "maxLength": "number", "minItems": "number", "maxItems": "number", "uniqueItems": "boolean",
	"minProperties": "number", "maxProperties": "number",
}

// rewrite returns a new schema for v. top is set while v describes the arguments as a whole.
func (r *rewriter) rewrite(v any, top bool) schema {
	in, _ := v.(schema)
	out := schema{}
	r.spend()
	for key, kind := range kept {
		if value, ok := in[key]; ok && (kind == "" || jsonv.Type(jsonv.Encode(value)) == kind) {
			out[key] = value
		}
	}
	rewriteScalar(in, out)
	r.rewriteObject(in, out)
	r.rewriteArray(in, out)
	if pointer, ok := in["$ref"].(string); ok {
		merge(out, r.follow(pointer, top))
	}
	for _, part := range r.each(in["allOf"], top) {
		if top {
			part = flatten(part)
		}
		merge(out, part)
	}
	for _, part := range r.each([]any{in["then"], in["else"]}, top) {
		if condition, _ := in["if"].(schema); condition["type"] == "null" { // how Modern says nullable
			merge(out, part)
		} else if len(properties(part)) > 0 {
			merge(out, schema{"properties": properties(part)})
		}
	}
	if branches := append(r.each(in["anyOf"], top), r.each(in["oneOf"], top)...); len(branches) > 0 {
		out["anyOf"] = branches
	}
	if slices.Contains(types(out), "array") && out["items"] == nil {
		out["items"] = r.rewrite(true, false)
	}
	if r.plain && !top {
		makePlain(out)
	}
	return out
}

func (r *rewriter) each(list any, top bool) (out []schema) {
	items, _ := list.([]any)
	for _, item := range items {
		if item != nil {
			out = append(out, r.rewrite(item, top))
		}
	}
	return out
}

// rewriteScalar keeps the types that exist, and a pattern if every server can compile it.
func rewriteScalar(in, out schema) {
	if list := types(in); len(list) == 1 {
		out["type"] = list[0]
	} else if len(list) > 1 {
		out["type"] = list
	}
	if pattern, ok := in["pattern"].(string); ok {
		out["pattern"] = pattern
		if _, err := regexp.Compile(pattern); err != nil || strings.Contains(strings.ToLower(pattern), `\p{`) {
			describe(out, "pattern")
		}
	}
}

func (r *rewriter) rewriteObject(in, out schema) {
	if members, ok := in["properties"].(schema); ok {
		rewritten := schema{}
		for _, name := range sorted(members) {
			if members[name] != false {
				rewritten[name] = r.rewrite(members[name], false)
			}
		}
		out["properties"] = rewritten
	}
	if names := texts(in["required"]); len(names) > 0 {
		out["required"] = names
	}
	switch more := in["additionalProperties"].(type) {
	case schema:
		out["additionalProperties"] = r.rewrite(more, false)
	case bool:
		if in["patternProperties"] == nil { // which is left out, and would have allowed more
			out["additionalProperties"] = more
		}
	}
}

func (r *rewriter) rewriteArray(in, out schema) {
	tuple := r.each(in["prefixItems"], false)
	if len(tuple) > 0 {
		var kinds []string
		for _, item := range tuple {
			kinds = append(kinds, typeName(item))
		}
		note(out, "The first items, in order: "+strings.Join(kinds, ", "))
	}
	if rest, ok := in["items"].(schema); ok {
		tuple = append(tuple, r.rewrite(rest, false))
	}
	if len(tuple) > 0 {
		out["items"] = either(tuple)
	}
}

var typeNames = []string{"object", "array", "string", "number", "integer", "boolean", "null"}

func types(s schema) []string {
	return slices.DeleteFunc(texts(s["type"]), func(name string) bool { return !slices.Contains(typeNames, name) })
}

func typeName(s schema) string { return cmp.Or(strings.Join(types(s), " or "), "any") }

// texts returns the distinct strings in a string or a list.
func texts(v any) (list []string) {
	switch v := v.(type) {
	case string:
		return []string{v}
	case []string:
		return slices.Clone(v)
	case []any:
		for _, item := range v {
			if text, ok := item.(string); ok && !slices.Contains(list, text) {
				list = append(list, text)
			}
		}
	}
	return list
}

func properties(s schema) schema {
	if members, ok := s["properties"].(schema); ok {
		return members
	}
	return schema{}
}

func required(s schema) []string {
	names, _ := s["required"].([]string)
	return names
}

// describe moves a keyword that a server would refuse into the description, where the model still reads it.
func describe(s schema, key string) {
	if value, ok := s[key]; ok {
		delete(s, key)
		note(s, key+": "+jsonv.Text(jsonv.Encode(value)))
	}
}

func note(s schema, text string) {
	before, _ := s["description"].(string)
	s["description"] = strings.TrimSpace(before + "\n" + text)
}

func sorted(s schema) []string { return slices.Sorted(maps.Keys(s)) }
