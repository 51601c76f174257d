package random

import (
	"fmt"
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/testkit/simulate"
)

// Trouble plays a drawn number of events: some that help, and among them failures,
// duplicates, deadlines, changes of policy and votes of any sort.
func (w *World) Trouble() {
	moves := slices.Concat(
		slices.Repeat([]func(){w.Help, w.Help, w.vote}, 5),
		[]func(){w.fail, w.fail, w.fail, w.repeat, w.delay, w.readPolicy},
	)
	for range 20 * rapid.IntRange(1, 5).Draw(w.t, "trouble") {
		if w.Result != nil {
			return
		}
		moves[rapid.IntRange(0, 1<<20).Draw(w.t, "move")%len(moves)]()
	}
	if w.Result == nil && pick(w.t, "cancel", false, false, true) {
		w.must(w.Cancel())
	}
}

// vote casts a vote that may well be refused, on an open request or a closed one.
func (w *World) vote() {
	var requests []approval.Request
	if requests = w.Machine.Pending(); len(requests) == 0 || pick(w.t, "stale", false, false, false, true) {
		for _, r := range w.Records {
			if r.Kind == record.KindRequestOpened {
				requests = append(requests, record.Read[approval.Request](r))
			}
		}
	}
	if len(requests) == 0 {
		return
	}
	r := pick(w.t, "request", requests...)
	v := simulate.Approve(pick(w.t, "by", "alice", " Alice", "bob", "sam", r.RequestedBy), pick(w.t, "role", Role, Role, "sales"))
	v.Request = r.ID
	switch pick(w.t, "answer", "yes", "yes", "no", "edit", "misfit", "reply") {
	case "yes":
		if r.Kind == approval.KindOutcome {
			v.Answer = approval.NotHappened
		}
	case "no":
		v.Answer, v.Reason = approval.Reject, "Ask "+Address
	case "edit":
		v.Args = fmt.Appendf(nil, `{"n": %d}`, pick(w.t, "n", 3, 1))
	case "reply":
		v = reply(r, v.By)
	case "misfit":
		v.Answer = approval.Happened
	}
	w.decide(v)
}

func (w *World) fail() {
	if len(w.InFlight) == 0 {
		return
	}
	c := pick(w.t, "command", w.InFlight...)
	failure := record.Answer{Call: c.Call, Failure: &record.Failure{Message: "down", Code: pick(w.t, "code", "", "", "", record.CodeRedactionFailed)}}
	switch c.Kind {
	case record.KindModelCall:
		w.must(w.Reply(c, pick(w.t, "reply", record.ModelReplied{Answer: failure}, simulate.Call("gated", `{"n": 2}`), simulate.Call("nothing", `{}`))))
	case record.KindToolCheck:
		// A worker whose policy has been loosened finds nothing to ask.
		w.must(w.Apply(record.KindToolChecked, record.ToolChecked{Answer: pick(w.t, "check", record.Answer{Call: c.Call}, failure), Verdict: record.Verdict{When: true}}))
	case record.KindEvaluate:
		w.must(w.Apply(record.KindEvaluated, failure))
	default:
		w.must(w.Return(c, pick(w.t, "result", record.Returned{Unknown: "It timed out."}, record.Returned{Answer: failure}, record.Returned{Withheld: &record.Verdict{}})))
	}
}

func (w *World) repeat() {
	if len(w.answered) == 0 {
		return
	}
	if c := pick(w.t, "command", w.answered...); w.success(c) == nil {
		w.t.Fatalf("the Machine took a second answer to call %d", c.Call)
	}
}

// delay lets time pass. Then the timers fire, or approvals arrive ahead of them.
func (w *World) delay() {
	w.Now = w.Now.Add(pick(w.t, "delay", Expires, time.Minute))
	if pick(w.t, "timers", false, true) {
		w.must(w.Wait(0))
		return
	}
	for _, r := range w.Machine.Pending() {
		for _, by := range []string{"alice", "bob"} {
			v := simulate.Approve(by, Role)
			v.Request = r.ID
			w.decide(v)
		}
	}
}

// readPolicy changes the rule of an open request, and may remove those who have approved it.
func (w *World) readPolicy() {
	pending := w.Machine.Pending()
	if len(pending) == 0 {
		return
	}
	r := pick(w.t, "request", pending...)
	read := record.PolicyRead{Request: r.ID, Rule: pick(w.t, "rule", approval.Rule{}, approval.Rule{Quorum: 3}, approval.Rule{Role: Role}, approval.Rule{Expires: time.Minute})}
	for _, v := range r.Approvals {
		if pick(w.t, "stands", false, true) {
			read.Standing = append(read.Standing, record.Standing{By: v.By, Roles: v.Roles})
		}
	}
	w.must(w.Apply(record.KindPolicyRead, read))
}
