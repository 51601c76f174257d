package sqlstore

import (
	"context"
	"fmt"
	"time"

	"github.com/paraph-go/paraph/ledger"
)

// changeRequests opens and closes a batch's requests.
// A closed request keeps its row, without data, because a reader may be paging from it.
func changeRequests(tx transaction, b ledger.Batch) {
	for _, r := range b.Open {
		tx.exec(`INSERT INTO paraph_requests (id, run, opened, closed, data) VALUES ($1, $2, $3, 0, $4)
			ON CONFLICT (id) DO UPDATE SET opened = excluded.opened, closed = 0, data = excluded.data
			WHERE paraph_requests.run = excluded.run`,
			r.ID, b.Run, r.Opened.UnixMilli(), []byte(r.Data))
	}
	for _, id := range b.Closed {
		tx.exec(`UPDATE paraph_requests SET closed = 1, data = NULL WHERE id = $1 AND run = $2`, id, b.Run)
	}
}

func (s *store) Requests(ctx context.Context, f ledger.RequestFilter) ([]ledger.Request, error) {
	return fetch(ctx, s.db, func(q querier) ([]ledger.Request, error) {
		var sel selection
		sel.where("closed = 0")
		if f.Run != "" {
			sel.where("run = " + sel.arg(f.Run))
		}
		if f.After != "" {
			var opened int64
			found, err := one(q, `SELECT opened FROM paraph_requests WHERE id = $1`, []any{f.After}, &opened)
			if err != nil {
				return nil, err
			}
			if !found {
				return nil, fmt.Errorf("request %q: %w", f.After, ledger.ErrNotFound)
			}
			sel.where("(opened, id) > (" + sel.arg(opened) + ", " + sel.arg(f.After) + ")")
		}
		query, args := sel.build(`SELECT id, run, opened, data FROM paraph_requests`, "opened, id", f.Limit)
		return all(q, query, args, func(scan scanner) (r ledger.Request, err error) {
			var opened int64
			err = scan(&r.ID, &r.Run, &opened, (*[]byte)(&r.Data))
			r.Opened = time.UnixMilli(opened).UTC()
			return r, err
		})
	})
}
