package sqlstore

import (
	"context"
	"runtime"
	"testing"
	"time"

	"github.com/paraph-go/paraph/ledger"
)

// awaitRecords reads a run only when it is told to, as a waiter does.
func awaitRecords(t *testing.T, s *store, changed <-chan struct{}, run string, n int64) {
	t.Helper()
	for {
		select {
		case <-changed:
		case <-time.After(time.Minute):
			t.Fatalf("nothing told of %d records", n)
		}
		if row, err := s.Run(t.Context(), run); err == nil && row.Next == n {
			return
		}
	}
}

// Two stores on one location share nothing but the database, as two processes do.
func testChanges(t *testing.T, location string) {
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	s := open(t, location)
	for run, writer := range map[string]*store{"here": s, "elsewhere": open(t, location)} {
		changed, second := ledger.Notifier(s).Changes(ctx, run), s.Changes(ctx, run)
		h := start(t, writer, run)
		awaitRecords(t, s, changed, run, 0)
		check(t, writer.Append(ctx, batch(h, "note", `1`)))
		awaitRecords(t, s, changed, run, 1)
		check(t, errOf(writer.Claim(ctx, batch(h, "call", `2`), 0)))
		awaitRecords(t, s, changed, run, 2)
		awaitRecords(t, s, second, run, 2)
	}
	for leave(); len(s.watchers.runs()) > 0; {
		runtime.Gosched()
	}
}

func testLostListener(t *testing.T, location string) {
	s, writer := open(t, location), open(t, location)
	h := start(t, writer, "r")
	changed := s.Changes(t.Context(), "r")
	<-changed // it listens

	// The record and its notice come while nobody listens.
	cut, err := fetch(t.Context(), writer.db, func(q querier) (bool, error) {
		return one(q, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%'`, nil, new(bool))
	})
	if !cut {
		t.Fatalf("found no listener to cut off: %v", err)
	}
	<-changed // it has noticed
	check(t, writer.Append(t.Context(), batch(h, "note", `1`)))
	awaitRecords(t, s, changed, "r", 1)
	check(t, writer.Append(t.Context(), batch(h, "note", `2`)))
	awaitRecords(t, s, changed, "r", 2)
}

func TestClosingWakesAWatcher(t *testing.T) {
	s := open(t, tempFile(t))
	changed := s.Changes(t.Context(), "r")
	check(t, s.Close())
	if len(changed) == 0 {
		t.Error("the watcher would wait for ever")
	}
}
