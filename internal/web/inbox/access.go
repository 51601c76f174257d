package inbox

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/inspect"
)

// A lens is how one visitor sees one run. Every page restores values through one.
type lens struct {
	*inspect.Restorer
	// Withheld is set if personal data and files stay masked.
	Withheld bool
}

func (s *Server) lensOf(ctx context.Context, run string, reads bool) lens {
	reveal := mask.Reveal{Literal: true}
	if reads {
		reveal = inspect.Person
	}
	return lens{s.ledger.Restorer(ctx, run, reveal), !reads}
}

// lens shows a run's personal data to whoever needs it now, or has answered for it. A role opens
// no request that has closed, or else each new approver would be handed all of the past.
func (s *Server) lens(ctx context.Context, v *visitor, run inspect.Summary) (lens, error) {
	reads := v.readsFor(run)
	if reads || !v.SignedIn {
		return s.lensOf(ctx, run.ID, reads), nil
	}
	// The requests first: one that closes in between has left its decision on the chain.
	open, err := inspect.Pending(ctx, s.ledger, run.ID)
	if reads = slices.ContainsFunc(open, v.couldDecide); !reads && err == nil {
		_, err = inspect.Walk(ctx, s.ledger, inspect.Position{Run: run.ID}, func(e inspect.Event) error {
			var vote approval.Vote
			reads = reads || e.Kind == record.KindDecision && json.Unmarshal(e.Data, &vote) == nil && v.member.Is(vote.By)
			return nil
		})
	}
	return s.lensOf(ctx, run.ID, reads && err == nil), err
}

// readsFor is the part of the rule that needs no records. Under a roster, the link says nothing of who holds it.
func (v *visitor) readsFor(run inspect.Summary) bool {
	if !v.SignedIn {
		return !v.MustSign
	}
	return v.member.ReadsAll || v.member.Is(run.StartedBy)
}

// couldDecide holds for someone who has approved too, since they may yet reject.
func (v *visitor) couldDecide(q approval.Request) bool {
	err := v.judge(q, yes(q))
	return v.SignedIn && (err == nil || errors.Is(err, approval.ErrAlreadyApproved))
}
