package graph_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/paraph-go/paraph/graph"
)

func TestBuilderYieldsWhatTheFileDoes(t *testing.T) {
	type raws = map[string]json.RawMessage
	want := loadSample(t)
	never := graph.Approval{Never: true}
	got, err := graph.New("refund").Description("Settle a ticket.").
		Channel("ticket", graph.Channel{Type: graph.String, Required: true}).
		Channel("passport", graph.Channel{Type: graph.String, Default: []byte(`""`), NoLog: true}).
		Channel("orders", graph.Channel{Type: graph.Array, Default: []byte(" [9007199254740993,\n 1.50]")}).
		Channel("found", graph.Channel{Type: graph.Array}).
		Channel("notes", graph.Channel{Type: graph.Array, Reducer: graph.Append}).
		Channel("screened", graph.Channel{Type: graph.Object}).
		Channel("reply", graph.Channel{Type: graph.String}).
		Model("default", graph.Model{Provider: "openai", Model: "gpt-5-mini", APIKey: "${OPENAI_API_KEY}", Temperature: new(0.0)}).
		Tool("lookup_order", graph.Tool{
			Description: "Fetch one order.",
			Input:       []byte(`{"type": "object", "required": ["order"], "properties": {"order": {"type": "\u0069nteger"}}}`),
			HTTP:        &graph.HTTP{Method: "GET", URL: "${SHOP_URL}/orders/{{ args.order }}", Headers: map[string]string{"X-Version": "1.10"}},
			Policy:      graph.Policy{Approval: never, Idempotent: true},
		}).
		Tool("refund", graph.Tool{
			Description: "Pay an order back.",
			Input:       []byte(`{"type": "object", "properties": {"order": {"type": "integer"}, "amount": {"type": "number"}}}`),
			Exec:        []string{"./refund.sh", "--tries", "3", "{{ args.order }}"},
			Policy: graph.Policy{
				Approval: graph.Approval{When: "args.amount > 50", Role: "finance", Quorum: 2, Expires: graph.Duration(168 * time.Hour)},
				Reveal:   []string{},
			},
		}).
		MCP("files", graph.MCP{Command: []string{"files-server"}, Tools: map[string]graph.Policy{"read": {Approval: never}}}).
		Limits(graph.Limits{Steps: 200}).
		Redact(graph.Redact{Patterns: map[string]string{"STAFF": "E-[0-9]{6}"}}).
		Node("prepare", graph.Node{Parallel: []string{"fetch_all", "screen"}, Next: graph.To("assistant")}).
		Node("fetch_all", graph.Node{Each: &graph.Each{In: "orders", Node: "fetch", Output: "found", Limit: 4}}).
		Node("fetch", graph.Node{Tool: &graph.ToolCall{Name: "lookup_order", Args: []byte(`{"order": "{{ item }}"}`)}, Retry: 2, OnError: "missing"}).
		Node("missing", graph.Node{Set: raws{"notes": []byte(`"Order {{ item }}: {{ error }}"`)}}).
		Node("screen", graph.Node{Graph: &graph.Subgraph{
			File: "checks/screen.yaml", Definition: want.Nodes["screen"].Graph.Definition,
			Input: raws{"passport": []byte(`"{{ passport }}"`)}, Output: "screened",
		}}).
		Node("assistant", graph.Node{
			Agent:   &graph.Agent{System: "You handle refunds at the Café.\nBe brief.\n", Prompt: "{{ ticket }}", Tools: []string{"refund", "files"}, Output: "reply"},
			Timeout: graph.Duration(90 * time.Second),
			Next:    graph.Routes{{When: `size(reply) > 0 && reply != "<none>"`, To: "review"}, {To: graph.End}},
		}).
		Node("review", graph.Node{Gate: &graph.Gate{Subject: "Send this reply? {{ reply }}", OnReject: "refuse"}}).
		Node("refuse", graph.Node{Reject: "The reply was not sent."}).
		Compile()
	if err != nil {
		t.Fatal(err)
	}
	got.Dir = want.Dir
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestBuilderLoadsFilesAndSharesNothing(t *testing.T) {
	sub := &graph.Subgraph{File: "testdata/authoring/checks/screen.yaml", Input: map[string]json.RawMessage{"passport": []byte(`"X"`)}}
	def, err := graph.New("outer").Node("screen", graph.Node{Graph: sub}).Compile()
	if err != nil {
		t.Fatal(err)
	}
	sub.Input["passport"][1] = 'Y'
	if got := def.Nodes["screen"].Graph; sub.Definition != nil || got.Definition.Name != "screen" || string(got.Input["passport"]) != `"X"` {
		t.Errorf("got %+v from %+v", got, sub)
	}
}

func TestBuilderReportsEveryMistake(t *testing.T) {
	_, err := graph.New("kyc").
		Channel("ok", graph.Channel{Type: graph.Boolean}).
		Channel("ok", graph.Channel{Type: graph.String}).
		Tool("pay", graph.Tool{Func: "pay", Policy: graph.Policy{Approval: graph.Approval{Never: true, Quorum: 2}}}).
		Node("check", graph.Node{Set: map[string]json.RawMessage{"ok": []byte(`{{ true }}`)}}).
		Compile()
	var got graph.Errors
	want := graph.Errors{
		{Message: `channels.ok: "ok" is added twice; rename or remove one`},
		{Message: "nodes.check.set.ok: not valid JSON; text needs its quotes, as in `\"{{ name }}\"`"},
		{Message: "tools.pay.approval: is both never and a rule; keep only one"},
	}
	if !errors.As(err, &got) || !cmp.Equal(want, got) {
		t.Errorf("got:\n%v", err)
	}
}

func TestDefinitionThatHoldsItself(t *testing.T) {
	def := &graph.Definition{Name: "loop", Start: "again"}
	def.Nodes = map[string]graph.Node{"again": {Graph: &graph.Subgraph{Definition: def}}}
	if err := def.Validate(); err == nil || !strings.Contains(err.Error(), "cannot include itself") {
		t.Errorf("got %v", err)
	}
}

func TestMermaidEscapesUserText(t *testing.T) {
	const name = `x"] --> <b>#;`
	def, err := graph.New("g").Node(name, graph.Node{Func: "f", Next: graph.Routes{{When: `"a|b" != ""`, To: name}}}).Compile()
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`n_0["x#34;#93; --#62; #60;b#62;#35;#59;<br>func#58; f"]`, `n_0 -->|"#34;a#124;b#34; #33;= #34;#34;"| n_0`} {
		if got := def.Mermaid(); !strings.Contains(got, want) {
			t.Errorf("want %s in\n%s", want, got)
		}
	}
}

func ExampleDefinition_Mermaid() {
	def, err := graph.New("kyc").
		Channel("passport", graph.Channel{Type: graph.String, NoLog: true}).
		Channel("verified", graph.Channel{Type: graph.Boolean}).
		Node("check", graph.Node{Func: "check", Next: graph.Routes{{When: "verified", To: "review"}}}).
		Node("review", graph.Node{Gate: &graph.Gate{Subject: "Open the account?", OnReject: "check"}}).
		Compile()
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Print(def.Mermaid())
	// Output:
	// flowchart TD
	//   n_start(["start"])
	//   n_0["check<br>func#58; check"]
	//   n_1{{"review<br>gate"}}
	//   n_end(["end"])
	//   n_start --> n_0
	//   n_0 -->|"verified"| n_1
	//   n_0 --> n_end
	//   n_1 -.->|"rejected"| n_0
	//   n_1 --> n_end
}
