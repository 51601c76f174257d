package runs

import (
	"io"
	"net/http"
	"testing"
)

func echo(w http.ResponseWriter, q *http.Request) { _, _ = io.Copy(w, q.Body) }

func TestGatesInInnerGraphsShareTheRun(t *testing.T) {
	t.Parallel()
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
