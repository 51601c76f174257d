package sqlstore

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/testkit/testpg"
	"github.com/paraph-go/paraph/ledger"
	"github.com/paraph-go/paraph/ledger/ledgertest"
)

var epoch = time.Date(2025, 1, 2, 3, 4, 5, 0, time.UTC)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one with %q", err, text)
	}
}

func errOf[T any](_ T, err error) error { return err }

func tempFile(t testing.TB) string { return filepath.Join(t.TempDir(), "ledger.db") }

func open(t testing.TB, location string) *store {
	t.Helper()
	s, err := Open(t.Context(), location)
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s.(*store)
}

func start(t testing.TB, s ledger.Store, id string) *attest.Head {
	t.Helper()
	check(t, errOf(s.Create(t.Context(), ledger.Run{ID: id, Graph: "refund", Status: "running", Started: epoch, Key: []byte("key of " + id)})))
	return &attest.Head{Run: id}
}

// batch makes one record of that kind for each content.
func batch(h *attest.Head, kind string, contents ...string) ledger.Batch {
	b := ledger.Batch{Run: h.Run}
	for _, data := range contents {
		c := attest.Content{Salt: fmt.Sprintf("%032x", h.Next), Data: data}
		b.Entries = append(b.Entries, ledger.Entry{Record: h.Append(epoch, kind, map[string]string{"status": "completed"}, c), Content: c})
	}
	return b
}

func execute(t testing.TB, s *store, script string) {
	t.Helper()
	check(t, s.db.write(t.Context(), synced, func(tx transaction) error {
		tx.script(script)
		return nil
	}))
}

func TestSQLite(t *testing.T) { testDatabase(t, tempFile) }

func TestPostgres(t *testing.T) {
	server := testpg.Start(t)
	testDatabase(t, server.URL)
	t.Run("WrongPassword", func(t *testing.T) { testWrongPassword(t, server) })
	t.Run("LostListener", func(t *testing.T) { testLostListener(t, server.URL(t)) })
	t.Run("Crash", func(t *testing.T) { testServerCrash(t, server) })
}

func testDatabase(t *testing.T, empty func(testing.TB) string) {
	ledgertest.Run(t, func(t *testing.T) ledger.Store { return open(t, empty(t)) })
	t.Run("RacingFirstOpens", func(t *testing.T) { testRacingOpens(t, empty(t), empty(t)) })
	t.Run("KilledProcesses", func(t *testing.T) { testKilledProcesses(t, empty(t)) })
	t.Run("Changes", func(t *testing.T) { testChanges(t, empty(t)) })
	t.Run("Migration", func(t *testing.T) { testMigration(t, empty(t)) })
	t.Run("NotText", func(t *testing.T) { testNotText(t, open(t, empty(t))) })
	t.Run("ReadersDoNotWait", func(t *testing.T) { testReadersDoNotWait(t, empty(t)) })
}

func testRacingOpens(t *testing.T, location, another string) {
	origins, errs := make([]string, 8), make([]error, 8)
	var wg sync.WaitGroup
	for i := range origins {
		wg.Go(func() {
			s, err := Open(t.Context(), location)
			if err == nil {
				origins[i], err = s.Setting(t.Context(), ledger.SettingOrigin)
				err = errors.Join(err, s.Close())
			}
			errs[i] = err
		})
	}
	wg.Wait()
	check(t, errors.Join(errs...))
	other, err := open(t, another).Setting(t.Context(), ledger.SettingOrigin)
	check(t, err)
	if origins = slices.Compact(origins); len(origins) != 1 || origins[0] == other {
		t.Fatalf("one ledger has the origins %q, and another %q", origins, other)
	}
}

func testMigration(t *testing.T, location string) {
	s := open(t, location)
	start(t, s, "r")
	const addColumn = `ALTER TABLE paraph_runs ADD COLUMN note TEXT`

	wantError(t, s.migrate(t.Context(), slices.Concat(migrations, []string{addColumn, `DROP TABLE absent`})), "absent")
	open(t, location)

	// The column can be added only if the failure left none behind, and only once.
	for range 2 {
		check(t, s.migrate(t.Context(), slices.Concat(migrations, []string{addColumn})))
	}
	check(t, errOf(s.Run(t.Context(), "r")))
	wantError(t, errOf(Open(t.Context(), location)), "upgrade Paraph")
}

func testNotText(t *testing.T, s *store) {
	start(t, s, "a")
	for _, id := range []string{"a\x00b", "a\xff"} {
		wantError(t, errOf(s.Create(t.Context(), ledger.Run{ID: id})), "UTF-8")
		if _, err := s.Run(t.Context(), id); !errors.Is(err, ledger.ErrNotFound) {
			t.Errorf("Run(%q): %v", id, err)
		}
	}
	wantError(t, errOf(s.Create(t.Context(), ledger.Run{})), "needs an ID")
}

// holdLock keeps a transaction that has changed run "r" open, until release is called.
func holdLock(t *testing.T, s *store) (release func()) {
	locked, unlock, done := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	go func() {
		done <- s.db.write(t.Context(), synced, func(tx transaction) error {
			_, err := one(tx, `UPDATE paraph_runs SET status = 'changed' WHERE id = 'r' RETURNING 1`, nil, new(int))
			close(locked)
			select {
			case <-unlock:
			case <-t.Context().Done():
			}
			return err
		})
	}()
	<-locked
	return func() {
		close(unlock)
		check(t, <-done)
	}
}

func testReadersDoNotWait(t *testing.T, location string) {
	writer := open(t, location)
	start(t, writer, "r")
	defer holdLock(t, writer)()
	for _, s := range []*store{writer, open(t, location)} {
		r, err := s.Run(t.Context(), "r")
		check(t, err)
		if r.Status != "running" {
			t.Fatalf("a reader sees the uncommitted status %q", r.Status)
		}
	}
}
