package graph

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/paraph-go/paraph/internal/ground/expr"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/schema"
)

const (
	maxStepLimit = 1_000_000
	maxEachLimit = 100
	maxRetry     = 100
)

var (
	graphNamePattern  = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$`)
	toolNamePattern   = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)
	identifierPattern = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,63}$`)

	channelTypes = []string{string(String), string(Number), string(Integer), string(Boolean), string(Array), string(Object), string(File), string(Any)}
)

// Validate reports every mistake in d and its inner graphs, as Errors. What
// depends on a worker is left to it: environment variables, programs, Go
// functions, providers and the roster.
func (d *Definition) Validate() error {
	var findings []finding
	v := validator{def: d, findings: &findings}
	v.graph()
	if len(findings) == 0 {
		if _, err := d.encode(); err != nil {
			v.fail("", "%v", err)
		}
	}
	return unplaced(findings).sorted()
}

// validator checks one graph.
type validator struct {
	def       *Definition
	root      keyPath
	outer     []*Definition
	trusted   map[*Subgraph]bool
	linksLost bool
	findings  *[]finding
}

func (v *validator) fail(at keyPath, format string, args ...any) {
	*v.findings = append(*v.findings, finding{at: at, message: fmt.Sprintf(format, args...)})
}

func (v *validator) lacks(at keyPath, message string) {
	*v.findings = append(*v.findings, finding{at: at, message: message, absent: true})
}

// given reports a key that must have a value and has none.
func (v *validator) given(at keyPath, key, value string) bool {
	if value == "" {
		v.lacks(at, key+" is missing")
	}
	return value != ""
}

func (v *validator) oneOf(at keyPath, what, name string, known []string) bool {
	found := slices.Contains(known, name)
	if !found {
		v.fail(at, "%s", unknownName(what, name, known))
	}
	return found
}

func (v *validator) notNegative(at keyPath, n int64) {
	if n < 0 {
		v.fail(at, "cannot be negative")
	}
}

func (v *validator) atMost(at keyPath, n, limit int) {
	if v.notNegative(at, int64(n)); n > limit {
		v.fail(at, "can be at most %d", limit)
	}
}

// rawJSON returns a raw value in its stored form, or nil if there is none or it is not JSON.
func (v *validator) rawJSON(at keyPath, raw json.RawMessage) json.RawMessage {
	if len(raw) == 0 {
		return nil
	}
	stored, err := jsonv.Canonical(raw)
	if err != nil {
		v.fail(at, "not valid JSON; text needs its quotes, as in `\"{{ name }}\"`")
	}
	return stored
}

func (v *validator) graph() {
	d, at := v.def, v.root
	if v.given(at, "name", d.Name) && !graphNamePattern.MatchString(d.Name) {
		v.fail(at.key("name"), "a graph's name starts with a letter or digit, and has at most 64 letters, digits, _, - and .")
	}
	for name, c := range d.Channels {
		v.channel(at.key("channels", name), name, c)
	}
	for name, m := range d.Models {
		v.model(at.key("models", name), name, m)
	}
	for name, t := range d.Tools {
		v.tool(at.key("tools", name), name, t)
	}
	for name, s := range d.MCP {
		v.server(at.key("mcp", name), name, s)
	}
	v.atMost(at.key("limits", "steps"), d.Limits.Steps, maxStepLimit)
	v.notNegative(at.key("limits", "tokens"), int64(d.Limits.Tokens))
	v.fromZero(at.key("limits", "cost"), &d.Limits.Cost)
	v.masking(at.key("redact"), d.Redact)
	if len(d.Nodes) == 0 {
		v.lacks(at, "nodes is missing; a graph needs at least one")
		return
	}
	ways := v.flow()
	for name, n := range d.Nodes {
		v.node(at.key("nodes", name), name, n, ways[name])
	}
}

func (v *validator) channel(at keyPath, name string, c Channel) {
	if !identifierPattern.MatchString(name) {
		v.fail(at, "a channel's name starts with a letter or _, and has at most 64 letters, digits and _")
	} else if e, err := expr.Compile(name); err != nil || e.Path() == nil {
		v.fail(at, "%s is a reserved word in expressions; rename the channel", name)
	}
	if !v.given(at, "type", string(c.Type)) || !v.oneOf(at.key("type"), "type", string(c.Type), channelTypes) {
		return
	}
	switch {
	case c.Reducer == Append && c.Type != Array:
		v.fail(at.key("reducer"), "append needs a channel of type array")
	case c.Reducer == Merge && c.Type != Object:
		v.fail(at.key("reducer"), "merge needs a channel of type object")
	case c.Reducer != "":
		v.oneOf(at.key("reducer"), "reducer", string(c.Reducer), []string{string(Replace), string(Append), string(Merge)})
	}
	if value := v.rawJSON(at.key("default"), c.Default); value != nil {
		if err := c.Check(value); err != nil {
			v.fail(at.key("default"), "%v", err)
		}
	}
}

// schemaOutline is the part of a JSON Schema that is checked against the rest of a graph.
type schemaOutline struct {
	Type       string
	Properties map[string]json.RawMessage
	Required   []string
}

// outline leaves out what it cannot read, such as a list of types.
func outline(raw json.RawMessage) (o schemaOutline) {
	_ = json.Unmarshal(raw, &o)
	return o
}

func (v *validator) jsonSchema(at keyPath, raw json.RawMessage) schemaOutline {
	if raw = v.rawJSON(at, raw); raw == nil {
		return schemaOutline{}
	}
	if _, err := schema.Compile(raw); err != nil {
		v.fail(at, "%v", err)
		return schemaOutline{}
	}
	return outline(raw)
}
