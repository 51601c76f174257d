package paraphtest_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/paraph-go/paraph"
	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/paraphtest"
)

type order struct {
	Order  string `json:"order"`
	Amount int    `json:"amount"`
}

// shop names a real model and a real program, neither of which a test may reach.
func shop(t testing.TB, rule string) paraph.App {
	t.Helper()
	def, err := graph.Parse("shop.yaml", []byte(`
name: shop
channels: {ticket: {type: string}, reply: {type: string}}
models: {default: {provider: openai, model: any, baseURL: "${NO_SUCH_MODEL}"}}
tools:
  refund: {func: refund, approval: `+rule+`}
  notify: {exec: [./no-such-program], input: {type: object, required: [to]}}
start: assistant
nodes:
  assistant: {agent: {prompt: "{{ ticket }}", tools: [refund, notify], output: reply}}
`))
	if err != nil {
		t.Fatal(err)
	}
	refund := paraph.NewTool("Pay an order back.", func(_ context.Context, o order) (string, error) {
		if o.Order == "crash" {
			panic("half done")
		}
		return "paid", nil
	})
	return paraph.App{Graphs: []*graph.Definition{def}, Tools: map[string]paraph.Tool{"refund": refund}}
}

var stubs = map[string]paraph.Tool{
	"notify": paraph.NewTool("", func(context.Context, map[string]any) (string, error) { return "sent", nil }),
}

func refunding(id string, decisions ...paraphtest.Decision) paraphtest.Case {
	return paraphtest.Case{
		Stubs: stubs, Decisions: decisions,
		Script: paraphtest.Script{"assistant": {paraphtest.Call("refund", order{id, 80}), paraphtest.Say("Done.")}},
	}
}

func effects(r *paraphtest.Result) string {
	var all []string
	for _, e := range r.Effects {
		all = append(all, fmt.Sprintf("%s %s -> %s", e.Name, e.Args, e.Result))
	}
	return strings.Join(all, "; ")
}

func TestRefundNeedsApproval(t *testing.T) {
	app := shop(t, "always")
	result := paraphtest.Run(t, app, paraphtest.Case{
		Input: map[string]any{"ticket": "Order A1 arrived broken."},
		Script: paraphtest.Script{"assistant": {
			paraphtest.Call("refund", order{Order: "A1", Amount: 80}),
			paraphtest.Call("refund", order{Order: "A1", Amount: 40}),
			paraphtest.Say("Refunded 40."),
		}},
		Stubs:     stubs,
		Decisions: []paraphtest.Decision{paraphtest.Reject("alice", "Half only."), paraphtest.Approve("alice")},
	})
	if result.Err != nil || len(result.Requests) != 2 || len(result.Effects) != 1 {
		t.Fatalf("%v, after %d requests and %d effects", result.Err, len(result.Requests), len(result.Effects))
	}
	if got := string(result.Effects[0].Args); got != `{"amount":40,"order":"A1"}` {
		t.Errorf("refunded %s", got)
	}
}

func TestDecisions(t *testing.T) {
	const paid = `refund {"amount":80,"order":"A1"} -> "paid"`
	alice, bob := paraphtest.Approve("alice"), paraphtest.Approve("bob")
	edit := paraphtest.Decision{Answer: approval.Approve, By: "alice", Args: order{"A1", 5}}
	for name, tc := range map[string]struct {
		rule            string
		decisions       []paraphtest.Decision
		status, effects string
		refused         []error
	}{
		"none needed":   {rule: `{when: "args.amount > 100"}`, status: "completed", effects: paid},
		"none given":    {rule: "always", status: "waiting"},
		"edited":        {rule: "always", decisions: []paraphtest.Decision{edit}, status: "completed", effects: `refund {"amount":5,"order":"A1"} -> "paid"`},
		"expired":       {rule: "{expires: 720h}", decisions: []paraphtest.Decision{paraphtest.Expire()}, status: "completed"},
		"in time":       {rule: "{expires: 1m}", decisions: []paraphtest.Decision{alice}, status: "completed", effects: paid},
		"own request":   {rule: "always", decisions: []paraphtest.Decision{paraphtest.Approve("starter")}, status: "waiting", refused: []error{approval.ErrSelfApproval}},
		"half a quorum": {rule: "{quorum: 2}", decisions: []paraphtest.Decision{alice, alice}, status: "waiting", refused: []error{approval.ErrAlreadyApproved}},
		"a quorum":      {rule: "{quorum: 2}", decisions: []paraphtest.Decision{alice, bob}, status: "completed", effects: paid},
		"a role": {
			rule: "{role: finance}", decisions: []paraphtest.Decision{bob, paraphtest.Approve("eve"), alice},
			status: "completed", effects: paid, refused: []error{approval.ErrNotAllowed, approval.ErrNotAllowed},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := refunding("A1", tc.decisions...)
			c.Approvers = map[string][]string{"alice": {"finance"}, "bob": nil, "starter": nil}
			r := paraphtest.Run(t, shop(t, tc.rule), c)
			if r.Status != tc.status || r.Err != nil || effects(r) != tc.effects || len(r.Refused) != len(tc.refused) {
				t.Fatalf("%s (%v), with the effects %q and the refusals %v", r.Status, r.Err, effects(r), r.Refused)
			}
			for i, want := range tc.refused {
				if got := r.Refused[i].Err(); !errors.Is(got, want) {
					t.Errorf("refusal %d is %v, want %v", i, got, want)
				}
			}
			if waiting := tc.status == "waiting"; r.Evidence.Sealed == waiting || (len(r.Pending) == 1) != waiting {
				t.Errorf("sealed: %t, pending: %v", r.Evidence.Sealed, r.Pending)
			}
		})
	}
}

func TestStubsKeepTheirPolicyAndGetRealValues(t *testing.T) {
	r := paraphtest.Run(t, shop(t, "always"), paraphtest.Case{
		Stubs: stubs,
		Script: paraphtest.Script{"assistant": {
			{Calls: []paraphtest.ToolCall{
				{Tool: "refund", Args: order{"A1", 80}},
				{Tool: "notify", Args: "not JSON"},
				{Tool: "notify", Args: map[string]string{"to": "ada@example.com"}},
			}},
			paraphtest.Say("Done."),
		}},
		Decisions: []paraphtest.Decision{{On: "notify", Answer: approval.Approve, By: "alice"}, paraphtest.Reject("alice", "")},
	})
	if got := effects(r); got != `notify {"to":"ada@example.com"} -> "sent"` || len(r.Requests) != 2 {
		t.Errorf("%d requests, and the effects %s", len(r.Requests), got)
	}
	if bytes.Contains(r.Capsule, []byte("ada@")) || !bytes.Contains(r.Capsule, []byte("scripted")) {
		t.Error("the capsule holds the address, or does not say that the model was scripted")
	}
}

func TestAnUnknownOutcomeGoesToAPerson(t *testing.T) {
	r := paraphtest.Run(t, shop(t, "never"), refunding("crash", paraphtest.Decision{Answer: approval.Happened, By: "alice", Result: "paid"}))
	if r.Status != "completed" || len(r.Effects) != 1 || !r.Effects[0].Unknown || r.Requests[0].Kind != approval.KindOutcome {
		t.Errorf("%s, with %+v and %+v", r.Status, r.Effects, r.Requests)
	}
}

func TestSettingsComeFromTheCaseAlone(t *testing.T) {
	t.Setenv("PARAPH_SECRETS_POLICY", "block")
	t.Setenv("PARAPH_APPROVERS", "no-such-file")
	c := refunding("A1")
	c.Input = map[string]string{"ticket": "postgres://app:" + rand.Text() + "@db/shop"}
	if r := paraphtest.Run(t, shop(t, "never"), c); r.Err != nil {
		t.Error(r.Err)
	}
	c.BlockSecrets = true
	if r := paraphtest.Run(t, shop(t, "never"), c); !errors.Is(r.Err, paraph.ErrSecretBlocked) {
		t.Errorf("got %v", r.Err)
	}
}

func TestFilesFuncsAndLargeInputs(t *testing.T) {
	type state struct {
		Text string `json:"text,omitzero"`
		Size int    `json:"size"`
	}
	measure := func(_ context.Context, s state) (state, error) { return state{Size: s.Size + len(s.Text)}, nil }
	def, err := graph.Parse("size.yaml", []byte(`
name: size
channels: {text: {type: string}, size: {type: integer}}
start: a
nodes: {a: {func: pure, next: b}, b: {func: acts}}`))
	if err != nil {
		t.Fatal(err)
	}
	app := paraph.App{
		Graphs: []*graph.Definition{def}, Files: []string{"../examples/docqa.yaml"},
		Funcs: map[string]paraph.Func{"pure": paraph.NewPureFunc(measure), "acts": paraph.NewFunc(measure)},
	}
	text := strings.Repeat("lorem ", 200_000)
	r := paraphtest.Run(t, app, paraphtest.Case{Graph: "size", Input: state{Text: text}})
	var got state
	if err := r.Decode(&got); err != nil || got.Size != 2*len(text) || len(r.Effects) != 1 || r.Effects[0].Name != "acts" {
		t.Errorf("size %d and %d effects: %v, %v", got.Size, len(r.Effects), err, r.Err)
	}
	r = paraphtest.Run(t, app, paraphtest.Case{
		Graph: "docqa", Input: map[string]string{"question": "Why?", "documents": "Because."},
		Script: paraphtest.Script{"respond": {paraphtest.Say("No reason.")}},
	})
	if answer := string(r.Channels["answer"]); answer != `"No reason."` {
		t.Errorf("the answer is %s: %v", answer, r.Err)
	}
}

// failing catches the kit's Fatalf.
type failing struct {
	testing.TB
	said chan string
}

func (f failing) Fatalf(format string, args ...any) {
	f.said <- fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func TestAMistakenCaseFailsTheTest(t *testing.T) {
	alice := paraphtest.Approve("alice")
	for says, mistake := range map[string]func(*paraphtest.Case){
		"decision 2 of 2 found no request": func(c *paraphtest.Case) { c.Decisions = []paraphtest.Decision{alice, alice} },
		"never expires":                    func(c *paraphtest.Case) { c.Decisions = []paraphtest.Decision{paraphtest.Expire()} },
		`the tool or node "refnud"`:        func(c *paraphtest.Case) { c.Decisions = []paraphtest.Decision{{On: "refnud"}} },
		`the stubs ["notfy"]`:              func(c *paraphtest.Case) { c.Stubs = map[string]paraph.Tool{"notfy": stubs["notify"]} },
		`graphs: ["shop"]`:                 func(c *paraphtest.Case) { c.Graph = "shpo" },
		`unknown channel "tiket"`:          func(c *paraphtest.Case) { c.Input = map[string]string{"tiket": ""} },
		"NO_SUCH_MODEL":                    func(c *paraphtest.Case) { c.Script = nil },
	} {
		app, c, f := shop(t, "always"), refunding("A1"), failing{t, make(chan string, 1)}
		mistake(&c)
		go func() {
			defer close(f.said)
			paraphtest.Run(f, app, c)
		}()
		if said := <-f.said; !strings.Contains(said, says) {
			t.Errorf("the kit said %q, want %q", said, says)
		}
	}
}

func BenchmarkRun(b *testing.B) {
	app, c := shop(b, "always"), refunding("A1", paraphtest.Approve("alice"))
	for b.Loop() {
		if r := paraphtest.Run(b, app, c); len(r.Effects) != 1 {
			b.Fatal(r.Err)
		}
	}
}
