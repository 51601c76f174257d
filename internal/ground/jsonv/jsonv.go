// Package jsonv handles the JSON values that a run carries. Numbers keep their
// digits, and every value has one stored form: compact, keys sorted, escaped as
// encoding/json escapes, so that it survives any trip through json.Marshal.
package jsonv

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
)

// Decode parses one value into maps, slices, strings, bools and json.Numbers.
func Decode(raw []byte) (any, error) {
	var v any
	err := Strict(raw, &v)
	return v, err
}

// Strict parses exactly one value into v and refuses keys that v does not have.
func Strict(raw []byte, v any) error {
	dec := json.NewDecoder(bytes.NewReader(raw))
	dec.UseNumber()
	dec.DisallowUnknownFields()
	if err := dec.Decode(v); err != nil {
		return err
	}
	if _, err := dec.Token(); !errors.Is(err, io.EOF) {
		return errors.New("text follows the JSON value")
	}
	return nil
}

// Encode marshals a value that is known to be encodable. Failure is a bug.
func Encode(v any) json.RawMessage {
	raw, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("jsonv: cannot encode %T: %v", v, err))
	}
	return raw
}

// Canonical returns the stored form of raw.
func Canonical(raw []byte) (json.RawMessage, error) {
	if shallow(raw) {
		return Rewriter[struct{}]{}.Append(make([]byte, 0, len(raw)), string(raw), struct{}{})
	}
	v, err := Decode(raw)
	if err != nil {
		return nil, err
	}
	return Encode(v), nil
}

// AsString returns the text of a JSON string, and false for any other value.
func AsString(raw json.RawMessage) (string, bool) {
	var s string
	if Type(raw) != "string" || json.Unmarshal(raw, &s) != nil {
		return "", false
	}
	return s, true
}

// Members returns the members of an object, and nil for any other value.
func Members(raw json.RawMessage) (members map[string]json.RawMessage) {
	if json.Unmarshal(raw, &members) != nil {
		return nil
	}
	return members
}

// Text is a value as it reads inside a sentence: a string without its quotes,
// anything else as compact JSON with no needless escapes.
func Text(raw json.RawMessage) string {
	if s, ok := AsString(raw); ok {
		return s
	}
	if !shallow(raw) {
		return string(raw)
	}
	text, _ := Rewriter[struct{}]{Quote: appendPlainly}.Append(nil, string(raw), struct{}{}) // no key changes
	return string(text)
}

func appendPlainly(out []byte, text string) []byte {
	b := bytes.NewBuffer(out)
	enc := json.NewEncoder(b)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(text) // a string always can be
	return bytes.TrimSuffix(b.Bytes(), []byte("\n"))
}

// Type names the type of a compact value: string, number, boolean, array, object or null.
func Type(raw json.RawMessage) string {
	if len(raw) == 0 {
		return "null"
	}
	switch raw[0] {
	case '"':
		return "string"
	case '[':
		return "array"
	case '{':
		return "object"
	case 't', 'f':
		return "boolean"
	case 'n':
		return "null"
	}
	return "number"
}

// Replace copies a decoded value. Each part is offered to with, the outer before the inner
// and in key order, and one that it replaces is not looked into.
func Replace(v any, with func(any) (replacement any, replaced bool)) any {
	if replacement, replaced := with(v); replaced {
		return replacement
	}
	switch v := v.(type) {
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = Replace(item, with)
		}
		return items
	case map[string]any:
		members := make(map[string]any, len(v))
		for _, key := range slices.Sorted(maps.Keys(v)) {
			members[key] = Replace(v[key], with)
		}
		return members
	}
	return v
}

// MapLeaves rebuilds a value with its keys and scalars replaced. leaf also gets the nearest key above.
func MapLeaves(key string, value json.RawMessage, rename func(string) string, leaf func(string, json.RawMessage) json.RawMessage) json.RawMessage {
	var list []json.RawMessage
	var object map[string]json.RawMessage
	switch {
	case len(value) == 0:
		return value
	case Type(value) == "array" && json.Unmarshal(value, &list) == nil:
		for i, element := range list {
			list[i] = MapLeaves(key, element, rename, leaf)
		}
		return Encode(list)
	case Type(value) == "object" && json.Unmarshal(value, &object) == nil:
		out := map[string]json.RawMessage{}
		for key, member := range object {
			out[rename(key)] = MapLeaves(key, member, rename, leaf)
		}
		return Encode(out)
	}
	return leaf(key, value)
}

// Keys returns a value's keys, at any depth.
func Keys(value json.RawMessage) map[string]bool {
	keys := map[string]bool{}
	MapLeaves("", value, func(key string) string { keys[key] = true; return key }, func(_ string, leaf json.RawMessage) json.RawMessage { return leaf })
	return keys
}
