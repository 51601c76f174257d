package runs

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

func (r *run) answer(flags ...string) e2etest.Result {
	r.t.Helper()
	return r.Starter(r.t, append([]string{"answer", r.requests(1)[0].ID}, flags...)...)
}

func TestAConversationPassesBetweenAgentsAndProviders(t *testing.T) {
	t.Parallel()
	for _, apis := range [][2]modeltest.API{{modeltest.Anthropic, modeltest.Responses}, {modeltest.Responses, modeltest.Chat}, {modeltest.Chat, modeltest.Anthropic}} {
		r := newRun(t)
		r.tools.Reply("/fetch", 200, `"shipped"`)
		look := calls("fetch", "{}")
		look.Thinking = "I should look."
		first := modeltest.New(t, look, modeltest.Reply{Text: "It has shipped.", Thinking: "Say so."}, modeltest.Reply{Text: "Handing over."})
		second := modeltest.New(t, modeltest.Reply{Text: `{"refund": true}`}, done)
		r.start("waiting", `
channels: {message: {type: string}, answer: {type: string}, verdict: {type: object}}
models: {default: `+first.YAML(apis[0])+`, other: `+second.YAML(apis[1])+`}
tools: {fetch: {http: {method: POST, url: TOOLS/fetch}, approval: never}}
start: listen
nodes:
  listen: {ask: {prompt: "{{ answer }}", output: message}, next: triage}
  triage:
    agent: {system: Triage., prompt: "{{ message }}", conversation: chat, tools: [fetch], output: answer}
    next: [{when: "answer == 'Handing over.'", to: judge}, {to: listen}]
  judge: {agent: {model: other, system: Judge., prompt: Refund it?, conversation: chat, schema: {type: object}, output: verdict}, next: close}
  close: {agent: {model: other, prompt: Say goodbye., conversation: chat, output: answer}}
`)
		r.answer("--as", "sam", "--text", "Where is it? I am ann@example.com").Want(t, 0)
		r.Await(t, r.id, "the second question", func(v e2etest.View) bool { return len(v.Pending) == 1 && v.Pending[0].Subject == "It has shipped." })
		r.answer("--as", "sam", "--text", "It came broken.").Want(t, 0)
		if v := r.resume("completed"); len(v.Decisions) > 0 {
			t.Errorf("answers count as decisions: %+v", v.Decisions)
		}
		handed, last := string(second.Requests()[0].Body), string(second.Requests()[1].Body)
		wantText(t, "the second agent's request", handed, "Judge.", "Where is it? I am [EMAIL_", "shipped", "It came broken.", "Handing over.", "Refund it?")
		wantText(t, "the third agent's request", last, `refund\":true`, "Say goodbye.")
		if strings.Contains(handed, "Triage.") || strings.Contains(handed, "I should look.") || strings.Contains(last, "Judge.") {
			t.Errorf("an agent got another's instructions or reasoning:\n%s\n%s", handed, last)
		}
		if history := fmt.Sprint(r.worker.History(t, r.id)); strings.Contains(history, "ann@example.com") {
			t.Error("history holds an answer unmasked")
		}
	}
}

func TestOnlyAFittingAnswerFromTheStarterClosesAQuestion(t *testing.T) {
	t.Parallel()
	r := newRun(t)
	r.start("waiting", `
channels: {stars: {type: integer}, pin: {type: string, noLog: true}, note: {type: string}}
start: rate
nodes:
  rate:  {ask: {prompt: How many stars?, output: stars, schema: {type: integer, maximum: 5}}, next: pin}
  pin:   {ask: {prompt: Your PIN?, output: pin}, next: pause}
  pause: {wait: 50ms, next: note}
  note:  {ask: {prompt: Anything else?, output: note, expires: 50ms, onExpire: end}}
`)
	id := r.requests(1)[0].ID
	r.answer("--as", "sam", "--value", "6").Want(t, 1, "does not fit")
	r.answer("--as", "sam", "--text", "five").Want(t, 1, "does not fit")
	r.answer("--as", "alice", "--value", "4").Want(t, 1, "is for sam")
	r.Starter(t, "approve", id, "--as", "alice").Want(t, 1, "starter answer")
	r.Starter(t, "reject", id, "--as", "sam").Want(t, 1, "starter answer")
	e2etest.Must(t, r.worker.Temporal(t).SignalWorkflow(e2etest.Context(t), r.id, "", "approval", json.RawMessage(`{"request":"`+id+`","by":"sam","value":4}`)))
	r.Await(t, r.id, "the next question", func(v e2etest.View) bool { return len(v.Pending) == 1 && v.Pending[0].ID != id })
	r.answer("--as", "sam", "--text", "open sesame").Want(t, 0)
	wantChannel(t, r.until("completed", "wait", r.Await(t, r.id, "its end", func(v e2etest.View) bool { return v.Sealed }).Run, "--json"), "stars", "4")
	if capsule := r.Read(t, r.export()); strings.Contains(capsule, "open sesame") {
		t.Error("the capsule holds a noLog answer")
	}
	wantChannel(t, r.Show(t, r.id, "--reveal"), "pin", `"open sesame"`)
}

func TestADetachedRunWaitsThroughARestart(t *testing.T) {
	t.Parallel()
	r := newSite(t).newRun(t)
	r.tools.Reply("/after", 200, "{}")
	v := r.Starter(t, r.graph(`
tools: {after: {http: {method: POST, url: TOOLS/after}, approval: never}}
start: pause
nodes: {pause: {wait: 2s, next: after}, after: {tool: {name: after}}}
`, "--detach")...).Want(t, 0).View(t)
	if v.Sealed {
		t.Fatalf("--detach waited for the end: %+v", v)
	}
	r.worker.Kill()
	r.worker = r.Worker(t, r.id+".yaml")
	r.resume("completed")
	r.tools.Want(t, "/after", 1)
	if began, fired := r.Events(t, r.id, "node.waiting")[0], r.Events(t, r.id, "timer.fired")[0]; fired.Time.Sub(began.Time).Seconds() < 2 {
		t.Errorf("it waited from %v to %v", began.Time, fired.Time)
	}
}

// chat takes a conversation through so many visits of an agent, and returns the bytes of history and of evidence that one takes.
func chat(t testing.TB, turns int) (history, capsule float64) {
	r := newRun(t)
	r.model = modeltest.NewFunc(t, func(q modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Text: fmt.Sprint(q.Index, ". ", prose(1000))}
	})
	r.start("completed", fmt.Sprintf(`
channels: {i: {type: integer}}
start: reply
nodes:
  reply: {agent: {prompt: "{{ i }}. %s", conversation: chat}, next: count}
  count: {set: {i: "{{ i + 1 }}"}, next: [{when: "i < %d", to: reply}]}
`, strings.Repeat("Go on. ", 100), turns))
	if sent := r.model.Requests(); len(sent) != turns || len(sent[turns-1].Messages) != 2*turns-1 {
		t.Errorf("%d model calls, the last of %d messages", len(sent), len(sent[len(sent)-1].Messages))
	}
	return float64(r.historyBytes()) / float64(turns), float64(len(r.Read(t, r.export()))) / float64(turns)
}

func TestAConversationGrowsLinearly(t *testing.T) {
	history, capsule := chat(t, 20)
	longHistory, longCapsule := chat(t, 200)
	t.Logf("a turn takes %.0f bytes of history and %.0f of evidence in a run of 20, and %.0f and %.0f in one of 200", history, capsule, longHistory, longCapsule)
	if longHistory > 1.2*history || longCapsule > 1.2*capsule {
		t.Fail()
	}
}

func TestTheReplyThatPassesACostFailsTheRun(t *testing.T) {
	t.Parallel()
	r := newRun(t)
	model := modeltest.NewFunc(t, func(modeltest.Request) modeltest.Reply { return modeltest.Reply{Text: "More.", Cached: 4} })
	// A reply costs 6 × 0.1 + 4 × 0.025 + 5 × 0.2 = 1.7.
	v := r.start("failed", `
limits: {cost: 5}
models: {default: `+model.YAML(modeltest.Chat, "price: {input: 100000, cached: 25000, output: 200000}")+`}
start: talk
nodes: {talk: {agent: {prompt: Go on.}, next: talk}}
`)
	wantText(t, "the error", v.Error, "limits.cost")
	var sums []struct{ Calls, Cost json.Number }
	r.Starter(t, "usage", "--graph", r.id, "--json").Want(t, 0).JSON(t, &sums)
	if fmt.Sprint(sums) != "[{3 5.1}]" {
		t.Errorf("the calls and their cost are %v", sums)
	}
}
