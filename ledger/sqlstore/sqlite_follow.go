package sqlstore

import (
	"context"
	"encoding/json"
	"time"
)

// follow looks at the heads of all watched runs in one query, since SQLite tells nobody of another
// process's commit. It looks often while one of them moves or streams, and not at all while none is watched.
func (f *sqliteFile) follow(ctx context.Context, w *watchers) {
	var heads map[string]int64
	for moved := time.Now(); ; {
		var again <-chan time.Time
		if runs := w.runs(); len(runs) > 0 {
			now, streaming, err := f.heads(ctx, runs)
			if err != nil {
				w.wake(runs...) // to meet the error themselves
			}
			for run, next := range now {
				if before, seen := heads[run]; !seen || before != next {
					w.wake(run)
					moved = time.Now()
				}
			}
			longest := 100 * time.Millisecond
			if streaming {
				longest = 10 * time.Millisecond
			}
			heads, again = now, time.After(min(max(time.Since(moved)/8, 2*time.Millisecond), longest))
		}
		select {
		case <-ctx.Done():
			return
		case <-w.joined:
			moved = time.Now()
		case <-again:
		}
	}
}

// heads counts each run's records and pieces, and reports whether a model call has pieces out.
func (f *sqliteFile) heads(ctx context.Context, runs []string) (heads map[string]int64, streaming bool, err error) {
	list, err := json.Marshal(runs)
	if err != nil {
		return nil, false, err
	}
	heads, err = fetch(ctx, f, func(q querier) (map[string]int64, error) {
		heads := map[string]int64{}
		return heads, q.query(`SELECT r.id, (r.next_seq << 32) + coalesce(s.last_place, 0),
			s.run IS NOT NULL AND r.status = 'running' AND EXISTS (SELECT 1 FROM paraph_pieces WHERE run = r.id)
			FROM json_each($1) n CROSS JOIN paraph_runs r ON r.id = n.value LEFT JOIN paraph_streams s ON s.run = r.id`, []any{string(list)}, func(scan scanner) error {
			var run string
			var next int64
			var open bool
			err := scan(&run, &next, &open)
			heads[run], streaming = next, streaming || open
			return err
		})
	})
	return heads, streaming, err
}
