package replay_test

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/testkit/simulate"
	"github.com/paraph-go/paraph/replay"
)

const refundGraph = `
name: refund
channels:
  ticket: {type: string}
  pin:    {type: string, noLog: true}
  reply:  {type: string}
models: {default: {provider: openai, model: m}}
tools:
  refund: {exec: [pay], approval: {when: "args.amount > 50", expires: 1h}}
start: assistant
nodes:
  assistant:
    agent: {system: Be brief., prompt: "{{ ticket }}", tools: [refund], output: reply}
    next: [{when: "size(reply) > 0", to: review}, {to: end}]
  review:
    gate: {subject: "Send {{ reply }}?"}
    next: [{when: "size(pin) == 5", to: end}]
`

// refundWith is the graph with each old text replaced by the new one after it.
func refundWith(t *testing.T, changes ...string) *graph.Definition {
	t.Helper()
	def, err := graph.Parse("refund.yaml", []byte(strings.NewReplacer(changes...).Replace(refundGraph)))
	if err != nil {
		t.Fatal(err)
	}
	return def
}

func playRefund(t *testing.T, def *graph.Definition) *simulate.Run {
	t.Helper()
	run, err := simulate.Play(def, simulate.Script{
		Input:     `{"ticket": "Refund ann@example.com", "pin": "qwxyz"}`,
		Replies:   map[string][]record.ModelReplied{"assistant": {simulate.Call("refund", `{"amount": 80}`), simulate.Say("Done.")}},
		Results:   map[string][]record.Returned{"refund": {simulate.Return(`{"paid": true}`)}},
		Decisions: map[string][]approval.Vote{"assistant": {simulate.Approve("alice")}, "review": {simulate.Approve("bob")}},
	})
	if err != nil {
		t.Fatal(err)
	}
	return run
}

// signedReplay signs a run with the right key, so that only replay can find fault with it.
func signedReplay(t *testing.T, run *simulate.Run, def *graph.Definition) (*attest.Evidence, *replay.Report) {
	t.Helper()
	e, err := run.Evidence()
	if err != nil {
		t.Fatal(err)
	}
	report, err := replay.Against(e, def)
	if err != nil {
		t.Fatal(err)
	}
	return e, report
}

func firstOf(run *simulate.Run, kind string) int {
	return slices.IndexFunc(run.Records, func(e record.Record) bool { return string(e.Kind) == kind })
}

// rewrite changes the first record of a kind, and returns its place.
func rewrite(run *simulate.Run, kind, from, to string) int {
	i := firstOf(run, kind)
	run.Records[i].Data = bytes.Replace(run.Records[i].Data, []byte(from), []byte(to), 1)
	return i
}

func TestAnHonestRunReplays(t *testing.T) {
	e, report := signedReplay(t, playRefund(t, refundWith(t)), nil)
	if !report.OK() || report.Status != string(record.Completed) || string(report.Channels["reply"]) != `"Done."` {
		t.Fatalf("got %+v", report)
	}
	if report.Steps != 2 || report.Attested != 1 {
		t.Errorf("%d steps, %d attested; want 2, and the one that reads the noLog value", report.Steps, report.Attested)
	}
	if got := replay.VerifyDecisions(e, report); len(report.Decisions) != 2 || got != nil {
		t.Errorf("%d decisions, mismatches %v", len(report.Decisions), got)
	}
}

func TestOnlyARuleThatReadsAMaskedArgumentIsAttested(t *testing.T) {
	for args, attested := range map[string]int{`{"amount": "ann@example.com"}`: 1, `{"amount": 80, "to": "ann@example.com"}`: 0} {
		run, err := simulate.Play(refundWith(t), simulate.Script{
			Replies: map[string][]record.ModelReplied{"assistant": {simulate.Call("refund", args)}},
		})
		if err != nil {
			t.Fatal(err)
		}
		if _, report := signedReplay(t, run, nil); !report.OK() || report.Steps != 1 || report.Attested != attested {
			t.Errorf("%s: got %+v", args, report)
		}
	}
}

func TestASignedChainThatTheGraphCouldNotProduce(t *testing.T) {
	for name, forge := range map[string]func(run *simulate.Run) (at int){
		"a gated call with no decision": func(run *simulate.Run) int {
			i := firstOf(run, string(record.KindDecision))
			run.Records = slices.Delete(run.Records, i, i+1)
			return i
		},
		"a gated call that was never asked for": func(run *simulate.Run) int {
			i := firstOf(run, string(record.KindToolCheck))
			run.Records = slices.Delete(run.Records, i, firstOf(run, string(record.KindToolCall)))
			return i
		},
		"a call after a rejection": func(run *simulate.Run) int {
			return rewrite(run, string(record.KindDecision), `"approve"`, `"reject"`) + 1
		},
		"a call with other arguments than were approved": func(run *simulate.Run) int {
			return rewrite(run, string(record.KindToolCall), `"amount":80`, `"amount":8000`)
		},
		"an approval by whoever started the run": func(run *simulate.Run) int {
			return rewrite(run, string(record.KindDecision), `"alice"`, `"sam"`)
		},
		"an approval after the deadline": func(run *simulate.Run) int {
			i := firstOf(run, string(record.KindDecision))
			run.Records[i].Time = run.Records[i].Time.Add(2 * time.Hour)
			return i
		},
		"a wrong route": func(run *simulate.Run) int {
			return rewrite(run, string(record.KindNodeFinished), `"next":"review"`, `"next":"end"`)
		},
		"a wrong prompt": func(run *simulate.Run) int {
			return rewrite(run, string(record.KindModelCall), "Be brief.", "Be kind.")
		},
		"a wrong result": func(run *simulate.Run) int { return rewrite(run, string(record.KindFinished), "Done.", "Refused.") },
		"a wrong label": func(run *simulate.Run) int {
			run.Records[0].Labels = map[string]string{record.LabelGraph: "other", record.LabelMachine: "1"}
			return 0
		},
		"a wrong seal": func(run *simulate.Run) int {
			run.Result.Status = record.Rejected
			return len(run.Records)
		},
		"a seal of success on an unfinished run": func(run *simulate.Run) int {
			run.Records = run.Records[:firstOf(run, string(record.KindDecision))]
			return len(run.Records)
		},
		"a record of an unknown kind": func(run *simulate.Run) int {
			i := firstOf(run, string(record.KindDecision))
			extra := run.Records[i]
			extra.Kind = "note"
			run.Records = slices.Insert(run.Records, i, extra)
			return i
		},
	} {
		t.Run(name, func(t *testing.T) {
			run := playRefund(t, refundWith(t))
			at := forge(run)
			if _, report := signedReplay(t, run, nil); report.OK() || report.Mismatches[0].Seq != int64(at) {
				t.Errorf("mismatches %v, want one at record %d", report.Mismatches, at)
			}
		})
	}
}

func TestAgainstAChangedGraph(t *testing.T) {
	run := playRefund(t, refundWith(t))
	for name, c := range map[string]struct{ from, to, kind, replayed string }{
		"nothing":         {"", "", "", ""},
		"a description":   {"name: refund", "name: refund\ndescription: New.", "", ""},
		"an equal route":  {"size(reply) > 0", "size(reply) > 1", "", ""},
		"the prompt":      {"Be brief.", "Be kind.", string(record.KindModelCall), "Be kind."},
		"a looser rule":   {"amount > 50", "amount > 100", string(record.KindToolCheck), `"amount":80`},
		"a route":         {"size(reply) > 0", "size(reply) > 9", string(record.KindNodeFinished), `"next":"end"`},
		"a gate's words":  {"Send {{", "Mail {{", string(record.KindRequestOpened), "Mail Done."},
		"an input's name": {"ticket", "message", string(record.KindStarted), ""},
	} {
		t.Run(name, func(t *testing.T) {
			_, report := signedReplay(t, run, refundWith(t, c.from, c.to))
			if report.OK() != (c.kind == "") {
				t.Fatalf("mismatches %v", report.Mismatches)
			}
			for _, m := range report.Mismatches {
				if m.Kind != c.kind || !bytes.Contains(m.Replayed, []byte(c.replayed)) {
					t.Errorf("got %v with %s, want %s with %s", m, m.Replayed, c.kind, c.replayed)
				}
			}
		})
	}
}

func TestVerifyDecisionsListsEachDifference(t *testing.T) {
	e, report := signedReplay(t, playRefund(t, refundWith(t)), nil)
	first, second := report.Decisions[0], report.Decisions[1]
	changed := second
	changed.By = "mallory"
	for want, taken := range map[string][]approval.Vote{
		"never took":       {first},
		"another decision": {first, changed},
		"never attested":   {first, second, changed},
	} {
		got := replay.VerifyDecisions(e, &replay.Report{Decisions: taken})
		if len(got) != 1 || !strings.Contains(got[0].Reason, want) {
			t.Errorf("got %v, want one that says %q", got, want)
		}
	}
}

func TestAnErasedRunCannotBeReplayed(t *testing.T) {
	if _, err := replay.Run(&attest.Evidence{Erased: true}); !errors.Is(err, replay.ErrErased) {
		t.Errorf("got %v", err)
	}
}
