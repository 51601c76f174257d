// Package yamljson reads a YAML or JSON document as JSON values with positions.
//
// Nothing is guessed. A plain YAML scalar is null, a boolean, or a number as JSON
// spells it, and keeps its digits; anything else is text, including no, 007,
// +4412345 and 2026-01-31. A repeated key is an error. No error repeats a value.
package yamljson

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/textfile"
)

const maxDepth = 200

// Empty is the Message of a document that holds no value.
const Empty = "the document is empty"

// Position is a line and a column, in characters, both from 1.
type Position struct{ Line, Column int }

// Fault is a mistake in a document.
type Fault struct {
	Position
	Message string
}

// Kind is the JSON type of a Node.
type Kind string

// The kinds. Invalid stands where a Fault has been reported.
const (
	Invalid Kind = ""
	Null    Kind = "null"
	Boolean Kind = "boolean"
	Number  Kind = "number"
	String  Kind = "string"
	Array   Kind = "array"
	Object  Kind = "object"
)

// Node is one value. The aliases of an anchor share its Node.
type Node struct {
	Position
	Kind Kind
	// Text is a string's value, or any other scalar as it was written.
	Text   string
	Items  []*Node
	Fields []Field

	size int // about the bytes it takes with aliases expanded
}

// Field is one entry of an object, at the position of its key.
type Field struct {
	Position
	Key   string
	Value *Node
}

// ToJSON returns a document in jsonv's stored form. Errors start with name:line:column.
func ToJSON(name string, data []byte) (json.RawMessage, error) {
	root, faults := Parse(name, data)
	if len(faults) == 0 {
		return root.JSON(), nil
	}
	const most = 10
	var errs []error
	for _, f := range faults[:min(len(faults), most)] {
		errs = append(errs, fmt.Errorf("%s:%d:%d: %s", name, f.Line, f.Column, f.Message))
	}
	return nil, errors.Join(errs...)
}

// Parse reads a document. A name that ends in .json admits only JSON. The Node
// is nil if the faults leave nothing worth checking further.
func Parse(name string, data []byte) (*Node, []Fault) {
	data, err := textfile.Decode(data)
	if err != nil {
		return nil, []Fault{{Position{1, 1}, err.Error()}}
	}
	text := string(data)
	if i := firstNonText(text); i >= 0 {
		return nil, []Fault{{newCursor(text).at(i), "this is not UTF-8 text; save the file as UTF-8"}}
	}
	if strings.TrimSpace(text) == "" {
		return nil, []Fault{{Position{1, 1}, Empty}}
	}
	// YAML parsers refuse some JSON, such as an escaped surrogate pair.
	if strings.EqualFold(filepath.Ext(name), ".json") || json.Valid(data) {
		return parseJSON(text)
	}
	return parseYAML(text)
}

func firstNonText(text string) int {
	for i, r := range text {
		if r == 0 || r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)) {
			return i
		}
	}
	return -1
}

// JSON returns n in jsonv's stored form.
func (n *Node) JSON() json.RawMessage { return jsonv.Encode(n.value()) }

func (n *Node) value() any {
	switch n.Kind {
	case String:
		return n.Text
	case Boolean:
		return strings.EqualFold(n.Text, "true")
	case Number:
		return json.Number(withLeadingZero(n.Text))
	case Array:
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			items[i] = item.value()
		}
		return items
	case Object:
		fields := make(map[string]any, len(n.Fields))
		for _, f := range n.Fields {
			fields[f.Key] = f.Value.value()
		}
		return fields
	}
	return nil
}

// withLeadingZero turns .5 into 0.5.
func withLeadingZero(number string) string {
	if strings.HasPrefix(strings.TrimPrefix(number, "-"), ".") {
		return strings.Replace(number, ".", "0.", 1)
	}
	return number
}

// keySet finds the repeated keys of one object.
type keySet map[string]Position

// add gives n the field, or returns the fault if n has its key already.
func (s keySet) add(n *Node, f Field) []Fault {
	if first, repeated := s[f.Key]; repeated {
		return []Fault{{f.Position, fmt.Sprintf("the key %.64q is already set on line %d; remove one of them", f.Key, first.Line)}}
	}
	s[f.Key], n.Fields = f.Position, append(n.Fields, f)
	return nil
}

func tooDeep(at Position) Fault {
	return Fault{at, fmt.Sprintf("values are nested more than %d deep", maxDepth)}
}

// cursor turns rising byte offsets into positions, in one pass over the text.
type cursor struct {
	text   string
	offset int
	here   Position
}

func newCursor(text string) *cursor { return &cursor{text: text, here: Position{1, 1}} }

func (c *cursor) at(offset int) Position {
	for ; c.offset < min(offset, len(c.text)); c.offset++ {
		switch b := c.text[c.offset]; {
		case b == '\n', b == '\r' && !strings.HasPrefix(c.text[c.offset:], "\r\n"):
			c.here = Position{c.here.Line + 1, 1}
		case utf8.RuneStart(b):
			c.here.Column++
		}
	}
	return c.here
}
