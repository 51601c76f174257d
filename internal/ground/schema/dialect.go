package schema

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// object is a schema, or a map of them, as decoded.
type object = map[string]any

var earlyDraft = regexp.MustCompile(`json-schema\.org/draft-0[467]/`)

// Modern decodes a schema as one of draft 2020-12 with the same meaning. It is nil for one that cannot be read.
func Modern(raw json.RawMessage) any {
	doc, _, err := decode(raw)
	if err != nil {
		return nil
	}
	modernize(doc)
	return doc
}

// modernize rewrites a schema in place as one of draft 2020-12 with the same meaning. It goes
// by the keywords that it finds, since servers mix dialects whatever their $schema says.
// It reports whether that names draft 4, 6 or 7, in which formats are checked.
func modernize(doc any) (early bool) {
	root, ok := doc.(object)
	if !ok {
		return false
	}
	declared, _ := root["$schema"].(string)
	early = earlyDraft.MatchString(declared)
	o := outlineOf(root)
	for _, s := range o.schemas {
		liftRequired(s)
	}
	for _, s := range o.schemas {
		if _, refers := s["$ref"]; refers && early {
			// These drafts ignore what stands beside a $ref.
			maps.DeleteFunc(s, func(key string, _ any) bool {
				return !slices.Contains([]string{"$ref", "$id", "id", "$defs", "definitions", "nullable", "x-nullable"}, key)
			})
		}
		tidy(s)
		fromDraft3(s)
		fromDraft4(s)
		o.fromOpenAPI(s)
	}
	o.relink()
	return early
}

// liftRequired moves draft 3's "required": true from each property to its object.
func liftRequired(s object) {
	properties, _ := s["properties"].(object)
	names, listed := s["required"].([]any)
	if _, flag := s["required"].(bool); !listed && !flag && s["required"] != nil {
		return // the compiler refuses it
	}
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if property, _ := properties[name].(object); property["required"] == true {
			names = append(names, name)
		}
	}
	if names != nil {
		s["required"] = names // an outer object came first, and has read any flag here
	}
}

// tidy mends what encoders get wrong, where only one thing can be meant.
func tidy(s object) {
	for key, v := range s {
		list, isList := v.([]any)
		text, _ := v.(string)
		switch {
		case v == nil && key != "const", key == "$schema", key == "$vocabulary", key == "$comment":
			delete(s, key)
		case isList && len(list) == 0 && (slices.Contains(holdsMap, key) || key == "items" && s["additionalItems"] == nil):
			delete(s, key) // PHP writes an empty map as []
		case isList && (key == "required" || key == "type"):
			seen := map[string]bool{}
			s[key] = slices.DeleteFunc(list, func(v any) bool {
				name := string(jsonv.Encode(v))
				defer func() { seen[name] = true }()
				return seen[name]
			})
		case numeric.MatchString(key):
			if n, _, err := decode([]byte(text)); err == nil {
				if _, ok := n.(json.Number); ok {
					s[key] = n
				}
			}
		}
	}
}

var numeric = regexp.MustCompile(`^((min|max)(imum|Length|Items|Properties)|exclusiveM(in|ax)imum|multipleOf)$`)

func fromDraft3(s object) {
	if _, flag := s["required"].(bool); flag {
		delete(s, "required")
	}
	if by, ok := s["divisibleBy"]; ok {
		require(s, object{"multipleOf": by})
	}
	for _, base := range several(s["extends"]) {
		if _, ok := base.(object); ok {
			require(s, base)
		}
	}
	if barred, ok := s["disallow"]; ok {
		require(s, object{"not": union(barred)})
	}
	if types, ok := s["type"]; ok {
		delete(s, "type")
		if u := union(types); u["anyOf"] != nil {
			require(s, u)
		} else {
			maps.Copy(s, u)
		}
	}
	delete(s, "extends")
	delete(s, "disallow")
	dependencies, _ := s["dependencies"].(object)
	for name, needs := range dependencies {
		if _, ok := needs.(string); ok {
			dependencies[name] = []any{needs}
		}
	}
}

// union returns the schema for a "type", which in draft 3 may be "any" or list schemas. Google writes types in capitals.
func union(types any) object {
	var names, schemas []any
	for _, t := range several(types) {
		if name, ok := t.(string); !ok {
			schemas = append(schemas, t)
		} else if name = strings.ToLower(name); name == "any" {
			return object{}
		} else {
			names, schemas = append(names, name), append(schemas, object{"type": name})
		}
	}
	if _, ok := types.(string); ok {
		return object{"type": names[0]}
	} else if len(names) == len(schemas) {
		return object{"type": names}
	}
	return object{"anyOf": schemas}
}

func fromDraft4(s object) {
	for flag, bound := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		if exclusive, ok := s[flag].(bool); ok {
			if delete(s, flag); exclusive && s[bound] != nil {
				s[flag] = s[bound]
				delete(s, bound)
			}
		}
	}
	if tuple, ok := s["items"].([]any); ok {
		if delete(s, "items"); len(tuple) > 0 {
			s["prefixItems"] = tuple
		}
		if rest, ok := s["additionalItems"]; ok {
			s["items"] = rest
			delete(s, "additionalItems")
		}
	}
}

// fromOpenAPI lets null through a schema that is nullable, whichever keyword would stop it.
func (o *outline) fromOpenAPI(s object) {
	if s["nullable"] != true && s["x-nullable"] != true {
		return
	}
	if types := several(s["type"]); types != nil && !slices.Contains(types, any("null")) {
		s["type"] = append(types, "null")
	}
	otherwise := object{}
	for _, key := range []string{"$ref", "allOf", "anyOf", "oneOf", "enum", "const"} {
		if v, ok := s[key]; ok {
			otherwise[key] = v
			delete(s, key)
		}
	}
	for i, l := range o.links {
		if address(l.from) == address(s) {
			o.links[i].from = otherwise
		}
	}
	if len(otherwise) > 0 {
		require(s, object{"if": object{"type": "null"}, "else": otherwise})
	}
}

// require adds a schema that values must also fit.
func require(s object, also any) { s["allOf"] = append(several(s["allOf"]), also) }

// several reads a keyword that takes one value or a list.
func several(v any) []any {
	if list, ok := v.([]any); ok || v == nil {
		return list
	}
	return []any{v}
}
