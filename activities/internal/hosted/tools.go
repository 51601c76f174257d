package hosted

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"

	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/internal/jsonv"
)

const maxName = 64

var notInName = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// Names spells the tool names of one request as the APIs demand. An MCP tool's
// name may not fit, and nor may one that the model made up in an earlier turn.
type Names struct{ wire, real map[string]string }

// NewNames returns the spellings for tools. A name that fits is kept.
func NewNames(tools []model.Tool) Names {
	n := Names{wire: map[string]string{}, real: map[string]string{}}
	for _, t := range tools {
		if fits(t.Name) {
			n.real[t.Name] = t.Name
		}
	}
	for _, t := range tools {
		wire := n.Wire(t.Name)
		n.wire[t.Name], n.real[wire] = wire, t.Name
	}
	return n
}

func fits(name string) bool {
	return name != "" && len(name) <= maxName && !notInName.MatchString(name)
}

// Wire returns the name to send.
func (n Names) Wire(name string) string {
	if wire, ok := n.wire[name]; ok {
		return wire
	}
	if fits(name) {
		return name
	}
	wire := notInName.ReplaceAllString(name, "__")
	if _, taken := n.real[wire]; taken || !fits(wire) {
		sum := sha256.Sum256([]byte(name))
		wire = fmt.Sprintf("%.*s_%x", maxName-9, wire, sum[:4])
	}
	return wire
}

// Real returns the tool that a model means. A name that was not offered comes back as it is.
func (n Names) Real(wire string) string {
	if name, ok := n.real[wire]; ok {
		return name
	}
	return wire
}

// InputSchema returns a tool's schema with the two keys that the APIs insist on.
// Its values stay raw, so that their numbers keep their digits.
func InputSchema(input json.RawMessage) map[string]any {
	var members map[string]json.RawMessage
	_ = json.Unmarshal(input, &members) // no schema, or true, is any object
	schema := map[string]any{"properties": struct{}{}}
	for key, value := range members {
		schema[key] = value
	}
	schema["type"] = "object"
	return schema
}

// WithSchema adds the schema of the answer to a system prompt, for a server that cannot enforce it all.
func WithSchema(system string, schema json.RawMessage) string {
	if system != "" {
		system += "\n\n"
	}
	return system + "Give your final answer as one JSON value, with nothing around it, that fits this JSON Schema: " + jsonv.Text(schema)
}
