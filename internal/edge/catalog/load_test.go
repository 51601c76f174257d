package catalog

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/paraph-go/paraph/graph"
)

func TestAnOverrideDropsFallbackAndKeepsItsProvidersKeys(t *testing.T) {
	def := &graph.Definition{Models: map[string]graph.Model{
		"default": {Provider: "openai", Model: "a", Effort: "low", Fallback: "spare"},
		"spare":   {Provider: "anthropic", Model: "b", Effort: "high", Fallback: "default"},
	}}
	got, err := (&Catalog{Unbound: true}).prepare(def, "openai:c")
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]graph.Model{"default": {Provider: "openai", Model: "c", Effort: "low"}, "spare": {Provider: "openai", Model: "c"}}
	if diff := cmp.Diff(want, got.Models); diff != "" {
		t.Error(diff)
	}
}
