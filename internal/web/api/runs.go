package api

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/runs"
)

const (
	maxWait    = 10 * time.Minute
	cancelWait = 30 * time.Second
)

// Waiting is the parameter of every route that answers with a run.
type Waiting struct {
	Wait  string `query:"wait" example:"30s" doc:"Wait up to this long, at most 10m, until the run ends or needs a person."`
	limit time.Duration
}

// Resolve refuses a bad wait before anything is done.
func (w *Waiting) Resolve(huma.Context) []error {
	var err error
	if w.limit, err = time.ParseDuration(w.Wait); err != nil {
		w.limit, err = time.ParseDuration(w.Wait + "s")
	}
	if w.Wait != "" && (err != nil || w.limit < 0 || w.limit > maxWait) {
		return []error{&huma.ErrorDetail{Location: "query.wait", Message: "give a time of at most 10m, such as 30s"}}
	}
	return nil
}

// OfRun names the run of a route.
type OfRun struct {
	ID string `path:"id" doc:"The run's ID."`
}

type shown struct {
	Status int
	Body   runstate.View
}

// view shows a run that the token may see, as `starter show --json` does.
func (s *Server) view(ctx context.Context, run string, w Waiting, status int) (*shown, error) {
	if w.limit > 0 {
		waiting, cancel := context.WithTimeout(ctx, w.limit)
		defer cancel()
		if _, err := s.Client.WaitIdle(waiting, run); err != nil && waiting.Err() == nil {
			return nil, err
		}
	}
	v, err := s.ledger.View(ctx, run)
	if err != nil {
		return nil, err
	}
	r := s.ledger.Restorer(ctx, run, mask.Person|mask.Files)
	v = r.View(v)
	return &shown{status, v}, r.Err()
}

type startBody struct {
	Graph string        `json:"graph" minLength:"1" maxLength:"200" doc:"The name of a graph that is served."`
	Input record.Values `json:"input,omitempty" doc:"A value for each channel that is given."`
	ID    string        `json:"id,omitempty" doc:"Makes the start safe to repeat: the same ID, graph and input join the same run. Default: a random one."`
}

func (s *Server) start(ctx context.Context, in *struct {
	Waiting
	Body startBody
},
) (*shown, error) {
	t := tokenOf(ctx)
	if err := s.mayStart(t, in.Body.Graph); err != nil {
		return nil, err
	}
	start := s.caller(t, in.Body.Graph)
	start.ID, start.Input = in.Body.ID, in.Body.Input
	size := 0
	for _, value := range start.Input {
		size += len(value)
	}
	out, err := s.begin(ctx, start.ID, in.Waiting, func() (string, bool, error) { return s.Client.Start(ctx, start) })
	if size > wire.MaxInput && errors.Is(err, wire.ErrBadStart) {
		err = problemf(http.StatusRequestEntityTooLarge, "too_large", "%s", mask.Scrub(err.Error()))
	}
	return out, err
}

func (s *Server) begin(ctx context.Context, id string, w Waiting, start func() (string, bool, error)) (*shown, error) {
	run, joined, err := s.ledger.StartFor(ctx, tokenOf(ctx), id, start)
	switch {
	case err != nil:
		return nil, err
	case joined:
		return s.view(ctx, run, w, http.StatusOK)
	}
	return s.view(ctx, run, w, http.StatusCreated)
}

func (s *Server) show(ctx context.Context, in *struct {
	OfRun
	Waiting
},
) (*shown, error) {
	if _, err := s.ledger.SeenBy(ctx, tokenOf(ctx), in.ID); err != nil {
		return nil, err
	}
	return s.view(ctx, in.ID, in.Waiting, http.StatusOK)
}

type retryBody struct {
	ID string `json:"id,omitempty" doc:"The new run's ID, which makes the retry safe to repeat."`
}

func (s *Server) retry(ctx context.Context, in *struct {
	OfRun
	Waiting
	Body *retryBody
},
) (*shown, error) {
	failed, err := s.ledger.SeenBy(ctx, tokenOf(ctx), in.ID)
	if err != nil {
		return nil, err
	}
	start := s.caller(tokenOf(ctx), failed.Graph)
	if in.Body != nil {
		start.ID = in.Body.ID
	}
	if err := wire.CheckRunID(start.ID); start.ID != "" && err != nil {
		return nil, err
	}
	out, err := s.begin(ctx, start.ID, in.Waiting, func() (string, bool, error) { return s.Client.Retry(ctx, in.ID, start) })
	if errors.Is(err, wire.ErrBadStart) {
		err = problemf(http.StatusConflict, "not_retriable", "%s", mask.Scrub(err.Error()))
	}
	return out, err
}

func (s *Server) cancel(ctx context.Context, in *OfRun) (*shown, error) {
	if _, err := s.ledger.SeenBy(ctx, tokenOf(ctx), in.ID); err != nil {
		return nil, err
	}
	if err := s.Client.Cancel(ctx, in.ID); err != nil && !errors.Is(err, runs.ErrEnded) {
		return nil, err
	}
	waiting, cancel := context.WithTimeout(ctx, cancelWait)
	defer cancel()
	go s.Client.SealIfLost(waiting, in.ID)
	switch v, err := s.Client.Wait(waiting, in.ID); {
	case err == nil && v.Status == record.Cancelled:
		return s.view(ctx, in.ID, Waiting{}, http.StatusOK)
	case err == nil:
		return nil, problemf(http.StatusConflict, "ended", "the run had already ended as %s", v.Status)
	case waiting.Err() == nil:
		return nil, err
	}
	return s.view(ctx, in.ID, Waiting{}, http.StatusAccepted)
}
