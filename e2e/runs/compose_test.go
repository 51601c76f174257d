package runs

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/ground/record"
)

func echo(w http.ResponseWriter, q *http.Request) { _, _ = io.Copy(w, q.Body) }

const pay = `
tools:
  pay: {http: {method: POST, url: TOOLS/pay}}
`

func TestParallelMergesInDeclaredOrder(t *testing.T) {
	r := newRun(t)
	r.tools.Handle("/pay", echo)
	r.start("waiting", pay+`
channels: {paid: {type: array, reducer: append}}
start: both
nodes:
  both:   {parallel: [first, second]}
  first:  {tool: {name: pay, args: {to: north}, output: paid}}
  second: {tool: {name: pay, args: {to: south}, output: paid}}
`)
	r.requests(2)
	r.decide("approve", "south")
	wantText(t, "the first payment", r.tools.Await(t, "/pay", 1)[0].Body, "south")
	r.decide("approve", "north")
	wantChannel(t, r.resume("completed"), "paid", `[{"to":"north"},{"to":"south"}]`)
	r.tools.Want(t, "/pay", 2)
}

func TestEachKeepsToItsLimitAndItsOrder(t *testing.T) {
	r := newRun(t)
	r.tools.Handle("/pay", echo)
	r.start("waiting", pay+`
channels: {shops: {type: array}, paid: {type: array}, note: {type: string}}
start: all
nodes:
  all:  {each: {in: shops, node: one, output: paid, limit: 2}}
  one:  {tool: {name: pay, args: {to: "{{ item }}"}, onReject: skip}}
  skip: {set: {note: "not {{ item }}"}}
`, "--set", `shops=["north","south","west"]`)
	for _, q := range r.requests(2) {
		if strings.Contains(string(q.Args), "west") {
			t.Fatal("the third element started before one of the first two ended")
		}
	}
	r.decide("reject", "south")
	r.decide("approve", "west")
	r.decide("approve", "north")
	wantChannel(t, r.resume("completed"), "paid", `[{"to":"north"},"not south",{"to":"west"}]`)
	r.tools.Want(t, "/pay", 2)
}

func TestGatesInInnerGraphsShareTheRun(t *testing.T) {
	r := newRun(t)
	r.Write(t, r.id+"/inner.yaml", `
name: inner
channels: {to: {type: string, required: true}, verdict: {type: object}}
start: review
nodes:
  review: {gate: {subject: "Ship to {{ to }}?", output: verdict, onReject: end}}
`)
	r.start("waiting", `
channels: {results: {type: array}, verdicts: {type: array}}
start: all
nodes:
  all: {each: {in: '["north", "south"]', node: one, output: results}, next: sum}
  one: {graph: {file: `+r.id+`/inner.yaml, input: {to: "{{ item }}"}}}
  sum: {set: {verdicts: "{{ results.map(r, r.to + ':' + r.verdict.decision) }}"}}
`)
	if open := r.requests(2); open[0].Run != r.id || open[1].Run != r.id || open[0].ID == open[1].ID {
		t.Fatalf("the requests are %+v", open)
	}
	r.decide("approve", "south")
	r.decide("reject", "north")
	wantChannel(t, r.resume("completed"), "verdicts", `["north:reject","south:approve"]`)
}

func TestFailedBranchWithdrawsItsSiblings(t *testing.T) {
	r := newRun(t)
	release := r.tools.Hold("/slow")
	r.tools.Reply("/broken", http.StatusUnprocessableEntity, `"out of order"`)
	r.Start(t, "starter", r.graph(pay+`
  slow:   {http: {method: POST, url: TOOLS/slow}, approval: never}
  broken: {http: {method: POST, url: TOOLS/broken}}
start: all
nodes:
  all:    {parallel: [asks, flies, breaks]}
  asks:   {tool: {name: pay, args: {to: north}}}
  flies:  {tool: {name: slow}}
  breaks: {tool: {name: broken, args: {part: gear}}}
`)...)
	r.tools.Await(t, "/slow", 1)
	open := r.requests(2)
	r.decide("approve", "gear")
	r.requests(0)
	release()
	wantText(t, "the error", r.resume("failed").Error, "422")

	for _, q := range open {
		if q.Tool == "pay" {
			r.Starter(t, "approve", q.ID, "--as", "alice").Want(t, 1, "withdrawn")
		}
	}
	r.tools.Want(t, "/pay", 0)
	if returned := r.Events(t, r.id, record.KindToolReturned); len(returned) != 2 || !strings.Contains(string(returned[1].Data), `"ok":true`) {
		t.Errorf("the call in flight is not recorded: %+v", returned)
	}
}
