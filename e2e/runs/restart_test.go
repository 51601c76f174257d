package runs

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	enumspb "go.temporal.io/api/enums/v1"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

func TestFreshWorkerResumesARunWithMaps(t *testing.T) {
	t.Parallel()
	stock := map[string]map[string]int{}
	for i := range 12 {
		stock[fmt.Sprint("item", i)] = map[string]int{"north": i, "south": 2 * i, "west": 3 * i}
	}
	input, _ := json.Marshal(stock)
	r := newSite(t).newRun(t)
	r.tools.Handle("/count", echo)
	r.start("waiting", `
channels: {stock: {type: object, reducer: merge}, counted: {type: array}, names: {type: string}}
tools:
  count: {http: {method: POST, url: TOOLS/count}, approval: never}
start: all
nodes:
  all:    {each: {in: "stock.map(k, {'name': k, 'at': stock[k]})", node: one, output: counted}, next: add}
  one:    {tool: {name: count, args: "{{ item }}"}}
  add:    {set: {stock: {extra: {north: 1}}, names: "{{ counted.map(c, c.name).slice(0, 4).join(' ') }}"}, next: review}
  review: {gate: {subject: "Report {{ stock }}?"}, next: report}
  report: {tool: {name: count, args: "{{ stock }}"}}
`, "--set", "stock="+string(input))

	r.worker.Kill()
	r.worker = r.Worker(t, r.id+".yaml")
	r.decide("approve", "Report")
	wantChannel(t, r.resume("completed"), "names", `"item0 item1 item10 item11"`)
	r.tools.Want(t, "/count", len(stock)+1)
	for _, event := range r.worker.History(t, r.id) {
		if event.GetWorkflowTaskFailedEventAttributes().GetCause() == enumspb.WORKFLOW_TASK_FAILED_CAUSE_NON_DETERMINISTIC_ERROR {
			t.Error(event)
		}
	}
}

// loop is a graph that calls a tool until it answers true.
const loop = `{
  name: loop, start: call, channels: {stop: {type: boolean}},
  tools: {step: {http: {method: POST, url: TOOLS/step}, approval: never}},
  nodes: {call: {tool: {name: step, output: stop}, next: [{when: "!stop", to: call}]}}}`

func (r *run) execution() string {
	described, err := r.worker.Temporal(r.t).DescribeWorkflowExecution(e2etest.Context(r.t), r.id, "")
	if err != nil {
		r.t.Fatal(err)
	}
	return described.GetWorkflowExecutionInfo().GetExecution().GetRunId()
}

// One branch lengthens history while the others wait at gates. Decisions keep
// coming, one at a time, until the run has moved to a new execution.
func TestContinueAsNewKeepsRequestsAndSignals(t *testing.T) {
	r := newRun(t)
	r.tools.Reply("/step", http.StatusOK, "false")
	r.Start(t, "starter", r.graph(`
channels: {verdict: {type: object}}
limits: {steps: 100000}
start: all
nodes:
  all:  {parallel: [work, wait, nag]}
  work: {graph: {definition: `+loop+`}}
  wait: {gate: {subject: Asked early, output: verdict}}
  nag:
    graph:
      definition: {name: nag, start: again, nodes: {again: {gate: {subject: "Once more?", onReject: end}, next: again}}}
`)...)
	r.tools.Await(t, "/step", 1)
	first, early := r.execution(), ""
	answered := map[string]bool{}
	e2etest.Eventually(t, "a second execution", func() bool {
		for _, q := range r.Show(t, r.id).Pending {
			if q.Subject == "Asked early" {
				early = q.ID
			} else if !answered[q.ID] {
				// A bare signal is sent once: if it were lost, its request would stay open.
				answered[q.ID] = true
				r.signal(q.ID, "approve")
			}
		}
		return early != "" && r.execution() != first
	})
	r.tools.Reply("/step", http.StatusOK, "true")
	v := r.Await(t, r.id, "every decision to be taken", func(v e2etest.View) bool { return len(v.Decisions) == len(answered) && len(v.Pending) == 2 })
	if len(v.Refused) > 0 {
		t.Errorf("refused: %+v", v.Refused)
	}
	r.signal(early, "approve")
	r.decide("reject", "Once more?")
	v = r.resume("completed")
	wantText(t, "the early gate's verdict", string(v.Channels["verdict"]), "approve")

	keys := map[string]bool{}
	for _, call := range r.tools.Calls("/step") {
		keys[call.Header.Get("Idempotency-Key")] = true
	}
	if recorded := len(r.Events(t, r.id, "tool.returned")); recorded != len(keys) || recorded != r.tools.Count("/step") {
		t.Errorf("%d calls under %d keys, of which %d are recorded", r.tools.Count("/step"), len(keys), recorded)
	}
}

func (r *run) signal(request, decision string) {
	payload := map[string]string{"request": request, "decision": decision, "by": "alice"}
	if err := r.worker.Temporal(r.t).SignalWorkflow(e2etest.Context(r.t), r.id, "", "approval", payload); err != nil {
		r.t.Fatal(err)
	}
}
