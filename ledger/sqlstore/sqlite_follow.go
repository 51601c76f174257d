package sqlstore

import (
	"context"
	"encoding/json"
	"time"
)

// follow looks at the heads of all watched runs in one query, since SQLite tells nobody of another
// process's commit. It looks often while one of them moves, and not at all while none is watched.
func (f *sqliteFile) follow(ctx context.Context, w *watchers) {
	var heads map[string]int64
	for moved := time.Now(); ; {
		var again <-chan time.Time
		if runs := w.runs(); len(runs) > 0 {
			now, err := f.heads(ctx, runs)
			if err != nil {
				w.wake(runs...) // to meet the error themselves
			}
			for run, next := range now {
				if before, seen := heads[run]; !seen || before != next {
					w.wake(run)
					moved = time.Now()
				}
			}
			heads, again = now, time.After(min(max(time.Since(moved)/8, 2*time.Millisecond), 100*time.Millisecond))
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

func (f *sqliteFile) heads(ctx context.Context, runs []string) (map[string]int64, error) {
	list, err := json.Marshal(runs)
	if err != nil {
		return nil, err
	}
	return fetch(ctx, f, func(q querier) (map[string]int64, error) {
		heads := map[string]int64{}
		return heads, q.query(`SELECT r.id, r.next_seq FROM json_each($1) n CROSS JOIN paraph_runs r ON r.id = n.value`, []any{string(list)}, func(scan scanner) error {
			var run string
			var next int64
			err := scan(&run, &next)
			heads[run] = next
			return err
		})
	})
}
