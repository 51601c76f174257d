package machine_test

import (
	"bytes"
	"maps"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/testkit/simulate"
	"github.com/paraph-go/paraph/internal/testkit/simulate/random"
	"github.com/paraph-go/paraph/replay"
)

// countEffects adds the calls that a run made, by node and tool.
func countEffects(run *simulate.Run, into map[string]int) {
	issued := map[int]string{}
	for _, r := range run.Records {
		switch c, _ := r.Content(); c := c.(type) {
		case record.ToolCall:
			issued[c.Call] = c.Node + " " + c.Tool
		case record.FuncCall:
			issued[c.Call] = c.Node
		case record.Returned:
			if len(c.Value) > 0 {
				into[issued[c.Call]]++
			}
		}
	}
}

func TestRetriesComeToWhatOneRunWouldHave(t *testing.T) {
	retries := map[bool]int{}
	rapid.Check(t, func(t *rapid.T) {
		def, want, got := random.Graph(t), map[string]int{}, map[string]int{}
		smooth, w := random.Start(t, def, false), random.Start(t, def, true)
		smooth.Finish()
		countEffects(smooth.Run, want)
		for range 3 {
			for moves := rapid.IntRange(0, 30).Draw(t, "moves"); moves > 0 && w.Result == nil; moves-- {
				w.Help()
			}
			if w.Result != nil {
				break
			}
			// Either a call fails for good and the rest land, or the run is terminated as it is.
			fails := len(w.InFlight) > 0 && rapid.Bool().Draw(t, "fails")
			if fails {
				c := rapid.SampledFrom(w.InFlight).Draw(t, "call")
				must(0, w.Apply(c.Kind.Answer(), record.Answer{Call: c.Call, Failure: &record.Failure{Message: "down", Code: record.CodeRedactionFailed}}))
				w.Finish()
			}
			retries[fails]++
			countEffects(w.Run, got)
			w.Run = must(w.Retry("olga"))
		}
		w.Finish()
		if countEffects(w.Run, got); !maps.Equal(got, want) {
			t.Fatalf("one run makes the calls %v, and the retries make %v", want, got)
		}
		if one, many := smooth.Real(jsonv.Encode(smooth.Result.Channels)), w.Real(jsonv.Encode(w.Result.Channels)); !bytes.Equal(one, many) {
			t.Fatalf("one run gives %s, and the retries %s (%s)", one, many, w.Result.Error)
		}
		if report := must(replay.Run(must(w.Evidence()))); !report.OK() {
			t.Fatalf("the last run does not replay: %v", report.Mismatches)
		}
	})
	if retries[true] == 0 || retries[false] == 0 {
		t.Errorf("retries after a failure, or not: %v", retries)
	}
}

func TestARetryDoesNotPassAGateThatCouldNotAsk(t *testing.T) {
	def := must(graph.Parse("test.yaml", []byte(`
name: test
channels: {note: {type: string}}
tools: {pay: {exec: [pay], approval: never}}
start: gate
nodes:
  gate: {gate: {subject: "`+strings.Repeat("{{ note }}", 40)+`"}, next: pay}
  pay: {tool: {name: pay}}
`)))
	run := must(simulate.Play(def, simulate.Script{Input: `{"note": "` + strings.Repeat("x ", 15000) + `"}`}))
	if run.Result == nil || run.Result.Code != record.CodeLimit {
		t.Fatalf("the gate's request is within the limit: %s", run.Machine.Status())
	}
	next := must(run.Retry("olga"))
	if len(next.InFlight) > 0 {
		t.Fatalf("the gate is taken for a call: %s %s", next.InFlight[0].Kind, next.InFlight[0].Data)
	}
	if next.Result == nil || next.Result.Error != run.Result.Error {
		t.Errorf("the retry is %s, and should fail at the gate again", next.Machine.Status())
	}
}

func TestARetryKnowsWhatAnotherTryIsAt(t *testing.T) {
	run := must(simulate.Start(must(graph.Parse("test.yaml", []byte(`
name: test
channels: {message: {type: string}}
tools: {check: {exec: [check], approval: never}}
start: first
nodes:
  first: {ask: {prompt: "Your account number?", output: message}, next: check}
  check: {tool: {name: check}, next: again}
  again: {ask: {prompt: "Please try again.", output: message}}
`))), simulate.Script{}))
	answer := func(value string) {
		t.Helper()
		q := run.Machine.Pending()[0]
		if refusal := must(run.Decide(approval.Vote{Decision: approval.Decision{Request: q.ID, By: q.StartedBy, Answer: approval.Reply, Value: jsonv.Encode(value)}})); refusal != nil {
			t.Fatal(refusal.Message)
		}
	}
	answer("43817206")
	must(0, run.Return(run.InFlight[0], record.Returned{Status: "HTTP 404", Value: []byte(`"down"`)}))
	run = must(run.Retry("olga"))
	must(0, run.Return(run.InFlight[0], record.Returned{Value: []byte("1")}))
	answer("43817260")
	if must(0, run.Play()); !strings.HasPrefix(jsonv.Text(run.Result.Channels["message"]), "[BANK_") {
		t.Errorf("the second answer is recorded as %s", run.Result.Channels["message"])
	}
}
