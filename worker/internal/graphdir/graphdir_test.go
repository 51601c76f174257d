package graphdir

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const (
	inner = "{name: inner, start: a, nodes: {a: {reject: never}}}"
	outer = "{name: outer, start: a, nodes: {a: {graph: {file: inner.yaml}}}}"
)

// folder makes "d" in a new working directory.
func folder(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		path := filepath.Join("d", name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestFolderServesOnlyTopGraphs(t *testing.T) {
	folder(t, map[string]string{
		"outer.yaml":     outer,
		"inner.yaml":     inner,
		"saved.YML":      "\ufeffname: saved\r\nstart: a\r\nnodes: {a: {reject: never}}\r\n",
		"plain.json":     `{"name": "plain", "start": "a", "nodes": {"a": {"reject": "never"}}}`,
		"script.yaml":    "{start: [{text: a}], tools: [{text: b}], nodes: [{text: c}]}",
		"roster.yaml":    "alice@example.com: {roles: [finance]}",
		"input.json":     `{"name": "Ada", "description": "a customer"}`,
		"list.json":      `[1, 2]`,
		"r.capsule.json": "{cut short",
		".draft.yaml":    "{",
		"notes.txt":      "{",
		"deeper/g.yaml":  "{",
	})
	found, err := Find([]string{"d", "d/../d/outer.yaml"})
	if err != nil {
		t.Fatal(err)
	}
	in := func(name string) string { return filepath.Join("d", name) }
	want := Found{Graphs: []string{in("outer.yaml"), in("plain.json"), in("saved.YML")}}
	for _, name := range []string{"input.json", "list.json", "r.capsule.json", "roster.yaml", "script.yaml"} {
		want.Skipped = append(want.Skipped, Skipped{in(name), "not a graph"})
	}
	want.Skipped = append(want.Skipped, Skipped{in("inner.yaml"), "a subgraph of d/../d/outer.yaml"})
	if diff := cmp.Diff(want, found); diff != "" {
		t.Error(diff)
	}
}

func TestNamedSubgraphIsServed(t *testing.T) {
	folder(t, map[string]string{"outer.yaml": outer, "inner.yaml": inner})
	found, err := Find([]string{"d", "d/inner.yaml"})
	if err != nil || len(found.Graphs) != 2 || len(found.Skipped) != 0 {
		t.Errorf("%+v, %v", found, err)
	}
}

func TestBrokenGraphIsNeverSkipped(t *testing.T) {
	for name, text := range map[string]string{
		"syntax":         "name: [",
		"empty":          "",
		"misspelt nodes": "{name: g, start: a, node: {a: {reject: never}}}",
		"only nodes":     "{nodes: {a: {reject: never}}}",
		"capitals":       "{Name: g, Start: a, Nodes: {}}",
		"nodes as list":  "{name: g, start: a, nodes: [a]}",
		"not text":       "\xff\xfe\x00",
	} {
		folder(t, map[string]string{"inner.yaml": inner, "broken.yaml": text})
		if _, err := Find([]string{"d"}); err == nil || !strings.Contains(err.Error(), "broken.yaml") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestBrokenSubgraphIsReportedOnce(t *testing.T) {
	folder(t, map[string]string{"outer.yaml": outer, "inner.yaml": "{name: inner, start: a, nodes: {a: {reject: never}}, limit: {}}"})
	if _, err := Find([]string{"d"}); err == nil || strings.Count(err.Error(), "inner.yaml:") != 1 {
		t.Errorf("got %v", err)
	}
}

func TestFolderWithNoGraph(t *testing.T) {
	folder(t, map[string]string{"deeper/inner.yaml": inner})
	if _, err := Find([]string{"d"}); err == nil || !strings.Contains(err.Error(), "no graph file directly in d") {
		t.Errorf("got %v", err)
	}
}
