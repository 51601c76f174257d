package schema

import (
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// The keywords, of any draft, that hold a schema or a list of them, and those that hold a map of them.
var (
	holdsSchemas = []string{"additionalItems", "additionalProperties", "allOf", "anyOf", "contains", "disallow", "else", "extends", "if",
		"items", "not", "oneOf", "prefixItems", "propertyNames", "then", "type", "unevaluatedItems", "unevaluatedProperties"}
	holdsMap = []string{"$defs", "definitions", "dependencies", "dependentSchemas", "patternProperties", "properties"}
)

// outline is the schemas of a document and the pointers between them, as they were before any was rewritten.
type outline struct {
	root object
	// schemas has each once, the outer before the inner.
	schemas []object
	seen    map[uintptr]bool
	links   []link
	// named is set if some reference goes by an ID or an anchor.
	named bool
}

// link is a $ref that is a JSON pointer.
type link struct {
	from, base object
	pointer    string
	to         any
}

func address(s object) uintptr { return reflect.ValueOf(s).Pointer() }

func outlineOf(root object) *outline {
	o := &outline{root: root, seen: map[uintptr]bool{}}
	o.visit(root, root)
	// A pointer may lead under any keyword, as OpenAPI's #/components/schemas does.
	for i := 0; i < len(o.links); i++ {
		l := o.links[i]
		if l.to = Follow(l.base, l.pointer); l.to == nil {
			l.to = Follow(root, l.pointer)
		}
		o.links[i] = l
		o.visit(l.to, l.base)
	}
	return o
}

// visit takes in a schema, whose pointers start at base unless it has an ID.
func (o *outline) visit(v any, base object) {
	s, ok := v.(object)
	if !ok || o.seen[address(s)] {
		return
	}
	o.seen[address(s)], o.schemas = true, append(o.schemas, s)
	if uri, _ := idOf(s); uri != "" {
		base = s
	}
	if ref, ok := s["$ref"].(string); ref == "#" || strings.HasPrefix(ref, "#/") {
		o.links = append(o.links, link{from: s, base: base, pointer: ref})
	} else if ok || s["$dynamicRef"] != nil || s["$recursiveRef"] != nil {
		o.named = true
	}
	for _, key := range holdsSchemas {
		for _, inner := range several(s[key]) {
			o.visit(inner, base)
		}
	}
	for _, key := range holdsMap {
		inner, _ := s[key].(object)
		for _, name := range slices.Sorted(maps.Keys(inner)) {
			o.visit(inner[name], base)
		}
	}
}

func idOf(s object) (uri, anchor string) {
	id, ok := s["$id"].(string)
	if !ok {
		id, _ = s["id"].(string)
	}
	uri, anchor, _ = strings.Cut(id, "#")
	return uri, anchor
}

var unescape = strings.NewReplacer("~1", "/", "~0", "~")

// Follow returns what a pointer such as #/a/0 leads to, or nil.
func Follow(v any, pointer string) any {
	if plain, err := url.PathUnescape(pointer); err == nil {
		pointer = plain
	}
	for _, key := range strings.Split(pointer, "/")[1:] {
		list, _ := v.([]any)
		members, _ := v.(object)
		if i, err := strconv.Atoi(key); err == nil && 0 <= i && i < len(list) {
			v = list[i]
		} else {
			v = members[unescape.Replace(key)]
		}
	}
	return v
}

// relink makes the references hold in the rewritten document. Generators write IDs that repeat or are no
// URIs, so those go, unless something may refer to them. A pointer's target that has moved goes into $defs.
func (o *outline) relink() {
	taken := map[string]bool{}
	for _, s := range o.schemas {
		uri, anchor := idOf(s)
		delete(s, "$id")
		if !o.named {
			delete(s, "$anchor")
			continue
		}
		if _, err := url.Parse(uri); uri != "" && err == nil && !taken[uri] {
			s["$id"], taken[uri] = uri, true
		}
		if anchor != "" && !strings.Contains(anchor, "/") {
			s["$anchor"] = anchor
		}
	}
	if o.named {
		return
	}
	defs, _ := o.root["$defs"].(object)
	if defs == nil {
		defs = object{}
	}
	for i, l := range o.links {
		was, _ := l.to.(object)
		now, _ := Follow(o.root, l.pointer).(object)
		if l.to == nil || was != nil && address(was) == address(now) {
			continue
		}
		if address(was) == address(o.root) {
			l.from["$ref"] = "#"
			continue
		}
		name := "moved-" + strconv.Itoa(i)
		for defs[name] != nil {
			name += "-"
		}
		defs[name], o.root["$defs"] = l.to, defs
		l.from["$ref"] = "#/$defs/" + name
	}
}
