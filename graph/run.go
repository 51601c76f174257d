package graph

import (
	"encoding/json"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/expr"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// RunVar is the variable that describes the run, in rules and in the nodes of a graph that has no channel of that name.
const RunVar = "run"

var runFields = []string{"id", "startedBy", "startedAt", "calls"}

// RunReads lists the parts of RunVar that the expressions and templates in a part of a definition read.
func RunReads[T *Definition | Policy | string](part T) (paths [][]string) {
	all := jsonv.Encode(part)
	if !strings.Contains(string(all), RunVar) {
		return nil
	}
	jsonv.MapLeaves("", all, func(key string) string { return key }, func(key string, leaf json.RawMessage) json.RawMessage {
		text, _ := jsonv.AsString(leaf)
		if !strings.Contains(text, RunVar) {
			return leaf
		}
		parts, _ := expr.Split(text)
		if isExpression[key] {
			parts = append(parts, expr.Part{Text: text, Expr: true})
		}
		for _, part := range parts {
			if !part.Expr {
				continue
			}
			if e, err := expr.Compile(part.Text); err == nil {
				paths = append(paths, e.Reads(RunVar)...)
			}
		}
		return leaf
	})
	return paths
}

// isExpression has the keys whose text needs no {{ }}, and "" for a text by itself.
var isExpression = map[string]bool{"": true, "when": true, "of": true, "per": true, "in": true, "attach": true}

// runRead checks a part of RunVar that an expression reads.
func (v *validator) runRead(at keyPath, path []string) {
	if len(path) > 0 {
		v.oneOf(at, "field of run", path[0], runFields)
	}
	if len(path) > 1 && path[0] == "calls" {
		name, _, _ := strings.Cut(path[1], ".")
		v.oneOf(at, "tool", name, append(sortedNames(v.def.Tools), sortedNames(v.def.MCP)...))
	}
}
