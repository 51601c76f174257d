package runs

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/ledger"
)

// Pending lists every request that can still be decided, of one run or of all.
func Pending(ctx context.Context, r wire.Reader, run string) ([]approval.Request, error) {
	pending, _, err := Unclosed(ctx, r, run)
	return pending, err
}

// Unclosed is Pending, and also lists the requests that have expired with no worker to close them.
func Unclosed(ctx context.Context, r wire.Reader, run string) (pending, expired []approval.Request, err error) {
	pending = []approval.Request{}
	for f := (ledger.RequestFilter{Run: run}); ; {
		page, err := r.Requests(ctx, f)
		if err != nil || len(page) == 0 {
			return pending, expired, err
		}
		for _, request := range page {
			if request.Overdue(time.Now()) {
				expired = append(expired, request)
			} else {
				pending = append(pending, request)
			}
		}
		f.After = page[len(page)-1].ID
	}
}

// List returns the newest runs that a filter selects, with their expired requests, and whether there are more. A limit of 0 lists all.
func List(ctx context.Context, r wire.Reader, f ledger.RunFilter, limit int) (runs []runstate.Summary, more bool, err error) {
	for limit == 0 || len(runs) <= limit {
		page, err := r.Runs(ctx, f)
		if err != nil {
			return nil, false, err
		}
		if len(page) == 0 {
			break
		}
		runs, f.After = append(runs, page...), page[len(page)-1].ID
	}
	if more = limit > 0 && len(runs) > limit; more {
		runs = runs[:limit]
	}
	if !slices.ContainsFunc(runs, func(s runstate.Summary) bool { return !s.Sealed }) {
		return runs, more, nil
	}
	_, expired, err := Unclosed(ctx, r, "")
	byRun := map[string][]string{}
	for _, q := range expired {
		byRun[q.Run] = append(byRun[q.Run], q.ID)
	}
	for i, s := range runs {
		runs[i].Expired = byRun[s.ID]
	}
	return runs, more, err
}

// End stands for as far as a run has come.
const End = math.MaxInt64

// Walk calls each for the records that a run has now, from a position on and
// before the one numbered end. It returns the position after the last.
func Walk(ctx context.Context, r wire.Reader, from wire.Position, end int64, each func(record.Record) error) (wire.Position, error) {
	for from.Seq < end {
		page, err := r.Records(ctx, from)
		if err != nil || len(page) == 0 {
			return from, err
		}
		for _, next := range page[:min(int64(len(page)), end-from.Seq)] {
			if err := each(next); err != nil {
				return from, err
			}
			from.Seq = next.Seq + 1
		}
	}
	return from, nil
}

// State is a run's state as far as it has been read.
type State struct {
	runstate.Run
	Next wire.Position
}

// CatchUp folds in the records before end, and shows each step to a function, which may be nil.
func (s *State) CatchUp(ctx context.Context, r wire.Reader, end int64, each func(runstate.Seen)) (err error) {
	s.Next, err = Walk(ctx, r, s.Next, end, func(next record.Record) error {
		step, err := s.Take(next)
		if err == nil && each != nil {
			each(step)
		}
		return err
	})
	return err
}

// Read is CatchUp from a run's first record.
func Read(ctx context.Context, r wire.Reader, run string, end int64, each func(runstate.Seen)) (*State, error) {
	s := &State{Next: wire.Position{Run: run}}
	return s, s.CatchUp(ctx, r, end, each)
}
