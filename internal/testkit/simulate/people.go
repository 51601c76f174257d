package simulate

import (
	"cmp"
	"fmt"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// Approve is an approval by someone who holds these roles.
func Approve(by string, roles ...string) approval.Vote {
	return approval.Vote{Decision: approval.Decision{Answer: approval.Approve, By: by}, Roles: roles}
}

// Reject is a rejection.
func Reject(by, reason string) approval.Vote {
	return approval.Vote{Decision: approval.Decision{Answer: approval.Reject, By: by, Reason: reason}}
}

// nextVote takes the script's next vote on the oldest request that has one.
func (r *Run) nextVote() (approval.Vote, bool) {
	for _, request := range r.Machine.Pending() {
		key := "vote at " + request.Node
		if votes := r.script.Decisions[request.Node]; r.played[key] < len(votes) {
			vote := votes[r.played[key]]
			vote.Request = request.ID
			r.played[key]++
			return vote, true
		}
	}
	return approval.Vote{}, false
}

// Decide casts a vote, asserted unless it says otherwise. If the Machine does
// not take it, the refusal is recorded and returned.
func (r *Run) Decide(v approval.Vote) (*approval.Refusal, error) {
	why := r.take(v)
	if why == nil {
		return nil, nil
	}
	refusal := approval.Refuse(v.Request, v.By, r.Now, why)
	return &refusal, r.Apply(record.KindRefusal, refusal)
}

func (r *Run) take(v approval.Vote) error {
	e := record.Decided{Vote: v}
	e.Assurance = cmp.Or(v.Assurance, approval.Asserted)
	q, err := r.Machine.Request(v.Request)
	if err != nil {
		return r.Apply(record.KindDecision, e) // for the Machine to refuse
	}
	w := r.witness()
	if err := w.Details(ctx, q, r.Machine.Setting(q.ID), &e.Decision); err != nil {
		return err
	}
	// An edit that is not allowed is for the Machine to refuse too.
	if len(e.Args) > 0 && q.Kind.Terms().Args && !q.Func {
		if e.Args, err = w.Edit(ctx, approval.Editable{All: true}, q.Args, e.Args); err != nil {
			return err
		}
		call := r.Machine.Call(q.ID)
		call.Args = e.Args
		e.Edit = new(r.verdict(w, call))
	}
	return r.Apply(record.KindDecision, e)
}

// Wait lets time pass, and fires the timer of each step and request that falls due.
func (r *Run) Wait(d time.Duration) error {
	r.Now = r.Now.Add(d)
	for due, node := r.Machine.Due(); node != "" && !r.Now.Before(due.Until); due, node = r.Machine.Due() {
		if err := r.Apply(record.KindTimerFired, record.TimerFired{Step: due.Step}); err != nil {
			return err
		}
	}
	for _, request := range r.Machine.Pending() {
		// An earlier expiry may have withdrawn it.
		if _, closed := r.Machine.Request(request.ID); closed != nil || request.ExpiresAt == nil || r.Now.Before(*request.ExpiresAt) {
			continue
		}
		if err := r.Apply(record.KindTimerFired, record.TimerFired{Request: request.ID}); err != nil {
			return fmt.Errorf("expire %s: %w", request.ID, err)
		}
	}
	return nil
}
