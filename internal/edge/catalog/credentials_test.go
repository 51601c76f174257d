package catalog_test

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"testing"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/edge/catalog"
)

func token(phrase string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(phrase)))[:32] }

func TestCredentialsOfVariables(t *testing.T) {
	clearProviders(t)
	k := token("variable")
	def := &graph.Definition{Tools: map[string]graph.Tool{"t": {Exec: []string{"p", "--with=${VALUE}"}}}}
	for value, secret := range map[string]bool{
		"https://shop.example.com:8443/api/v2?format=json": false,
		"http://127.0.0.1:41234":                           false,
		"localhost:8080":                                   false,
		"production":                                       false,
		"eu-central-1":                                     false,
		"gpt-5-mini":                                       false,
		"en_US.UTF-8":                                      false,
		"1647725122227":                                    false,
		"/var/lib/shop/orders.db":                          false,
		"./data/orders.db":                                 false,
		t.TempDir():                                        false,
		k:                                                  true,
		"/" + k + "/" + k:                                  true,
		"https://hooks.example.com/services/" + k: true,
		"https://" + k + "@example.com":           true,
		"shop:letmein@db":                         true,
		"correct-horse-battery-staple":            true,
	} {
		t.Setenv("VALUE", value)
		if got := catalog.Credentials(def); slices.Contains(got, value) != secret || (!secret && len(got) > 0) {
			t.Errorf("%s: got %q, want secret = %v", value, got, secret)
		}
	}
}

func TestCredentialsOfBindings(t *testing.T) {
	clearProviders(t)
	a, b := token("a"), token("b")
	t.Setenv("SHOP_PASSWORD", "sunshine")
	t.Setenv("WORD", "moonlight")
	t.Setenv("SHORT_KEY", "abc")
	basic := base64.StdEncoding.EncodeToString([]byte("robert:" + a))
	header := func(name, value string) graph.Definition {
		return graph.Definition{Tools: map[string]graph.Tool{"t": {HTTP: &graph.HTTP{Headers: map[string]string{name: value}}}}}
	}
	env := func(env map[string]string) graph.Definition {
		return graph.Definition{MCP: map[string]graph.MCP{"s": {Env: env}}}
	}
	query := func(template string) graph.Definition {
		return graph.Definition{Tools: map[string]graph.Tool{"t": {HTTP: &graph.HTTP{Query: []byte(template)}}}}
	}
	keyed := graph.Definition{Models: map[string]graph.Model{"m": {APIKey: "${WORD}"}, "local": {APIKey: "ollama"}}}
	for name, c := range map[string]struct {
		def  graph.Definition
		want []string
	}{
		"bearer":          {header("Authorization", "Bearer ${WORD}"), []string{"Bearer moonlight", "moonlight"}},
		"query":           {query(`{"api_key":"` + a + `","sort_key":"created","token":"${WORD}"}`), []string{a, "moonlight"}},
		"query as text":   {query(`"api_key=` + a + `&q={{ args.q }}"`), []string{a}},
		"literal":         {header("X-Api-Key", a), []string{a}},
		"basic":           {header("Authorization", "Basic "+basic), []string{"Basic " + basic, basic, a}},
		"cookie":          {header("Cookie", "theme=standard; sid="+a), []string{"theme=standard; sid=" + a, a}},
		"scheme alone":    {header("Authorization", "Bearer {{ args.token }}"), nil},
		"prefix":          {header("Idempotency-Key", "refund-{{ args.order }}"), nil},
		"ordinary header": {header("Accept", "application/json ${WORD}"), nil},
		"named variable":  {header("X-A", "${SHOP_PASSWORD}${SHORT_KEY}"), []string{"sunshine"}},
		"env":             {env(map[string]string{"MODE": "production", "DB_SECRET": "daisies", "X": b}), []string{"daisies", b}},
		"url": {
			graph.Definition{MCP: map[string]graph.MCP{"s": {URL: "https://u:p%40" + a + "@example.com/?sort_key=created&api_key=" + b}}},
			[]string{"p%40" + a, "p@" + a, b},
		},
		"subgraph": {graph.Definition{Nodes: map[string]graph.Node{"n": {Graph: &graph.Subgraph{Definition: &keyed}}}}, []string{"moonlight"}},
	} {
		slices.Sort(c.want)
		if got := catalog.Credentials(&c.def); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
	t.Setenv("ANTHROPIC_API_KEY", a+"\n")
	if got := catalog.Credentials(&graph.Definition{}); !slices.Equal(got, []string{a}) {
		t.Errorf("default key: got %q", got)
	}
}
