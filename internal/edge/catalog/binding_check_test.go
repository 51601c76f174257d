package catalog_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/edge/catalog"
)

func clearProviders(t *testing.T) {
	for _, name := range []string{"OPENAI_API_KEY", "OPENAI_BASE_URL", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"} {
		t.Setenv(name, "")
	}
}

func TestExpand(t *testing.T) {
	t.Setenv("A", "${B}")
	t.Setenv("EMPTY", "")
	if got, err := catalog.Expand("$A ${A}${EMPTY} ${1} $"); err != nil || got != "$A ${B} ${1} $" {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := catalog.Expand("${NO_SUCH}"); err == nil || !strings.Contains(err.Error(), "NO_SUCH is not set") {
		t.Errorf("got %v", err)
	}
}

func TestCheckReportsEveryFaultOnce(t *testing.T) {
	clearProviders(t)
	t.Setenv("SHOP", "shop.internal")
	dir, inner := t.TempDir(), t.TempDir()
	for name, text := range map[string]string{"good.yaml": "a: [{text: hi}]", "bad.yaml": "a: [{txt: hi}]"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	self, _ := os.Executable()
	def := &graph.Definition{
		Dir: dir,
		Models: map[string]graph.Model{
			"good":   {Provider: "scripted", Script: "good.yaml"},
			"local":  {Provider: "openai", Model: "m", BaseURL: "http://127.0.0.1:1/v1"},
			"own":    {Provider: "mine"},
			"bad":    {Provider: "scripted", Script: "bad.yaml"},
			"hosted": {Provider: "openai", Model: "m"},
			"unset":  {Provider: "anthropic", Model: "m", APIKey: "${NO_KEY}"},
			"warm":   {Provider: "anthropic", Model: "m", APIKey: "x", Temperature: new(0.5)},
		},
		Tools: map[string]graph.Tool{
			"fine":   {Exec: []string{self, `{{ "${NOT_A_VARIABLE}" }}`}},
			"gone":   {Exec: []string{"./gone.sh"}},
			"plain":  {Exec: []string{"./good.yaml"}},
			"scheme": {HTTP: &graph.HTTP{URL: "${SHOP}/orders/{{ args.id }}"}},
			"vars":   {HTTP: &graph.HTTP{URL: "${NO_URL}/a", Headers: map[string]string{"A": "${NO_URL}"}, Body: json.RawMessage(`[{"a":"${NO_BODY}"}]`)}},
		},
		MCP: map[string]graph.MCP{"fs": {Command: []string{"paraph-no-such-program"}}},
		Nodes: map[string]graph.Node{"sub": {Graph: &graph.Subgraph{Definition: &graph.Definition{
			Dir: inner, Models: map[string]graph.Model{"m": {Provider: "scripted", Script: "good.yaml"}},
		}}}},
	}
	want := []string{
		"model unset: the variable NO_KEY is not set",
		"tool gone: cannot run ./gone.sh: there is no such file",
		"tool plain: cannot run ./good.yaml:",
		"tool scheme: url: it is not a URL",
		"tool vars: the variable NO_URL is not set",
		"tool vars: the variable NO_BODY is not set",
		"mcp fs: cannot run paraph-no-such-program: it is not on the worker's PATH",
		"model bad: bad.yaml: reply 1 of a: unknown key",
		"model hosted: openai needs an API key: set OPENAI_API_KEY",
		"model warm: the Anthropic API takes no temperature",
		"node sub: model m: cannot read the script good.yaml",
	}
	err := catalog.CheckBindings(def)
	if err == nil {
		t.Fatal("no fault found")
	}
	lines := strings.Split(err.Error(), "\n")
	if len(lines) != len(want) || strings.Contains(err.Error(), "shop.internal") {
		t.Fatalf("got:\n%v", err)
	}
	for i := range want {
		if !strings.HasPrefix(lines[i], want[i]) {
			t.Errorf("got %q, want %q", lines[i], want[i])
		}
	}
}
