package catalog

import (
	"maps"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/expr"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

type role int

const (
	plain role = iota
	address
	parameter
	header
	envEntry
	apiKey
	program
)

// field is one string of a binding.
type field struct {
	owner string // "tool refund"
	role  role
	name  string // of a header, an env entry or a member of a query or body
	text  string
	// word is set on a program's argument, and flag is the option just before it.
	word bool
	flag string
	// template is true where {{ }} holds an expression, in which ${NAME} means nothing.
	template bool
}

// literals returns the text outside expressions, and whether that is all of it.
func (f field) literals() (texts []string, whole bool) {
	parts, err := expr.Split(f.text)
	if !f.template || err != nil {
		return []string{f.text}, true
	}
	for _, p := range parts {
		if !p.Expr {
			texts = append(texts, p.Text)
		}
	}
	return texts, len(texts) == len(parts)
}

// bindingFields lists the strings of a graph's own bindings, in a fixed order.
func bindingFields(def *graph.Definition) []field {
	var list []field
	var at field
	add := func(r role, name, text string) {
		if text != "" {
			at.role, at.name, at.text = r, name, text
			list = append(list, at)
		}
	}
	addAll := func(r role, m map[string]string) {
		for _, name := range sorted(m) {
			add(r, name, m[name])
		}
	}
	addCommand := func(argv []string, env map[string]string) {
		r := program
		for _, word := range argv {
			add(r, "", word)
			r, at.word, at.flag = plain, true, ""
			if strings.HasPrefix(word, "-") && !strings.Contains(word, "=") {
				at.flag = word
			}
		}
		at.word, at.flag = false, ""
		addAll(envEntry, env)
	}
	for _, name := range sorted(def.Models) {
		m := def.Models[name]
		at = field{owner: "model " + name}
		add(plain, "", m.Model)
		add(plain, "", m.Script)
		add(plain, "", m.BaseURL)
		add(apiKey, "", m.APIKey)
		addAll(header, m.Headers)
	}
	for _, name := range sorted(def.Tools) {
		t := def.Tools[name]
		at = field{owner: "tool " + name, template: true}
		addCommand(t.Exec, t.Env)
		if t.HTTP != nil {
			add(address, "", t.HTTP.URL)
			addAll(header, t.HTTP.Headers)
			query, _ := jsonv.Decode(t.HTTP.Query) // nil if there is none
			if text, ok := query.(string); ok {
				query = "?" + text // so that its keys are found as a URL's are
			}
			eachString("", query, func(name, text string) { add(parameter, name, text) })
			body, _ := jsonv.Decode(t.HTTP.Body)
			eachString("", body, func(name, text string) { add(plain, name, text) })
		}
	}
	for _, name := range sorted(def.MCP) {
		s := def.MCP[name]
		at = field{owner: "mcp " + name}
		addCommand(s.Command, s.Env)
		add(address, "", s.URL)
		addAll(header, s.Headers)
	}
	return list
}

func eachString(name string, v any, visit func(name, text string)) {
	switch v := v.(type) {
	case string:
		visit(name, v)
	case []any:
		for _, item := range v {
			eachString(name, item, visit)
		}
	case map[string]any:
		for _, key := range sorted(v) {
			eachString(key, v[key], visit)
		}
	}
}

func sorted[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
