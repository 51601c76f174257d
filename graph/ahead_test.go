package graph_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/graph"
)

func TestAheadLeavesOutOnlyWhatIsPast(t *testing.T) {
	def := must(graph.Parse("g.yaml", []byte(`
name: g
start: first
nodes:
  first: {gate: {subject: x}, next: fan}
  fan:   {parallel: [left, right], next: inner}
  left:  {gate: {subject: x}}
  right: {gate: {subject: x}}
  inner: {graph: {definition: {name: i, start: a, nodes: {a: {gate: {subject: x}, next: b}, b: {gate: {subject: x}}}}}, next: last}
  last:  {gate: {subject: x, onReject: again}}
  again: {gate: {subject: x}, next: last}`)))
	for from, want := range map[string]string{
		"again":   "again last",
		"inner/b": "again inner/b last",
		"left":    "again fan inner inner/a inner/b last left right",
	} {
		if got := strings.Join(slices.Compact(slices.Sorted(slices.Values(def.Ahead(from)))), " "); got != want {
			t.Errorf("from %s: %s, want %s", from, got, want)
		}
	}
}
