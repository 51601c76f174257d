// Package schema checks JSON values against JSON Schemas.
//
// Numbers are compared exactly, a schema never reads a file or a URL, and a
// message is the same on every run. A message names places and keys, but never
// repeats a value. The default dialect is 2020-12.
package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/paraph-go/paraph/internal/jsonv"
)

const (
	location = "paraph:///schema"
	// maxDigits bounds a number's length and exponent, since exact comparison writes it out in full.
	maxDigits = 400
)

// Schema is a compiled JSON Schema. It is safe for concurrent use.
type Schema struct{ compiled *jsonschema.Schema }

var cache, _ = lru.New[string, *Schema](1024) // fails only for a size below 1

// Compile reads a schema. The empty schema admits any object.
func Compile(raw json.RawMessage) (*Schema, error) {
	if len(raw) == 0 {
		raw = json.RawMessage(`{"type":"object"}`)
	}
	if s, ok := cache.Get(string(raw)); ok {
		return s, nil
	}
	compiled, err := compile(raw)
	if err != nil {
		return nil, fmt.Errorf("not a usable JSON Schema: %w", err)
	}
	s := &Schema{compiled}
	cache.Add(string(raw), s)
	return s, nil
}

func compile(raw json.RawMessage) (*jsonschema.Schema, error) {
	doc, err := decode(raw)
	if err != nil {
		return nil, err
	}
	c := jsonschema.NewCompiler()
	c.DefaultDraft(jsonschema.Draft2020)
	c.UseLoader(jsonschema.SchemeURLLoader{})
	if err := c.AddResource(location, doc); err != nil {
		return nil, err
	}
	compiled, err := c.Compile(location)
	var invalid *jsonschema.SchemaValidationError
	var outside *jsonschema.LoadURLError
	switch {
	case err == nil:
		return compiled, nil
	case errors.As(err, &invalid):
		return nil, describe(invalid.Err)
	case errors.As(err, &outside):
		return nil, fmt.Errorf("it refers to %s; copy that schema into $defs", strings.TrimPrefix(outside.URL, "paraph:///"))
	}
	return nil, errors.New(strings.ReplaceAll(err.Error(), location, ""))
}

// Validate reports how value fails to fit s.
func (s *Schema) Validate(value json.RawMessage) error {
	v, err := decode(value)
	if err != nil {
		return err
	}
	return describe(s.compiled.Validate(v))
}

func decode(raw json.RawMessage) (any, error) {
	v, err := jsonv.Decode(raw)
	if err != nil {
		return nil, errors.New("it is not valid JSON")
	}
	if !bounded(v) {
		return nil, fmt.Errorf("it holds a number of more than %d digits", maxDigits)
	}
	return v, nil
}

func bounded(v any) bool {
	switch v := v.(type) {
	case json.Number:
		_, exponent, ok := strings.Cut(strings.ToLower(string(v)), "e")
		power, err := strconv.Atoi(exponent)
		return len(v) <= maxDigits && (!ok || err == nil && -maxDigits <= power && power <= maxDigits)
	case []any:
		for _, element := range v {
			if !bounded(element) {
				return false
			}
		}
	case map[string]any:
		for _, field := range v {
			if !bounded(field) {
				return false
			}
		}
	}
	return true
}
