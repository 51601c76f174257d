package inbox

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/service/runs"
)

// lineage is how a run is linked to others by a retry, or can be.
type lineage struct {
	Retries, RetriedBy string
	Open               bool
}

func (s *Server) lineage(ctx context.Context, run runstate.Summary, state *runstate.Run) (_ lineage, err error) {
	v := state.View(run, time.Now())
	v.RetriedBy, err = s.ledger.RetriedBy(ctx, run)
	return lineage{v.Retries, v.RetriedBy, v.Retriable()}, err
}

// retry goes on from a failed run, in the visitor's name.
func (s *Server) retry(w http.ResponseWriter, r *http.Request, v *visitor) error {
	f, err := readForm(w, r, v)
	if err != nil {
		return err
	}
	run, err := s.pathRun(r)
	if err != nil {
		return err
	}
	state, err := runs.Read(r.Context(), s.ledger, run.ID, runs.End, nil)
	if err != nil {
		return err
	}
	refused := &notice{Status: http.StatusForbidden, Title: "Nothing was started", Link: s.path("/runs/" + run.ID), Action: "See the run"}
	// Whoever starts a run reads its personal data, so a retry must open none.
	if s.lens(r.Context(), v, run, &state.Run).Withheld {
		refused.Text = "A run is retried here by someone who may read it. With a key on the roster, use: starter retry " + run.ID
		return refused
	}
	signer, err := s.signer(v)
	if err != nil {
		return err
	}
	if f.By == "" {
		refused.Status, refused.Text = http.StatusUnprocessableEntity, "Give your name."
		return refused
	}
	ctx, cancel := context.WithTimeout(r.Context(), decideWait)
	defer cancel()
	next, _, err := s.options.Client.Retry(ctx, run.ID, runs.Start{As: f.By, Key: signer.Key, Issuer: signer.Issuer})
	if errors.Is(err, wire.ErrBadStart) || runs.Absent(err) {
		refused.Status, refused.Text = http.StatusConflict, sentence(err.Error())
		return refused
	} else if err == nil {
		s.redirect(w, r, "/runs/"+next)
	}
	return err
}
