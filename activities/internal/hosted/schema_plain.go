package hosted

import "slices"

// makePlain fits one rewritten schema to Gemini's: one type, choices that are
// strings, a union that stands alone, and few keywords.
func makePlain(s schema) {
	if branches, ok := s["anyOf"].([]schema); ok {
		// A branch with no type only constrains the schema that it is in.
		branches = slices.DeleteFunc(branches, func(b schema) bool { return b["type"] == "null" || b["type"] == nil && b["anyOf"] == nil })
		if s["anyOf"] = branches; len(branches) < 2 || s["type"] != nil {
			delete(s, "anyOf")
		}
		if len(branches) == 1 {
			merge(s, branches[0])
		}
	}
	if list := types(s); len(list) > 1 {
		describe(s, "type")
		s["type"] = slices.DeleteFunc(list, func(name string) bool { return name == "null" })[0]
	}
	if choices := values(s); len(choices) > 0 && len(texts(choices)) == len(choices) {
		s["type"], s["enum"] = "string", choices
		delete(s, "const")
	} else {
		describe(s, "enum")
	}
	if s["format"] != "date-time" {
		describe(s, "format")
	}
	for _, key := range []string{"const", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "uniqueItems", "examples"} {
		describe(s, key)
	}
	if s["type"] == nil && s["properties"] != nil {
		s["type"] = "object"
	}
	closePlain(s)
}

// closePlain drops what Gemini refuses of an object, the arguments as a whole included.
func closePlain(s schema) {
	if more, ok := s["additionalProperties"].(schema); ok {
		note(s, "It may have further keys, of the type "+typeName(more)+".")
	}
	delete(s, "additionalProperties")
	names := slices.DeleteFunc(required(s), func(name string) bool { return properties(s)[name] == nil })
	if s["required"] = names; len(names) == 0 {
		delete(s, "required")
	}
}
