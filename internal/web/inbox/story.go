package inbox

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/runs"
)

// story is all that a run's checked chain says of one request. It is masked.
type story struct {
	runstate.Request
	run     runstate.Summary
	account *narrate.Account
	lens    lens
}

// runOf finds the run of the request that the path names.
func (s *Server) runOf(r *http.Request) (runstate.Summary, error) {
	id, ok := approval.RunOf(r.PathValue("id"))
	if !ok {
		return runstate.Summary{}, errNoPage
	}
	return s.ledger.Run(r.Context(), id)
}

func (s *Server) story(r *http.Request, v *visitor) (*story, error) {
	run, err := s.runOf(r)
	if err != nil {
		return nil, err
	}
	return s.readStory(r.Context(), v, run, r.PathValue("id"))
}

func (s *Server) readAccount(ctx context.Context, run runstate.Summary) (*narrate.Account, error) {
	if run.Records == 0 {
		return nil, errNoPage
	}
	toRun := func(status int, title, text string) error {
		return &notice{Status: status, Title: title, Text: text, Link: s.path("/runs/" + run.ID), Action: "See the run"}
	}
	e, err := s.ledger.Evidence(ctx, run.ID)
	switch {
	case runs.Damaged(err):
		return nil, toRun(http.StatusConflict, "This run's records do not verify", "What it asks cannot be trusted, so it cannot be decided here.")
	case err != nil:
		return nil, err
	case e.Erased:
		return nil, toRun(http.StatusGone, "This run was erased", "Its requests and their contents are gone for good.")
	}
	account, err := narrate.AccountOf(e)
	if err != nil {
		return nil, fmt.Errorf("run %s: %w", run.ID, err)
	}
	return account, nil
}

func (s *Server) readStory(ctx context.Context, v *visitor, run runstate.Summary, id string) (*story, error) {
	account, err := s.readAccount(ctx, run)
	if err != nil {
		return nil, err
	}
	q := account.Request(id)
	if q == nil {
		return nil, errNoPage
	}
	t := &story{*q, run, account, s.lens(ctx, v, run, &account.Run)}
	if t.Outcome = t.Status(time.Now()); t.Outcome == "" {
		today := []approval.Request{t.Opened.Request}
		err = s.ledger.Standing(ctx, today)
		t.Approvals = today[0].Approvals
	}
	return t, err
}

// editable holds for a tool call that is still open, and has something to edit.
func (t *story) editable() bool { return t.Outcome == "" && t.Edits().Any() }

// Retries is the failed run that the request's goes on from, or "".
func (t *story) Retries() string { return cmp.Or(t.account.Started.Retries, new(record.Parent)).Run }

// Counts reports whether a vote on the request stands.
func (t *story) Counts(v approval.Vote) bool { return t.account.Counted(&t.Request, v) }
