// Package schema checks JSON values against JSON Schemas.
//
// Numbers are compared exactly, a schema never reads a file or a URL, and a
// message is the same on every run. A message names places and keys, but never
// repeats a value. Every dialect is read as 2020-12, and the work of a check is bounded.
package schema

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

const (
	location = "paraph:///schema"
	// maxDigits bounds a number's length and exponent, since exact comparison writes it out in full.
	maxDigits = 400
	maxDepth  = 256
)

// Schema is a compiled JSON Schema. It is safe for concurrent use.
type Schema struct {
	raw json.RawMessage
	// idle holds compiled copies. A check takes one or makes one, so that a slow check holds up no other.
	idle chan *meter
}

var cache, _ = lru.New[string, *Schema](1024) // fails only for a size below 1

// Compile reads a schema. The empty schema admits any object.
func Compile(raw json.RawMessage) (*Schema, error) {
	if len(raw) == 0 {
		raw = json.RawMessage(`{"type":"object"}`)
	}
	if s, ok := cache.Get(string(raw)); ok {
		return s, nil
	}
	m, err := compile(raw)
	if err != nil {
		return nil, fmt.Errorf("not a usable JSON Schema: %w", err)
	}
	s := &Schema{raw: slices.Clone(raw), idle: make(chan *meter, 4)}
	s.idle <- m
	cache.Add(string(raw), s)
	return s, nil
}

func compile(raw json.RawMessage) (*meter, error) {
	doc, _, err := decode(raw)
	if err != nil {
		return nil, err
	}
	c := jsonschema.NewCompiler()
	c.DefaultDraft(jsonschema.Draft2020)
	c.UseLoader(jsonschema.SchemeURLLoader{})
	if early := modernize(doc); early {
		c.AssertFormat()
	}
	m := new(meter)
	c.UseRegexpEngine(m.pattern)
	// A vocabulary is shown every node, even one that only a dynamic reference reaches.
	var nodes []*jsonschema.Schema
	c.AssertVocabs()
	c.RegisterVocabulary(&jsonschema.Vocabulary{URL: location, Schema: oldKeywords(),
		Compile: func(ctx *jsonschema.CompilerContext, _ map[string]any) (jsonschema.SchemaExt, error) {
			nodes = append(nodes, ctx.Enqueue(nil))
			return nil, nil
		}})
	if err := c.AddResource(location, doc); err != nil {
		return nil, err
	}
	m.root, err = c.Compile(location)
	var invalid *jsonschema.SchemaValidationError
	var outside *jsonschema.LoadURLError
	switch {
	case err == nil:
		m.attach(nodes)
		return m, nil
	case errors.As(err, &invalid):
		return nil, describe(invalid.Err)
	case errors.As(err, &outside):
		return nil, fmt.Errorf("it refers to %s; copy that schema into $defs", strings.TrimPrefix(outside.URL, "paraph:///"))
	}
	return nil, errors.New(strings.ReplaceAll(err.Error(), location, ""))
}

// oldKeywords checks the schemas under the two keywords that no vocabulary of 2020-12 has.
var oldKeywords = sync.OnceValue(func() *jsonschema.Schema {
	doc, _ := jsonv.Decode([]byte(`{"$dynamicAnchor": "meta", "properties": {
		"definitions": {"additionalProperties": {"$dynamicRef": "#meta"}},
		"dependencies": {"additionalProperties": {"if": {"type": "array"}, "else": {"$dynamicRef": "#meta"}}}}}`))
	c := jsonschema.NewCompiler()
	_ = c.AddResource(location, doc) // MustCompile reports any fault
	return c.MustCompile(location)
})

// Check reports how value fails to fit a schema, or why the schema cannot be used.
func Check(schema, value json.RawMessage) error {
	s, err := Compile(schema)
	if err != nil {
		return err
	}
	return s.Validate(value)
}

// Validate reports how value fails to fit s. A value that takes too much work to check does not fit.
func (s *Schema) Validate(value json.RawMessage) error {
	v, size, err := decode(value)
	if err != nil {
		return err
	}
	var m *meter
	select {
	case m = <-s.idle:
	default:
		if m, err = compile(s.raw); err != nil {
			return err
		}
	}
	err = m.check(v, size)
	select {
	case s.idle <- m:
	default:
	}
	return err
}

// extent is the size of a value.
type extent struct {
	parts, depth, bytes int
	longNumber          bool
}

func decode(raw json.RawMessage) (v any, size extent, err error) {
	if v, err = jsonv.Decode(raw); err != nil {
		return nil, size, errors.New("it is not valid JSON")
	}
	size.bytes = len(raw)
	switch size.add(v, 0); {
	case size.longNumber:
		err = fmt.Errorf("it holds a number of more than %d digits", maxDigits)
	case size.depth > maxDepth:
		err = fmt.Errorf("it is nested deeper than the limit of %d levels", maxDepth)
	}
	return v, size, err
}

func (e *extent) add(v any, depth int) {
	e.parts, e.depth = e.parts+1, max(e.depth, depth)
	switch v := v.(type) {
	case json.Number:
		_, exponent, ok := strings.Cut(strings.ToLower(string(v)), "e")
		power, err := strconv.Atoi(exponent)
		e.longNumber = e.longNumber || len(v) > maxDigits || ok && (err != nil || power < -maxDigits || power > maxDigits)
	case []any:
		for _, element := range v {
			e.add(element, depth+1)
		}
	case map[string]any:
		for _, field := range v {
			e.add(field, depth+1)
		}
	}
}

// Typed reads what a person typed as an answer: as text, unless the schema takes only what that spells in JSON, or a yes or no.
func Typed(schema json.RawMessage, typed string) json.RawMessage {
	text, word := jsonv.Encode(typed), strings.ToLower(strings.TrimSpace(typed))
	spelt := json.RawMessage(cmp.Or(map[string]string{"yes": "true", "y": "true", "no": "false", "n": "false"}[word], typed))
	if len(schema) == 0 || Check(schema, text) == nil || !json.Valid(spelt) {
		return text
	}
	// Where neither fits, the refusal should be of the one that came closer.
	if Check(schema, spelt) != nil && string(jsonv.Members(schema)["type"]) == `"string"` {
		return text
	}
	return spelt
}
