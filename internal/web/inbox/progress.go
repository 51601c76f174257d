package inbox

import (
	"context"
	"slices"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// progress is what has come of a request: of the visitor's own decision, of the call, and of the run.
type progress struct {
	// Tone is good, open or bad.
	Tone, Title string
	Call, Why   string
	Run         record.Status
	Error       string
	// Waiting holds the requests that the run has opened since.
	Waiting []waitingRow
	// Follows is the question with which the visitor's conversation goes on.
	Follows string
}

const shownSince = 3

// progress is nil while there is nothing to tell.
func (s *Server) progress(ctx context.Context, v *visitor, t *story) (_ *progress, err error) {
	p := &progress{Tone: "good", Title: narrate.Closing(t.Outcome) + "."}
	mine := slices.ContainsFunc(t.Votes, func(vote approval.Vote) bool { return approval.SameName(vote.By, v.Name) && t.Counts(vote) })
	switch {
	case t.Outcome == "" && !mine:
		return nil, nil
	case t.Outcome == "":
		p.Tone, p.Title = "open", "Your decision counted. It still needs "+narrate.Lacking(t.Opened.Request)+"."
		return p, nil
	case mine && t.Outcome == record.Answered:
		p.Title = "Your answer was taken."
	case mine:
		p.Title = "Your decision counted. " + p.Title
	}
	if t.Outcome != record.Approved && t.Outcome != record.Settled && t.Outcome != record.Answered {
		p.Tone = "open"
	}
	if u := t.account.UseOf(&t.Request); u != nil && t.Outcome != record.Replaced {
		p.Call, p.Why = narrate.Became(*u), t.lens.Text(u.Why)
		if u.Status == record.Failed || u.Status == runstate.Unknown || u.Status == record.Denied {
			p.Tone = "bad"
		}
	}
	if p.Run = t.run.Status; t.account.Seal != nil && p.Run == record.Failed {
		p.Tone, p.Error = "bad", t.lens.Text(t.account.Seal.Error)
	}
	open, _ := t.account.Unclosed(time.Now())
	open = slices.DeleteFunc(open, func(q approval.Request) bool { return q.Call < t.Call || q.ID == t.ReplacedBy })
	if i := slices.IndexFunc(open, func(q approval.Request) bool { return q.Kind == t.Kind && q.Role == t.Role }); i >= 0 && mine && t.Outcome == record.Answered {
		p.Follows = open[i].ID
	}
	p.Waiting, err = s.waitingRows(ctx, v, open[:min(len(open), shownSince)])
	return p, err
}
