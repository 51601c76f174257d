package api

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/runs"
	"github.com/paraph-go/paraph/ledger"
)

// Paging selects one page of a list.
type Paging struct {
	Limit int    `query:"limit" default:"100" minimum:"1" maximum:"500" doc:"A page with fewer items than this is the last."`
	After string `query:"after" doc:"The ID of the last item of the page before."`
}

type listed[T any] struct {
	Body []T `nullable:"false"`
}

type runsQuery struct {
	Paging
	Graph  string `query:"graph"`
	Status string `query:"status"`
	Since  string `query:"since" doc:"Only runs that started from this day (UTC) or RFC 3339 time."`
	Until  string `query:"until" doc:"Only runs that started up to this day (UTC), or before this time."`
}

func (s *Server) list(ctx context.Context, in *runsQuery) (*listed[runstate.Summary], error) {
	t := tokenOf(ctx)
	selection, err := runs.ParseSelection(in.Since, in.Until, in.Graph, time.UTC)
	switch {
	case err != nil:
		return nil, invalid("%v", err)
	case in.Graph != "" && escape.CheckName(in.Graph) != nil:
		return nil, invalid("graph must be a graph's name")
	case in.Status != "" && !slices.Contains(record.Statuses, record.Status(in.Status)):
		return nil, invalid("status must be one of %v", record.Statuses)
	case in.After != "":
		if _, err := s.ledger.SeenBy(ctx, t, in.After); err != nil {
			return nil, err
		}
	}
	f := selection.Narrow(ledger.RunFilter{Status: in.Status, After: in.After})
	if !t.All {
		f.Search = t.Name
	}
	if f.Graph == "" && len(t.Graphs) == 1 {
		f.Graph = t.Graphs[0]
	}
	for out := (&listed[runstate.Summary]{[]runstate.Summary{}}); ; {
		page, err := s.ledger.Runs(ctx, f)
		if err != nil || len(page) == 0 {
			return out, err
		}
		for _, run := range page {
			if seen, err := s.ledger.Sees(ctx, t, run); err != nil {
				return nil, err
			} else if seen {
				out.Body = append(out.Body, run)
			}
			if f.After = run.ID; len(out.Body) == in.Limit {
				return out, nil
			}
		}
	}
}

type requestsQuery struct {
	Paging
	Run string `query:"run" doc:"Only this run's requests."`
}

func (s *Server) requests(ctx context.Context, in *requestsQuery) (*listed[approval.Request], error) {
	t := tokenOf(ctx)
	after, ok := approval.RunOf(in.After)
	if in.After != "" && !ok {
		return nil, invalid("after must be a request's ID")
	}
	for _, run := range []string{in.Run, after} {
		if _, err := s.ledger.SeenBy(ctx, t, run); run != "" && err != nil {
			return nil, err
		}
	}
	found := []approval.Request{}
	for f := (ledger.RequestFilter{Run: in.Run, After: in.After}); len(found) < in.Limit; {
		page, err := s.ledger.Requests(ctx, f)
		if err != nil {
			return nil, err
		}
		if len(page) == 0 {
			break
		}
		for _, q := range page {
			if f.After = q.ID; len(found) == in.Limit || q.Overdue(time.Now()) || !t.All && !approval.SameName(q.StartedBy, t.Name) {
				continue
			}
			if _, err := s.ledger.SeenBy(ctx, t, q.Run); err == nil {
				found = append(found, q)
			} else if !errors.Is(err, wire.ErrUnknownRun) {
				return nil, err
			}
		}
	}
	_, err := s.ledger.RestoreRequests(ctx, found, mask.Person)
	return &listed[approval.Request]{found}, err
}
