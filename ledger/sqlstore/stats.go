package sqlstore

import (
	"context"
	"database/sql"
	"time"

	"github.com/paraph-go/paraph/ledger"
)

func (s *store) Stats(ctx context.Context) (ledger.Stats, error) {
	return fetch(ctx, s.db, func(q querier) (ledger.Stats, error) {
		stats := ledger.Stats{Runs: map[string]int64{}}
		err := q.query(`SELECT status, count(*) FROM paraph_runs GROUP BY status`, nil, func(scan scanner) error {
			var status string
			var n int64
			err := scan(&status, &n)
			stats.Runs[status] = n
			return err
		})
		if err != nil {
			return stats, err
		}
		var oldest sql.NullInt64
		_, err = one(q, `SELECT count(*), min(opened) FROM paraph_requests WHERE closed = 0`, nil, &stats.OpenRequests, &oldest)
		if oldest.Valid {
			stats.OldestRequest = time.UnixMilli(oldest.Int64).UTC()
		}
		return stats, err
	})
}
