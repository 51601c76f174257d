package tool

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

var (
	xmlName = regexp.MustCompile(`^[\pL_][\pL\pN_.:-]*$`)
	// notXML matches the characters that XML 1.0 cannot hold, even escaped.
	notXML = regexp.MustCompile(`[\x00-\x08\x0B\x0C\x0E-\x1F\x{FFFE}\x{FFFF}]`)
)

// xml writes a text template with its values escaped, or an object as elements.
func (p payload) xml(set charset) (string, error) {
	if p.pieces != nil {
		return escaped(p.pieces, func(before, value string) (string, error) {
			text, err := escapeXML(value)
			if strings.LastIndex(before, "<![CDATA[") > strings.LastIndex(before, "]]>") {
				text = "]]>" + text + "<![CDATA[" // escapes mean nothing inside
			}
			return text, err
		})
	}
	object, ok := decoded(p.value).(map[string]any)
	if !ok {
		return "", errors.New("XML takes an object or a text")
	}
	root, content := "request", p.value
	for name, member := range object {
		_, isList := decoded(member).([]any)
		_, isObject := member.(map[string]any)
		// A lone plain argument is not the root, or the document would change its shape with the optional ones.
		if len(object) == 1 && (isObject || written(p.value) && !isList) {
			root, content = name, member
		}
	}
	var b strings.Builder
	if set.name != "" {
		fmt.Fprintf(&b, `<?xml version="1.0" encoding="%s"?>`, set.name)
	}
	err := element(&b, root, content, written(p.value))
	return b.String(), err
}

// written is false for what an expression gave.
func written(v any) bool {
	_, computed := v.(json.RawMessage)
	return !computed
}

// element leaves out null and repeats for a list. Only names that the graph's author wrote can be @attribute or #text.
func element(b *strings.Builder, name string, v any, authored bool) error {
	if !xmlName.MatchString(name) {
		return errors.New("one of its keys is not a name that an XML element can have")
	}
	authored = authored && written(v)
	switch v := decoded(v).(type) {
	case nil:
		return nil
	case []any:
		for _, item := range v {
			if err := element(b, name, item, authored); err != nil {
				return err
			}
		}
		return nil
	case map[string]any:
		return parent(b, name, v, authored)
	default:
		return parent(b, name, map[string]any{"#text": v}, true)
	}
}

func parent(b *strings.Builder, name string, members map[string]any, authored bool) error {
	var inner strings.Builder
	b.WriteString("<" + name)
	for _, key := range slices.Sorted(maps.Keys(members)) {
		attribute := strings.HasPrefix(key, "@") && xmlName.MatchString(key[1:])
		if !authored || !attribute && key != "#text" {
			if err := element(&inner, key, members[key], authored); err != nil {
				return err
			}
		} else if decoded(members[key]) != nil {
			text, err := escapeXML(jsonv.Text(jsonv.Encode(members[key])))
			if err != nil {
				return err
			} else if attribute {
				fmt.Fprintf(b, ` %s="%s"`, key[1:], text)
			} else {
				inner.WriteString(text)
			}
		}
	}
	b.WriteString(">" + inner.String() + "</" + name + ">")
	return nil
}

func escapeXML(text string) (string, error) {
	if notXML.MatchString(text) {
		return "", errors.New("a value holds a control character, which XML cannot")
	}
	var b strings.Builder
	err := xml.EscapeText(&b, []byte(text))
	return b.String(), err
}
