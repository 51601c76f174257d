package sqlstore

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/paraph-go/paraph/ledger"
)

const selectRuns = `SELECT id, graph, started_by, owner, status, started, updated,
	wrapped_key, input, next_seq, erased, log_index, forgotten, run_index FROM paraph_runs`

func scanRun(scan scanner) (r ledger.Run, err error) {
	var started, updated, erased int64
	var logIndex sql.NullInt64
	err = scan(&r.ID, &r.Graph, &r.StartedBy, &r.Owner, &r.Status, &started, &updated,
		&r.Key, &r.Input, &r.Next, &erased, &logIndex, &r.Forgotten, &r.Index)
	r.Started, r.Updated = time.UnixMilli(started).UTC(), time.UnixMilli(updated).UTC()
	r.Sealed, r.Erased, r.LogIndex = logIndex.Valid, erased != 0, logIndex.Int64
	return r, err
}

func runError(id string, err error) error { return fmt.Errorf("run %q: %w", id, err) }

func findRun(q querier, id, lock string) (ledger.Run, error) {
	runs, err := all(q, selectRuns+` WHERE id = $1`+lock, []any{id}, scanRun)
	if err != nil {
		return ledger.Run{}, err
	}
	if len(runs) == 0 {
		return ledger.Run{}, runError(id, ledger.ErrNotFound)
	}
	return runs[0], nil
}

func (s *store) Create(ctx context.Context, r ledger.Run) (ledger.Run, error) {
	if r.ID == "" {
		return ledger.Run{}, errors.New("a run needs an ID")
	}
	// SQLite would take what Postgres refuses, and a ledger should fit either.
	for _, text := range []string{r.ID, r.Graph, r.StartedBy} {
		if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
			return ledger.Run{}, runError(r.ID, errors.New("its ID, graph and starter must be UTF-8 text without NUL"))
		}
	}
	return change(ctx, s, r.ID, func(tx transaction) (ledger.Run, error) {
		tx.exec(`INSERT INTO paraph_runs (id, graph, started_by, owner, status, started, updated, wrapped_key, input)
			VALUES ($1, $2, $3, $4, $5, $6, $6, $7, $8) ON CONFLICT (id) DO NOTHING`,
			r.ID, r.Graph, r.StartedBy, r.Owner, r.Status, r.Started.UnixMilli(), r.Key, r.Input)
		return findRun(tx, r.ID, "")
	})
}

func (s *store) Run(ctx context.Context, id string) (ledger.Run, error) {
	return fetch(ctx, s.db, func(q querier) (ledger.Run, error) { return findRun(q, id, "") })
}

func (s *store) Runs(ctx context.Context, f ledger.RunFilter) ([]ledger.Run, error) {
	return fetch(ctx, s.db, func(q querier) ([]ledger.Run, error) {
		var sel selection
		if f.Status != "" {
			sel.where("status = " + sel.arg(f.Status))
		}
		if f.Open {
			sel.where("log_index IS NULL")
		}
		if f.Graph != "" {
			sel.where("graph = " + sel.arg(f.Graph))
		}
		if !f.Since.IsZero() {
			sel.where("started >= " + sel.arg(ceilMilli(f.Since)))
		}
		if !f.Until.IsZero() {
			sel.where("started < " + sel.arg(ceilMilli(f.Until)))
		}
		if f.Search != "" {
			sel.where(fmt.Sprintf("(%[1]s(lower(id), %[2]s) > 0 OR %[1]s(lower(graph), %[2]s) > 0 OR %[1]s(lower(started_by), %[2]s) > 0)",
				s.dialect.position, sel.arg(strings.Map(lowerASCII, f.Search))))
		}
		if f.After != "" {
			after, err := findRun(q, f.After, "")
			if err != nil {
				return nil, err
			}
			sel.where("(started, id) < (" + sel.arg(after.Started.UnixMilli()) + ", " + sel.arg(after.ID) + ")")
		}
		head := selectRuns
		if !f.Indexes {
			head = strings.Replace(head, "run_index", "NULL", 1)
		}
		query, args := sel.build(head, "started DESC, id DESC", f.Limit)
		return all(q, query, args, scanRun)
	})
}

func ceilMilli(t time.Time) int64 { return t.Add(time.Millisecond - 1).UnixMilli() }

// lowerASCII folds case as lower() does on these columns in both databases.
func lowerASCII(r rune) rune {
	if 'A' <= r && r <= 'Z' {
		return r + 'a' - 'A'
	}
	return r
}

func (s *store) Handover(ctx context.Context, run, from, to string) error {
	return s.db.write(ctx, synced, func(tx transaction) error {
		h, err := s.lockHead(tx, run)
		switch {
		case err != nil:
			return err
		case h.sealed:
			return runError(run, ledger.ErrSealed)
		case h.owner == to:
			return nil
		case h.owner != from:
			return runError(run, ledger.ErrNotOwner)
		}
		tx.exec(`UPDATE paraph_runs SET owner = $2 WHERE id = $1`, run, to)
		return nil
	})
}

func (s *store) Rewrap(ctx context.Context, run string, from, to []byte) error {
	return s.db.write(ctx, synced, func(tx transaction) error {
		r, err := findRun(tx, run, s.dialect.lockRow)
		if err == nil && !r.Erased && bytes.Equal(r.Key, from) {
			tx.exec(`UPDATE paraph_runs SET wrapped_key = $2 WHERE id = $1`, run, to)
		}
		return err
	})
}
