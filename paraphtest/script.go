package paraphtest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// Script maps each agent node to its replies. A node inside a graph node goes by
// its path, "outer/inner", or by its own name.
type Script map[string][]Reply

// Reply is one turn of a model: calls to make or, with none, its answer.
type Reply struct {
	Text  string     `json:"text,omitempty"`
	Calls []ToolCall `json:"calls,omitempty"`
}

// ToolCall asks for a tool. Args is sent as JSON, or as written if it is a
// string, so that a script can play a model that errs.
type ToolCall struct {
	Tool string `json:"tool"`
	Args any    `json:"args,omitempty"`
}

// Say is a reply that answers.
func Say(text string) Reply { return Reply{Text: text} }

// Call is a reply that calls one tool.
func Call(tool string, args any) Reply { return Reply{Calls: []ToolCall{{tool, args}}} }

// replaceModels saves the script as a file for the scripted provider, so that the evidence says it was one.
// An empty script replaces nothing.
func (s Script) replaceModels(def *graph.Definition, dir string) error {
	if len(s) == 0 {
		return nil
	}
	data, err := json.Marshal(s)
	if err != nil {
		return fmt.Errorf("the script cannot be JSON: %w", err)
	}
	path := filepath.Join(dir, "script.json")
	for _, def := range def.Graphs() {
		for name := range def.Models {
			def.Models[name] = graph.Model{Provider: record.ProviderScripted, Script: path}
		}
	}
	return os.WriteFile(path, data, 0o600)
}
