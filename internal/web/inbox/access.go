package inbox

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/service/runs"
)

// A lens is how one visitor sees one run. Every page restores values through one.
type lens struct {
	*runs.Restorer
	to mask.Destination
	// Withheld is set if personal data and files stay masked.
	Withheld bool
}

func (s *Server) lensOf(ctx context.Context, run string, reads bool) lens {
	to := mask.Stranger
	if reads {
		to = mask.Person
	}
	return lens{s.ledger.Restorer(ctx, run, to), to, !reads}
}

// lens shows a run's personal data to whoever needs it now, or has answered for it. A role opens
// no request that has closed, or else each new approver would be handed all of the past.
func (s *Server) lens(ctx context.Context, v *visitor, run runstate.Summary, state *runstate.Run) lens {
	open, _ := state.Unclosed(time.Now())
	decided := slices.ContainsFunc(state.Requests, func(q *runstate.Request) bool {
		return slices.ContainsFunc(q.Votes, func(vote approval.Vote) bool { return v.member.Is(vote.By) })
	})
	return s.lensOf(ctx, run.ID, v.readsFor(run) || v.SignedIn && (decided || slices.ContainsFunc(open, v.couldDecide)))
}

// readsFor is the part of the rule that needs no records. Under a roster, the link says nothing of who holds it.
func (v *visitor) readsFor(run runstate.Summary) bool {
	if !v.SignedIn {
		return !v.MustSign
	}
	return v.member.ReadsAll || v.member.Is(run.StartedBy)
}

// couldDecide holds for someone who has approved too, since they may yet reject.
func (v *visitor) couldDecide(q approval.Request) bool {
	err := v.judge(q)
	return v.SignedIn && (err == nil || errors.Is(err, approval.ErrAlreadyApproved))
}
