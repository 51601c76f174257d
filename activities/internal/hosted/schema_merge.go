package hosted

import (
	"reflect"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// merge adds what part says to s. Where both have a keyword, that of s stands.
func merge(s, part schema) {
	for key, value := range part {
		_, has := s[key]
		switch {
		case !has:
			s[key] = value
		case key == "required":
			names := slices.Concat(required(s), required(part))
			s[key] = slices.Compact(slices.Sorted(slices.Values(names)))
		case key == "properties":
			for name, property := range properties(part) {
				if own, ok := properties(s)[name].(schema); ok {
					merge(own, property.(schema))
				} else {
					properties(s)[name] = property
				}
			}
		}
	}
}

// flatten turns a union of objects into one object with the properties of all. It requires what they all do.
func flatten(s schema) schema {
	branches, _ := s["anyOf"].([]schema)
	delete(s, "anyOf")
	branches = slices.DeleteFunc(branches, func(b schema) bool { return b["type"] != nil && !slices.Contains(types(b), "object") })
	if len(branches) == 0 {
		return s
	}
	forms := map[string][]schema{}
	var shapes []string
	for _, b := range branches {
		shapes = append(shapes, outline(flatten(b)))
		for name, property := range properties(b) {
			forms[name] = append(forms[name], property.(schema))
		}
	}
	union := schema{"properties": schema{}}
	for name, list := range forms {
		properties(union)[name] = either(list)
	}
	always := slices.DeleteFunc(required(branches[0]), func(name string) bool {
		return slices.ContainsFunc(branches[1:], func(b schema) bool { return !slices.Contains(required(b), name) })
	})
	if len(always) > 0 {
		union["required"] = always
	}
	merge(s, union)
	if len(branches) > 1 {
		note(s, "Give the arguments of one of these forms, where ? marks an optional one: "+strings.Join(shapes, " or "))
	}
	return s
}

// outline names a branch's arguments, as in (kind="card", number, note?).
func outline(s schema) string {
	var list []string
	for _, name := range slices.Compact(slices.Sorted(slices.Values(append(sorted(properties(s)), required(s)...)))) {
		property, _ := properties(s)[name].(schema)
		if !slices.Contains(required(s), name) {
			name += "?"
		}
		if only := values(property); len(only) == 1 {
			name += "=" + string(jsonv.Encode(only[0]))
		}
		list = append(list, name)
	}
	return "(" + strings.Join(list, ", ") + ")"
}

// either returns a schema for what fits any of forms. Choices of one type make one enum.
func either(forms []schema) schema {
	var distinct []schema
	var choices []any
	listed := true
	for _, form := range forms {
		distinct = appendNew(distinct, form)
		listed = listed && len(values(form)) > 0 && reflect.DeepEqual(form["type"], forms[0]["type"])
		for _, v := range values(form) {
			choices = appendNew(choices, v)
		}
	}
	switch {
	case len(distinct) == 1:
		return distinct[0]
	case !listed:
		return schema{"anyOf": distinct}
	case forms[0]["type"] == nil:
		return schema{"enum": choices}
	}
	return schema{"type": forms[0]["type"], "enum": choices}
}

func appendNew[T any](list []T, v T) []T {
	if slices.ContainsFunc(list, func(old T) bool { return reflect.DeepEqual(old, v) }) {
		return list
	}
	return append(list, v)
}

// values returns all the values that s allows, if it lists them.
func values(s schema) []any {
	if only, ok := s["const"]; ok {
		return []any{only}
	}
	list, _ := s["enum"].([]any)
	return list
}
