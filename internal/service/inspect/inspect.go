// Package inspect reads runs from a ledger: their state, their events, their
// evidence, and the values behind their placeholders. It needs no Temporal.
package inspect

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/ledger"
)

// ErrUnknownRun means that the ledger has no run with that ID.
var ErrUnknownRun = errors.New("no such run")

// Reader reads runs, masked: from a Ledger, or through a worker that has one.
type Reader interface {
	Run(ctx context.Context, id string) (Summary, error)
	View(ctx context.Context, id string) (View, error)
	Runs(ctx context.Context, f ledger.RunFilter) ([]Summary, error)
	// Requests and Events return one page, which is empty only at the end.
	Requests(ctx context.Context, f ledger.RequestFilter) ([]approval.Request, error)
	Events(ctx context.Context, from Position) ([]Event, error)
}

// Summary is a run as lists show it.
type Summary struct {
	ID        string    `json:"run"`
	Graph     string    `json:"graph"`
	Status    string    `json:"status"`
	StartedBy string    `json:"startedBy"`
	StartedAt time.Time `json:"startedAt"`
	UpdatedAt time.Time `json:"updatedAt"`
	Records   int64     `json:"records"`
	Sealed    bool      `json:"sealed"`
	Erased    bool      `json:"erased,omitempty"`
	// Expired lists the requests past their deadline that no worker has closed yet. Only a View, and the runs command, have it.
	Expired []string `json:"expired,omitempty"`
}

// Position is a place in a run's chain.
type Position struct {
	Run string `json:"run"`
	Seq int64  `json:"seq"`
}

// Event is a record with its contents, which an erased run no longer has.
type Event struct {
	Run     string          `json:"run"`
	Seq     int64           `json:"seq"`
	Time    time.Time       `json:"time"`
	Kind    string          `json:"kind"`
	Node    string          `json:"node,omitempty"`
	Request string          `json:"request,omitempty"`
	Data    json.RawMessage `json:"data,omitempty"`
}

// A page fits one Temporal payload, since workers pass pages on to clients.
const (
	pageItems = 500
	pageBytes = 512 << 10
)

// Ledger reads the runs of a home.
type Ledger struct{ Home *home.Home }

func (l Ledger) row(ctx context.Context, id string) (ledger.Run, error) {
	r, err := l.Home.Store.Run(ctx, id)
	if errors.Is(err, ledger.ErrNotFound) {
		err = fmt.Errorf("%w: %s", ErrUnknownRun, id)
	}
	return r, err
}

func summarise(r ledger.Run) Summary {
	return Summary{
		ID: r.ID, Graph: r.Graph, Status: r.Status, StartedBy: r.StartedBy,
		StartedAt: r.Started.UTC(), UpdatedAt: r.Updated.UTC(), Records: r.Next, Sealed: r.Sealed, Erased: r.Erased,
	}
}

// Run summarises one run.
func (l Ledger) Run(ctx context.Context, id string) (Summary, error) {
	r, err := l.row(ctx, id)
	return summarise(r), err
}

// Runs lists one page of runs, newest first.
func (l Ledger) Runs(ctx context.Context, f ledger.RunFilter) ([]Summary, error) {
	f.Limit = pageLimit(f.Limit)
	rows, err := l.Home.Store.Runs(ctx, f)
	runs := make([]Summary, len(rows))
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
	return requests, nil
}

// Events returns one page of a run's events. The seal comes without its list of
// commitments, which can be long and is in the capsule.
func (l Ledger) Events(ctx context.Context, from Position) ([]Event, error) {
	entries, err := l.Home.Store.Entries(ctx, from.Run, ledger.EntryFilter{From: from.Seq, Limit: pageItems})
	if err != nil {
		return nil, err
	}
	events, size := make([]Event, 0, len(entries)), 0
	for _, e := range entries {
		r, data := e.Record, contentOf(e)
		if size += len(data); size > pageBytes && len(events) > 0 {
			break
		}
		events = append(events, Event{
			Run: r.Run, Seq: r.Seq, Time: r.At(), Kind: r.Kind,
			Node: r.Labels[record.LabelNode], Request: r.Labels[record.LabelRequest], Data: data,
		})
	}
	return events, nil
}

// Overdue holds from a request's deadline on, even before a worker has closed it.
func Overdue(r approval.Request) bool { return r.Overdue(time.Now()) }

// Pending lists every request that can still be decided, of one run or of all.
func Pending(ctx context.Context, r Reader, run string) ([]approval.Request, error) {
	pending, _, err := Unclosed(ctx, r, run)
	return pending, err
}

// Unclosed is Pending, and also lists the requests that have expired with no worker to close them.
func Unclosed(ctx context.Context, r Reader, run string) (pending, expired []approval.Request, err error) {
	pending = []approval.Request{}
	for f := (ledger.RequestFilter{Run: run}); ; {
		page, err := r.Requests(ctx, f)
		if err != nil || len(page) == 0 {
			return pending, expired, err
		}
		for _, request := range page {
			if Overdue(request) {
				expired = append(expired, request)
			} else {
				pending = append(pending, request)
			}
		}
		f.After = page[len(page)-1].ID
	}
}

// Walk calls each for the events that a run has now, from a position on, and
// returns the position after the last.
func Walk(ctx context.Context, r Reader, from Position, each func(Event) error) (Position, error) {
	for {
		page, err := r.Events(ctx, from)
		if err != nil || len(page) == 0 {
			return from, err
		}
		for _, e := range page {
			if err := each(e); err != nil {
				return from, err
			}
			from.Seq = e.Seq + 1
		}
	}
}
