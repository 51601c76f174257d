package random

import (
	"fmt"
	"slices"

	"pgregory.net/rapid"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/testkit/simulate"
)

// World answers one run, in an order that rapid draws.
type World struct {
	*simulate.Run
	t *rapid.T
	// answered holds the commands that are done with, to answer again.
	answered []simulate.Command
}

// Start begins a run of a random graph, as "sam".
func Start(t *rapid.T, def *graph.Definition, reload bool) *World {
	run, err := simulate.Start(def, simulate.Script{Input: input, Reload: reload})
	w := &World{Run: run, t: t}
	w.must(err)
	return w
}

func (w *World) must(err error) {
	if err != nil {
		w.t.Fatalf("the Machine did not take a fitting event: %v", err)
	}
}

// Finish helps the run to its end, and fails the test if it is stuck or does not get there.
func (w *World) Finish() {
	for moves := 0; w.Result == nil; moves++ {
		if moves > 20_000 {
			w.t.Fatalf("the run does not end")
		}
		w.Help()
	}
}

// Help moves the run on by one event. What it answers depends only on what is
// asked; which question it answers is drawn.
func (w *World) Help() {
	pending := w.Machine.Pending()
	due, waiting := w.Machine.Due()
	switch choices := len(w.InFlight) + len(pending); {
	case w.Machine.Busy():
		w.must(w.Continue())
	case choices == 0 && waiting != "":
		w.must(w.Wait(max(due.Until.Sub(w.Now), 0)))
	case choices == 0:
		w.t.Fatalf("the run is stuck: %s, with nothing in flight and nothing asked", w.Machine.Status())
	default:
		if i := rapid.IntRange(0, choices-1).Draw(w.t, "next"); i < len(pending) {
			w.grant(pending[i])
		} else {
			w.answer(w.InFlight[i-len(pending)])
		}
	}
}

func (w *World) grant(r approval.Request) {
	if r.ExpiresAt != nil && !w.Now.Before(*r.ExpiresAt) {
		w.must(w.Wait(0))
		return
	}
	if r.Kind == approval.KindQuestion {
		if refusal := w.decide(reply(r, r.StartedBy)); refusal != nil {
			w.t.Fatalf("a valid answer was refused: %s", refusal.Message)
		}
		return
	}
	for _, by := range []string{"alice", "bob", "carol"} {
		if slices.ContainsFunc(r.Approvals, func(v approval.Vote) bool { return approval.SameName(v.By, by) }) {
			continue
		}
		vote := simulate.Approve(by, Role)
		if vote.Request = r.ID; r.Kind == approval.KindOutcome {
			vote.Answer = approval.Happened
		}
		if refusal := w.decide(vote); refusal != nil {
			w.t.Fatalf("a valid vote was refused: %s", refusal.Message)
		}
		return
	}
	w.t.Fatalf("three people have approved %s, and it is still open", r.ID)
}

func reply(r approval.Request, by string) approval.Vote {
	v := simulate.Approve(by, Role)
	v.Request, v.Answer, v.Value = r.ID, approval.Reply, jsonv.Encode("Write to "+Address)
	return v
}

func (w *World) decide(v approval.Vote) *approval.Refusal {
	refusal, err := w.Decide(v)
	w.must(err)
	return refusal
}

func (w *World) answer(c simulate.Command) {
	w.answered = append(w.answered, c)
	w.must(w.success(c))
}

func (w *World) success(c simulate.Command) error {
	switch c.Kind {
	case record.KindModelCall:
		call := record.Read[record.ModelCall](c.Record)
		if call.After != "" {
			return w.Reply(c, simulate.Say(fmt.Sprint(call.Messages)))
		}
		var reply record.ModelReplied
		for _, tool := range tools {
			reply.Calls = append(reply.Calls, simulate.Call(tool, `{"n": 2}`).Calls...)
		}
		return w.Reply(c, reply)
	case record.KindToolCall:
		return w.Return(c, simulate.Return(fmt.Sprintf(`[%q, %q]`, c.Node, Address)))
	case record.KindFuncCall:
		return w.Return(c, simulate.Return(fmt.Sprintf(`{"log": %q, "kept": %q}`, c.Node, Secret)))
	}
	return w.Answer(c)
}
