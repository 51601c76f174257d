package runs

import (
	"net/http"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

// retry goes on from the run as someone, and from then on means the new run.
func (r *run) retry(status record.Status, as string) e2etest.View {
	r.t.Helper()
	failed := r.id
	r.id += "x"
	return r.until(status, "retry", failed, "--id", r.id, "--as", as, "--json")
}

func (r *run) keys(path string) (keys []string) {
	for _, call := range r.tools.Calls(path) {
		keys = append(keys, call.Header.Get("Idempotency-Key"))
	}
	return keys
}

func TestARetryRepeatsOnlyTheCallThatFailed(t *testing.T) {
	t.Parallel()
	r := newRun(t)
	first := r.id
	r.tools.Handle("/pay", echo)
	r.tools.Reply("/ship", http.StatusForbidden, `"down"`)
	r.start("waiting", `
channels: {to: {type: string}, paid: {type: object}, shipped: {type: array}}
tools:
  pay:  {http: {method: POST, url: TOOLS/pay}, approval: [always, {total: {within: run, over: 1}, deny: Paid already.}]}
  ship: {http: {method: POST, url: TOOLS/ship}}
start: pay
nodes:
  pay: {tool: {name: pay, args: {to: "{{ to }}"}, output: paid}, next: all}
  all: {each: {in: "[paid.to]", node: one, output: shipped}, next: again}
  one:
    graph:
      input: {to: "{{ item }}"}
      definition:
        name: inner
        channels: {to: {type: string}}
        tools: {ship: {http: {method: POST, url: TOOLS/ship}}}
        start: ship
        nodes: {ship: {tool: {name: ship, args: {to: "{{ to }}"}}}}
  again: {tool: {name: pay, onReject: end}}
`, "--set", "to=ann@example.com")
	r.decide("approve", "Call pay")
	r.decide("approve", "Call ship")
	r.resume("failed")
	r.Starter(t, "wait", r.id).Want(t, 1, "starter retry "+r.id)

	r.tools.Handle("/ship", echo)
	asked := r.retry("waiting", "olga").Request(t)
	r.Starter(t, "retry", first).Want(t, 2, "has gone on from it already")
	r.until("waiting", "retry", first, "--id", r.id, "--as", "olga", "--json")
	for _, starter := range []string{"sam", "olga"} {
		r.Starter(t, "approve", asked.ID, "--as", starter).Want(t, 1, "someone else must decide")
	}
	// The new run needs nothing of the old one any more.
	parent := r.Verify(t, first+".capsule.json", "--key", r.key, "--json").Want(t, 0)
	r.Starter(t, "erase", first, "--yes").Want(t, 0)
	r.decide("approve", "Call ship")
	r.resume("completed")

	r.tools.Want(t, "/pay", 1)
	if keys := r.keys("/ship"); len(keys) != 2 || keys[0] != keys[1] || keys[0] == r.keys("/pay")[0] {
		t.Errorf("the idempotency keys are %q", keys)
	}
	wantText(t, "what was shipped", r.tools.Calls("/ship")[1].Body, "ann@example.com")
	if denied := r.Events(t, r.id, "tool.denied"); len(denied) != 1 {
		t.Errorf("a total within the run forgot the first payment: %v", denied)
	}
	var was, now struct {
		Seal    string
		Retries struct{ Run, Seal string }
	}
	parent.JSON(t, &was)
	if r.Verify(t, r.export(), "--key", r.key, "--json").JSON(t, &now); now.Retries.Run != first || now.Retries.Seal != was.Seal || was.Seal == "" {
		t.Errorf("the parent's seal is %q, and the retry cites %+v", was.Seal, now.Retries)
	}
	r.Starter(t, "retry", r.id).Want(t, 2, "ended as completed")
}

func TestARetryTakesUpAnAgentsTurn(t *testing.T) {
	t.Parallel()
	r := newRun(t)
	r.tools.Reply("/pay", http.StatusOK, `"receipt 7"`)
	refuse := modeltest.Reply{Status: http.StatusBadRequest, Text: "No."}
	r.model = modeltest.New(t, calls("pay", `{"n":1}`, `{"n":2}`), refuse, refuse, calls("pay", `{"n":2}`), done)
	r.start("waiting", `
channels: {answer: {type: string}}
tools: {pay: {http: {method: POST, url: TOOLS/pay}}}
start: assistant
nodes: {assistant: {agent: {system: Be brief., prompt: Pay both., tools: [pay], output: answer}}}
`)
	r.decide("approve", `"n":1`)
	r.decide("reject", `"n":2`)
	r.resume("failed")
	r.retry("failed", "sam")
	wantChannel(t, r.retry("completed", "sam"), "answer", `"Done."`)

	r.tools.Want(t, "/pay", 1)
	got := r.model.Requests()
	if string(got[1].Body) != string(got[3].Body) {
		t.Errorf("the call that failed was\n%s\nand is made again as\n%s", got[1].Body, got[3].Body)
	}
	if told := string(got[4].Body); strings.Count(told, "rejected by alice") != 2 || !strings.Contains(told, "receipt 7") {
		t.Errorf("the model's last request is %s", told)
	}
}

func TestARetryAsksAboutAClaimWithNoResult(t *testing.T) {
	t.Parallel()
	r := newSite(t).newRun(t)
	r.tools.Handle("/pay", func(_ http.ResponseWriter, q *http.Request) { <-q.Context().Done() })
	r.Starter(t, r.graph(`
channels: {paid: {type: string}}
tools: {pay: {http: {method: POST, url: TOOLS/pay}, approval: never}}
start: pay
nodes: {pay: {tool: {name: pay, output: paid}}}
`, "--detach")...).Want(t, 0)
	r.tools.Await(t, "/pay", 1)
	e2etest.Must(t, r.worker.Temporal(t).TerminateWorkflow(e2etest.Context(t), r.id, "", "test"))
	r.worker.Kill()
	r.worker = r.Worker(t, r.id+".yaml")
	r.resume("failed")

	asked := r.retry("waiting", "sam").Request(t)
	r.Starter(t, "resolve", asked.ID, "--as", "alice", "--happened", "--result", `"by hand"`).Want(t, 0)
	wantChannel(t, r.resume("completed"), "paid", `"by hand"`)
	r.tools.Want(t, "/pay", 1)
}

func TestARunCanBeRetriedAsSoonAsItIsTerminated(t *testing.T) {
	t.Parallel()
	r := newRun(t)
	r.start("waiting", "start: a\nnodes: {a: {gate: {subject: Go}}}")
	e2etest.Must(t, r.worker.Temporal(t).TerminateWorkflow(e2etest.Context(t), r.id, "", "by mistake"))
	r.retry("waiting", "olga")
}
