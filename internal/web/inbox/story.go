package inbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/inspect"
)

const shownRefusals = 5

// story is all that a run's checked chain says of one request. It is masked.
type story struct {
	record.Opened
	run      inspect.Summary
	evidence *attest.Evidence
	lens     lens
	// Votes are the decisions taken, including any that no longer count.
	Votes []approval.Vote
	// Outcome is how the request closed, or empty while it is open.
	Outcome    string
	ReplacedBy string
}

// runOf finds the run of the request that the path names.
func (s *Server) runOf(r *http.Request) (inspect.Summary, error) {
	id, ok := approval.RunOf(r.PathValue("id"))
	if !ok {
		return inspect.Summary{}, errNoPage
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

func (s *Server) readStory(ctx context.Context, v *visitor, run inspect.Summary, id string) (*story, error) {
	if run.Records == 0 {
		return nil, errNoPage
	}
	toRun := func(status int, title, text string) error {
		return &notice{Status: status, Title: title, Text: text, Link: s.path("/runs/" + run.ID), Action: "See the run"}
	}
	e, err := s.ledger.Evidence(ctx, run.ID)
	switch {
	case damaged(err):
		return nil, toRun(http.StatusConflict, "This run's records do not verify", "What it asks cannot be trusted, so it cannot be decided here.")
	case err != nil:
		return nil, err
	case e.Erased:
		return nil, toRun(http.StatusGone, "This run was erased", "Its requests and their contents are gone for good.")
	}
	t := &story{run: run, evidence: e}
	if t.lens, err = s.lens(ctx, v, run); err != nil {
		return nil, err
	}
	for _, record := range e.Records {
		if err := t.take(id, record); err != nil {
			return nil, fmt.Errorf("record %d of run %s: %w", record.Seq, run.ID, err)
		}
	}
	switch {
	case t.ID == "":
		return nil, errNoPage
	case t.Outcome != "":
	case e.Sealed:
		t.Outcome = record.Withdrawn
	case t.Overdue(time.Now()):
		t.Outcome = record.Expired
	}
	return t, nil
}

func damaged(err error) bool {
	_, ok := errors.AsType[*attest.RecordError](err)
	return ok
}

func (t *story) take(id string, r attest.Record) (err error) {
	data := []byte(t.evidence.Content(r).Data)
	if r.Labels[record.LabelRequest] != id {
		if r.Kind == record.KindRequestOpened && t.Outcome == record.Replaced && t.ReplacedBy == "" {
			var next record.Opened
			if err = json.Unmarshal(data, &next); next.Replaces == id {
				t.ReplacedBy = next.ID
			}
		}
		return err
	}
	switch r.Kind {
	case record.KindRequestOpened:
		err = json.Unmarshal(data, &t.Opened)
		t.Votes = slices.Clone(t.Approvals)
	case record.KindDecision:
		var v approval.Vote
		err = json.Unmarshal(data, &v)
		t.Votes = append(t.Votes, v)
		if v.Answer != approval.Reject && len(v.Args) == 0 {
			t.Count(v)
		}
	case record.KindPolicyRead:
		var read record.PolicyRead
		err = json.Unmarshal(data, &read)
		t.Request = read.Apply(t.Request)
	case record.KindRefusal:
		var refusal approval.Refusal
		err = json.Unmarshal(data, &refusal)
		t.Refused = append(t.Refused[max(0, len(t.Refused)+1-shownRefusals):], refusal)
	case record.KindRequestClosed:
		var closed record.Closed
		err = json.Unmarshal(data, &closed)
		t.Outcome = closed.Outcome
	}
	return err
}

// void reports whether v is an approval that a change of rule or roster has undone.
func (t *story) void(v approval.Vote) bool {
	return v.Answer != approval.Reject && len(v.Args) == 0 &&
		!slices.ContainsFunc(t.Approvals, func(a approval.Vote) bool { return a.By == v.By && a.At.Equal(v.At) })
}

// edits is what the request lets an approver change. One that does not say has its tool's default.
func (t *story) edits() approval.Editable {
	if t.Editable == nil {
		return approval.Editable{All: t.FromModel}
	}
	return *t.Editable
}

// editable holds for a tool call that is still open, and has something to edit.
func (t *story) editable() bool {
	return t.Outcome == "" && t.Kind == approval.KindTool && !t.Func && t.edits().Any()
}
