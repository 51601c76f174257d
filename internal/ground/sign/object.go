package sign

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

func malformed(format string, args ...any) error {
	return fmt.Errorf("%w: %w", approval.ErrMalformed, fmt.Errorf(format, args...))
}

func notAllowed(format string, args ...any) error {
	return fmt.Errorf("%w: %w", approval.ErrNotAllowed, fmt.Errorf(format, args...))
}

// object reads JSON that has only one reading. Decoding into a struct would accept
// "By" and a second "decision", which a signer and a reader might take differently.
// It keeps the first fault and reads on, so a bad signal still yields its nonce.
// No message quotes the input.
type object struct {
	what   string
	fields map[string]json.RawMessage
	err    error
}

func readObject(what string, raw []byte, keys ...string) *object {
	o := &object{what: what, fields: map[string]json.RawMessage{}}
	raw = bytes.TrimSpace(raw)
	if !utf8.Valid(raw) || !json.Valid(raw) {
		o.fail("%s is not valid JSON; check its quotes", what)
		return o
	}
	if text, ok := jsonv.AsString(raw); ok && strings.HasPrefix(strings.TrimSpace(text), "{") {
		o.fail("%s is a JSON string that holds an object; send the object itself, without the outer quotes", what)
		return o
	}
	dec := json.NewDecoder(bytes.NewReader(raw))
	if open, err := dec.Token(); err != nil || open != json.Delim('{') {
		o.fail("%s must be a JSON object, not a JSON %s", what, jsonv.Type(raw))
		return o
	}
	for dec.More() {
		token, err := dec.Token()
		key, _ := token.(string)
		var value json.RawMessage
		if err != nil || dec.Decode(&value) != nil {
			o.fail("%s is not valid JSON", what)
			break
		}
		switch _, repeated := o.fields[key]; {
		case !slices.Contains(keys, key):
			if o.err == nil {
				o.fail("%s has an unknown key; its keys are %s", what, strings.Join(keys, ", "))
			}
		case repeated:
			o.fail("%s has %q twice", what, key)
		default:
			o.fields[key] = value
		}
	}
	return o
}

func (o *object) fail(format string, args ...any) {
	if o.err == nil {
		o.err = malformed(format, args...)
	}
}

// value returns nil for a key that is absent or null.
func (o *object) value(key string) json.RawMessage {
	if jsonv.Type(o.fields[key]) == "null" {
		return nil
	}
	return o.fields[key]
}

func (o *object) text(key string) string {
	s, ok := jsonv.AsString(o.value(key))
	if !ok && o.value(key) != nil {
		o.fail("%q in %s must be a string", key, o.what)
	}
	return s
}

func (o *object) flag(key string) bool {
	if o.value(key) != nil && jsonv.Type(o.value(key)) != "boolean" {
		o.fail("%q in %s must be true or false", key, o.what)
	}
	return string(o.value(key)) == "true"
}

func (o *object) bytes(key string) []byte {
	b, err := base64.StdEncoding.DecodeString(o.text(key))
	if err != nil {
		o.fail("%q in %s is not base64; copy it whole", key, o.what)
	}
	return b
}
