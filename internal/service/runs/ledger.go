package runs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/core/machine"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/ledger"
)

// A page fits one Temporal payload, since workers pass pages on to clients.
const (
	pageItems = 500
	pageBytes = 512 << 10
)

// Ledger reads the runs of a home.
type Ledger struct {
	Home *home.Home
	// Roster returns today's. The default reads the one that the home's settings name, or that it remembers.
	Roster func() (*approval.Roster, error)
}

func (l Ledger) row(ctx context.Context, id string) (ledger.Run, error) {
	r, err := l.Home.Store.Run(ctx, id)
	if errors.Is(err, ledger.ErrNotFound) {
		err = fmt.Errorf("%w: %s", wire.ErrUnknownRun, id)
	}
	return r, err
}

func summarise(r ledger.Run) runstate.Summary {
	_, execution, _ := strings.Cut(r.Owner, "/")
	return runstate.Summary{
		Execution: execution,
		ID:        r.ID, Graph: r.Graph, Status: record.Status(r.Status), StartedBy: r.StartedBy,
		StartedAt: r.Started.UTC(), UpdatedAt: r.Updated.UTC(), Records: r.Next, Sealed: r.Sealed, Erased: r.Erased, Forgotten: len(r.Forgotten) > 0,
	}
}

// Run summarises one run.
func (l Ledger) Run(ctx context.Context, id string) (runstate.Summary, error) {
	r, err := l.row(ctx, id)
	return summarise(r), err
}

// Runs lists one page of runs, newest first.
func (l Ledger) Runs(ctx context.Context, f ledger.RunFilter) ([]runstate.Summary, error) {
	f.Limit = pageLimit(f.Limit)
	rows, err := l.rows(ctx, f)
	runs := make([]runstate.Summary, len(rows))
	for i, r := range rows {
		runs[i] = summarise(r)
	}
	return runs, err
}

func pageLimit(limit int) int {
	if limit <= 0 {
		return pageItems
	}
	return min(limit, pageItems)
}

// Requests lists one page of open requests, oldest first.
func (l Ledger) Requests(ctx context.Context, f ledger.RequestFilter) ([]approval.Request, error) {
	f.Limit = pageLimit(f.Limit)
	rows, err := l.Home.Store.Requests(ctx, f)
	if err != nil {
		return nil, err
	}
	requests, size := make([]approval.Request, 0, len(rows)), 0
	for _, row := range rows {
		if size += len(row.Data); size > pageBytes && len(requests) > 0 {
			break
		}
		var r approval.Request
		if err := json.Unmarshal(row.Data, &r); err != nil {
			return nil, fmt.Errorf("request %s in the ledger: %w", row.ID, err)
		}
		requests = append(requests, r)
	}
	return requests, l.Standing(ctx, requests)
}

// Records returns one page of a run's records. The seal comes without its list of
// commitments, which can be long and is in the capsule.
func (l Ledger) Records(ctx context.Context, from wire.Position) (page []record.Record, err error) {
	entries, err := l.Home.Store.Entries(ctx, from.Run, ledger.EntryFilter{From: from.Seq, Limit: pageItems})
	size := 0
	for _, e := range entries {
		r := record.Of(e.Record, e.Content)
		if seal := (record.Sealed{Code: r.Labels[record.LabelCode]}); r.Kind == record.KindSeal && json.Unmarshal(r.Data, &seal) == nil {
			r.Data = jsonv.Encode(seal)
		}
		if size += len(r.Data); size > pageBytes && len(page) > 0 {
			break
		}
		page = append(page, r)
	}
	return page, err
}

// View reads a run's state from its records.
func (l Ledger) View(ctx context.Context, id string) (runstate.View, error) {
	s, err := l.Run(ctx, id)
	if err != nil {
		return runstate.View{}, err
	}
	// Records past the summary's count came later, and would not go with its status.
	state, err := Read(ctx, l, id, s.Records, nil)
	if err != nil {
		return runstate.View{}, err
	}
	v := state.View(s, time.Now())
	if v.RetriedBy, err = l.RetriedBy(ctx, s); err != nil {
		return v, err
	}
	if err := l.Standing(ctx, v.Pending); err != nil || state.Result != nil || state.Graph == nil {
		return v, err
	}
	var m machine.Machine
	_, err = Walk(ctx, l, wire.Position{Run: id}, s.Records, func(r record.Record) (err error) {
		if r.Kind.IsEvent() {
			_, err = m.Apply(r.Time, r)
		}
		return err
	})
	maps.Copy(v.Channels, m.Channels())
	return v, err
}

// HadInput reports whether a run's input had this digest. The answer is as sensitive as the input.
func (l Ledger) HadInput(ctx context.Context, run, digest string) (bool, error) {
	row, err := l.row(ctx, run)
	if err != nil || row.Erased {
		return false, err
	}
	v, err := l.vault(row)
	return err == nil && v.Fingerprint(digest) == row.Input, err
}
