// Package random draws graphs, and worlds for them to run in, for property tests.
package random

import (
	"encoding/json"
	"fmt"
	"time"

	"pgregory.net/rapid"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// What every random graph has. The tool "free" needs no approval, "gated" needs
// one person's, and "costly" needs two people with Role if its argument n is above 1.
const (
	Role    = "finance"
	Expires = time.Hour
	// Secret and Address are in the input, and must be in no record.
	Secret  = "qwxyz"
	Address = "ann@example.com"
	input   = `{"pin": "` + Secret + `", "who": "` + Address + `"}`
)

var tools = []string{"costly", "gated", "free"}

// Graph draws a valid graph with nodes of any type, nested up to three deep. Its loops end.
func Graph(t *rapid.T) *graph.Definition { return drawGraph(t, 2) }

type builder struct {
	*graph.Builder
	t     *rapid.T
	nodes int
	depth int // of the graph's outermost nodes
}

func drawGraph(t *rapid.T, depth int) *graph.Definition {
	b := &builder{t: t, depth: depth, Builder: graph.New("random").Limits(graph.Limits{Steps: 100_000}).
		Channel("laps", graph.Channel{Type: graph.Integer}).
		Channel("log", graph.Channel{Type: graph.Array, Reducer: graph.Append}).
		Channel("last", graph.Channel{Type: graph.Any}).
		Channel("kept", graph.Channel{Type: graph.Any, NoLog: true}).
		Channel("pin", graph.Channel{Type: graph.String, NoLog: true}).
		Channel("who", graph.Channel{Type: graph.String}).
		Model("default", graph.Model{Provider: "openai", Model: "m"})}
	for i, rule := range []graph.Approval{
		{When: "args.n > 1", Role: Role, Quorum: 2, Expires: graph.Duration(Expires)}, {}, {Never: true},
	} {
		b.Tool(tools[i], graph.Tool{Exec: []string{"true"}, Policy: graph.Policy{Approval: rule, Reveal: pick(t, "reveal", nil, []string{}, []string{"personal"})}})
	}
	first := "lap"
	for range rapid.IntRange(1, depth+1).Draw(t, "length") {
		first = b.node(depth, graph.To(first))
	}
	again := fmt.Sprintf("laps < %d && size(pin) > 0", rapid.IntRange(1, 2).Draw(t, "laps"))
	b.Node("lap", graph.Node{Set: record.Values{"laps": json.RawMessage(`"{{ laps + 1 }}"`)}, Next: graph.Routes{{When: again, To: first}}})
	def, err := b.Start(first).Compile()
	if err != nil {
		t.Fatalf("the random graph is not valid: %v", err)
	}
	return def
}

func pick[T any](t *rapid.T, label string, options ...T) T {
	return rapid.SampledFrom(options).Draw(t, label)
}

func (b *builder) add(n graph.Node) string {
	b.nodes++
	name := fmt.Sprint("n", b.nodes)
	b.Node(name, n)
	return name
}

// node adds a node, with its branches and handlers, and returns its name.
func (b *builder) node(depth int, next graph.Routes) string {
	t, n := b.t, graph.Node{Next: next}
	types := []string{"tool", "agent", "gate", "set", "func", "ask", "wait"}
	if depth > 0 {
		types = append([]string{"parallel", "each", "graph"}, types...)
	}
	output := pick(t, "output", "log", "last", "kept", "")
	switch pick(t, "type", types...) {
	case "tool":
		args := fmt.Sprintf(`{"n": %d, "to": %q}`, pick(t, "n", 2, 1), pick(t, "to", "x", "{{ who }}", "{{ pin }}"))
		n.Tool = &graph.ToolCall{Name: pick(t, "tool", tools...), Args: []byte(args), Output: output, OnReject: b.handler(), OnExpire: b.handler()}
	case "agent":
		n.Agent = &graph.Agent{Prompt: pick(t, "prompt", "Help {{ who }} on lap {{ laps }}.", "{{ who }} has the PIN {{ pin }}."), Tools: tools, Output: output, MaxTurns: 4}
		if depth == b.depth { // no two branches may write one conversation
			n.Agent.Conversation = pick(t, "conversation", "", "chat")
		}
	case "gate":
		n.Gate = &graph.Gate{
			Subject: "Use {{ pin }}?", Role: pick(t, "role", "", Role), Quorum: pick(t, "quorum", 1, 2),
			Expires: pick(t, "expires", graph.Duration(Expires), 0), Output: output, OnReject: b.handler(), OnExpire: b.handler(),
		}
	case "ask":
		n.Ask = &graph.Ask{
			Prompt: "Is it {{ who }}?", Role: pick(t, "role", "", Role), Output: output,
			Expires: pick(t, "expires", graph.Duration(Expires), 0), OnExpire: b.handler(),
		}
	case "wait":
		n.Wait = graph.Duration(pick(t, "wait", time.Minute, 2*Expires))
	case "set":
		value := pick(t, "value", "{{ size(log) }}", "{{ pin + '!' }}", "{{ who.upperAscii().size() }}", "{{ kept }}")
		n.Set = record.Values{pick(t, "channel", "log", "last", "kept"): fmt.Appendf(nil, "%q", value)}
	case "func":
		n.Func = "f"
	case "parallel":
		for range rapid.IntRange(2, 3).Draw(t, "branches") {
			n.Parallel = append(n.Parallel, b.node(depth-1, nil))
		}
	case "each":
		n.Each = &graph.Each{In: pick(t, "in", "[1, 2, 3]", "[pin, who]", "[]"), Node: b.node(depth-1, nil), Output: output, Limit: pick(t, "limit", 2, 0, 1)}
	case "graph":
		n.Graph = &graph.Subgraph{
			Definition: drawGraph(t, depth-1), Output: output,
			Input: record.Values{"pin": []byte(`"{{ pin }}"`), "who": []byte(`"{{ who }}"`)},
		}
	}
	n.OnError = b.handler()
	return b.add(n)
}

func (b *builder) handler() string {
	switch pick(b.t, "handler", "set", "none", "end", "tool", "reject") {
	case "set":
		return b.add(graph.Node{Set: record.Values{"log": []byte(`"handled"`)}})
	case "end":
		return graph.End
	case "tool":
		return b.add(graph.Node{Tool: &graph.ToolCall{Name: "gated", Args: []byte(`{"n": 0}`)}})
	case "reject":
		return b.add(graph.Node{Reject: "Not for {{ who }}."})
	}
	return ""
}
