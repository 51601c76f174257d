package report

import (
	"cmp"
	"encoding/json"
	"flag"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/testkit/simulate"
	"github.com/paraph-go/paraph/internal/testkit/simulate/random"
)

func init() { _ = flag.Set("rapid.seed", "1") } // rapid defines the flag

// Every value is disclosed, so whatever the page leaves masked, it does because the receiver had it so.
func TestRandomRunsAreToldAndDrawnAsTheyWent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := random.Start(t, random.Graph(t), false)
		w.Trouble()
		if (w.Result == nil || w.Result.Status == record.Failed) && rapid.Bool().Draw(t, "retried") {
			heir, err := w.Retry("olga")
			if err != nil {
				t.Skip(err)
			}
			w.Run = heir
			clear(w.Sent)
			clear(w.Prompts)
			w.Trouble()
		}
		w.Finish()
		r := build(w.Run, Options{Show: mask.Disclosed(must(w.Capsule(true)).Values).Show})
		checkReceivers(t, r, w.Run)
		checkUses(t, r.account, w.Run)
		checkScene(t, (&stage{run: &r.account.Run}).whole(r.account.Graph, ""), r.account, "", w.Records)
	})
}

func checkReceivers(t *rapid.T, r *Run, w *simulate.Run) {
	entries := narrate.Paired(r.account.Entries)
	for i, e := range entries {
		switch e.Kind {
		case record.KindModelCall:
			got, answered := w.Prompts[e.Seq]
			for _, p := range e.Parts {
				if shown := jsonv.Text(r.show(jsonv.Encode(p.Text), p.To)); answered && p.Text != "" && p.Label != "tools on offer" && !slices.Contains(got, shown) {
					t.Fatalf("the page says that the agent saw %q, and it got %q", shown, got)
				}
			}
		case record.KindToolCall:
			if shown, sent := r.show(e.Parts[0].Value, e.Parts[0].To), w.Sent[e.Seq]; strings.HasPrefix(e.Title, "Called") != (sent != nil) || sent != nil && string(shown) != string(sent) {
				t.Fatalf("the page says %q with %s, and the tool got %s", e.Title, shown, sent)
			}
		case record.KindModelReplied, record.KindToolReturned, record.KindFuncReturned:
			if before := entries[i-1]; before.Kind.Answer() != e.Kind || record.Read[record.Command](before.Record).Call != record.Read[record.Answer](e.Record).Call {
				t.Fatalf("record %d does not stand with its call", e.Seq)
			}
		}
	}
}

// checkUses counts the calls by how they ended, in the fold and straight from the records.
func checkUses(t *rapid.T, a *narrate.Account, w *simulate.Run) {
	balance, settled := map[record.Status]int{}, map[string]approval.Answer{}
	for _, e := range w.Records {
		switch c, _ := e.Content(); c := c.(type) {
		case record.Returned:
			if len(c.Value) > 0 && c.Status == "" {
				balance[record.OK]++
			}
		case record.Denial:
			balance[record.Denied]++
		case record.Decided:
			settled[c.Request] = c.Answer
		case record.Closed:
			if c.Outcome == record.Settled && settled[c.Request] == approval.Happened {
				balance[record.OK]++
			} else if c.Outcome == record.Expired && a.Request(c.Request).Kind == approval.KindTool {
				balance[record.Expired]++
			}
		}
	}
	for _, u := range a.Uses {
		balance[u.Status]--
		if asks := u.Tool == "gated"; !u.Status.Over() || u.Status == record.OK && asks && len(u.By) == 0 && !inherited(a, u) {
			t.Fatalf("the run has ended, and has the call %+v", u)
		}
	}
	if balance[record.OK] != 0 || balance[record.Denied] != 0 || balance[record.Expired] != 0 {
		t.Fatalf("the list of calls is out by %v", balance)
	}
}

// inherited holds for a call that an earlier run made.
func inherited(a *narrate.Account, u *runstate.Use) bool {
	return a.Started.Retries != nil && u.Request != "" && a.Request(u.Request).Kind == approval.KindOutcome
}

func checkScene(t *rapid.T, s *scene, a *narrate.Account, scope string, records []record.Record) {
	count := func(node string, kind record.Kind, text string) (n int) {
		for _, e := range records {
			if e.Kind == kind && e.Node() == scope+node && strings.Contains(string(e.Data), text) {
				n++
			}
		}
		return n
	}
	moves := map[[2]*box]int{}
	for _, arrow := range s.arrows {
		moves[[2]*box{arrow.from, arrow.to}] += arrow.taken
		if label := strings.Join(arrow.labels, ""); (label == "rejected" || label == "expired") && arrow.taken > count(arrow.from.name, record.KindRequestClosed, label) {
			t.Fatalf("%s is drawn as %s %d times", arrow.from.name, label, arrow.taken)
		}
	}
	for ends, taken := range moves {
		next := `"next":"` + ends[1].name + `"`
		if want := count(ends[0].name, record.KindNodeFinished, next) + count(ends[0].name, record.KindNodeFailed, next); ends[0].shape != terminal && taken != want {
			t.Fatalf("the way from %s to %s is drawn as taken %d times, want %d", ends[0].name, ends[1].name, taken, want)
		}
	}
	for _, b := range s.boxes {
		n := a.Node(scope + b.name)
		if b.shape != terminal && (b.tone != "") != (count(b.name, record.KindNodeStarted, "") > 0) {
			t.Fatalf("%s has the tone %q", b.name, b.tone)
		}
		for _, end := range []record.Status{record.Rejected, record.Expired, record.Withdrawn} {
			told := cmp.Or(a.Nodes[scope+b.name], new(runstate.Visits)).Ends[end]
			if n.Reject == "" && told > count(b.name, record.KindRequestClosed, string(end)) || told > 0 && !strings.Contains(b.caption, string(end)) {
				t.Fatalf("%s (%s) is told as %s %d times", b.name, b.caption, end, told)
			}
		}
		if n.Inner() != nil {
			checkScene(t, b.inner, a, scope+b.name+"/", records)
		} else if b.inner != nil {
			checkScene(t, b.inner, a, scope, records)
		}
	}
}

func play(source string, s simulate.Script) *simulate.Run {
	return must(simulate.Play(must(graph.Parse("g.yaml", []byte(source))), s))
}

func TestEachValueSaysWhoGotIt(t *testing.T) {
	const card = "4111 1111 1111 1111"
	run := play(`{name: g, channels: {card: {type: string}, pin: {type: string, noLog: true}}, models: {default: {provider: openai, model: m}},
  tools: {log: {exec: [log], approval: never, reveal: []}}, start: a,
  nodes: {a: {agent: {prompt: "{{ card }} {{ pin }}"}, next: b}, b: {tool: {name: log, args: {card: "{{ card }}"}}}}}`, simulate.Script{
		Input:   `{"card": "` + card + `", "pin": "qwxyz"}`,
		Replies: map[string][]record.ModelReplied{"a": {simulate.Say("Done.")}}, Results: map[string][]record.Returned{"log": {simulate.Return("1")}},
	})
	// An approver is shown personal data, and no noLog value.
	values := mask.Disclosed(must(run.Capsule(true)).Values)
	text := words(t, build(run, Options{Show: func(masked json.RawMessage, shut func(string) bool) json.RawMessage {
		return values.Show(masked, func(name string) bool { return strings.HasPrefix(name, "[NOLOG") || shut != nil && shut(name) })
	}}).Timeline())
	wantInOrder(t, text, card, "The agent saw", "The model got only the placeholder for [", "The model got the real value of [NOLOG_", "Called log", "log got only the placeholder for [", "Result")
	if got := text[strings.Index(text, "The agent saw"):strings.Index(text, "Result")]; strings.Contains(got, card) {
		t.Errorf("the card is in %s", got)
	}
}

func TestOnlyWhatWasRejectedIsSaidToBe(t *testing.T) {
	r := build(play(`{name: g, start: first, nodes: {first: {gate: {subject: A, onReject: end}, next: both}, both: {parallel: [yes1, no1]},
  yes1: {gate: {subject: B}}, no1: {gate: {subject: C}}}}`, simulate.Script{
		Decisions: map[string][]approval.Vote{"first": {simulate.Approve("ann")}, "no1": {simulate.Reject("bob", "")}},
	}), Options{})
	for _, want := range []string{`"r-arrow r-handler"><title>first → end rejected`, `<title>yes1 withdrawn`, `<title>no1 rejected`, `<title>both cut short`} {
		if !strings.Contains(string(r.Diagram()), want) {
			t.Errorf("the diagram lacks %s", want)
		}
	}
	if text := words(t, r.Timeline()); strings.Count(text, "ended as rejected") != 1 {
		t.Errorf("got %s", text)
	}
}

func TestManyBranchesFitAPage(t *testing.T) {
	def := &graph.Definition{Start: "all", Nodes: map[string]graph.Node{"all": {Parallel: strings.Fields("a b c d e f g h")}}}
	s := (&stage{run: new(runstate.Run)}).whole(def, "")
	if s.arrange(); s.w > 420 {
		t.Errorf("eight branches are %.0f pixels wide", s.w)
	}
}
