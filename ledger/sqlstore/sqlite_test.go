package sqlstore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/ledger"
)

func TestFilesArePrivateAndNamedAsAsked(t *testing.T) {
	name := "my ledger #1 %41 é&mode=ro'.db"
	if runtime.GOOS != "windows" {
		name += "?x=1"
	}
	t.Chdir(t.TempDir())
	start(t, open(t, filepath.Join("new dir", name)), "r")
	for _, suffix := range []string{"", "-wal", "-shm"} {
		info, err := os.Stat(filepath.Join("new dir", name+suffix))
		check(t, err)
		if runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("%s has mode %v", info.Name(), info.Mode())
		}
	}
}

func TestNotALedger(t *testing.T) {
	path, text := tempFile(t), []byte(strings.Repeat("name: refund\n", 100))
	check(t, os.WriteFile(path, text, 0o600))
	wantError(t, errOf(Open(t.Context(), path)), path+": file is not a database")
	if after, err := os.ReadFile(path); err != nil || !bytes.Equal(after, text) {
		t.Fatalf("the file changed (%v)", err)
	}
	wantError(t, errOf(Open(t.Context(), filepath.Dir(path))), "is a directory")
}

func TestFullDiskLosesNothing(t *testing.T) {
	s := open(t, tempFile(t))
	h := start(t, s, "r")
	check(t, s.Append(t.Context(), batch(h, "step", `1`)))
	execute(t, s, `PRAGMA max_page_count = 1`) // no more than it has

	large := batch(h, "step", `2`, strings.Repeat("3", 100_000))
	claim, err := s.Claim(t.Context(), large, 0)
	wantError(t, err, "disk is full")
	entries, err := s.Entries(t.Context(), "r", ledger.EntryFilter{})
	check(t, err)
	if claim.First || len(entries) != 1 {
		t.Fatalf("after a failed claim: First is %v, with %d entries", claim.First, len(entries))
	}

	execute(t, s, `PRAGMA max_page_count = 100000`)
	if claim, err = s.Claim(t.Context(), large, 0); err != nil || !claim.First {
		t.Fatalf("with room again: %+v, %v", claim, err)
	}
}

func TestReadOnlyFile(t *testing.T) {
	path := tempFile(t)
	s := open(t, path)
	h := start(t, s, "r")
	check(t, s.Close())
	if os.Geteuid() == 0 {
		// Modes do not bind root, but SQLite also treats an unknown write version as read-only.
		data, err := os.ReadFile(path)
		check(t, err)
		data[18] = 3
		check(t, os.WriteFile(path, data, 0o600))
	}
	check(t, os.Chmod(path, 0o400))

	s = open(t, path)
	wantError(t, errOf(s.Claim(t.Context(), batch(h, "step", `1`), 0)), "readonly")
	if r, err := s.Run(t.Context(), "r"); err != nil || r.Next != 0 {
		t.Fatalf("reading gives %+v, %v", r, err)
	}
}

// awaitQueued waits until n writes are queued behind the current one.
func awaitQueued(s *store, n int) {
	q := &s.db.(*sqliteFile).queue
	for queued := -1; queued != n; runtime.Gosched() {
		q.mu.Lock()
		queued = len(q.jobs)
		q.mu.Unlock()
	}
}

func TestFailureSparesTheRestOfItsGroup(t *testing.T) {
	s := open(t, tempFile(t))
	start(t, s, "r")
	batches := []ledger.Batch{
		batch(start(t, s, "before"), "step", `1`),
		batch(start(t, s, "too large"), "step", strings.Repeat("1", 100_000)),
		batch(start(t, s, "after"), "step", `1`),
	}
	execute(t, s, `PRAGMA max_page_count = 1`)
	release := holdLock(t, s)
	granted := make(chan string, len(batches))
	for i, b := range batches {
		go func() {
			claim, err := s.Claim(t.Context(), b, 0)
			granted <- fmt.Sprint(b.Run, " ", claim.First, " ", err == nil)
		}()
		awaitQueued(s, i+1)
	}
	release()
	want := map[string]bool{"before true true": true, "too large false false": true, "after true true": true}
	for range batches {
		if got := <-granted; !want[got] {
			t.Errorf("run, First, success: %s", got)
		}
	}
}

func TestWaitingWriteCanBeCancelled(t *testing.T) {
	path := tempFile(t)
	holder := open(t, path)
	b := batch(start(t, holder, "r"), "step", `1`)
	release := holdLock(t, holder)
	// The first waits in the queue, and the second for the file's lock.
	for _, s := range []*store{holder, open(t, path)} {
		ctx, cancel := context.WithCancel(t.Context())
		done := make(chan error)
		go func() { done <- s.Append(ctx, b) }()
		awaitQueued(s, 1)
		cancel()
		if err := <-done; !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v", err)
		}
	}
	release()
	start(t, holder, "later")
	if r, err := holder.Run(t.Context(), "r"); err != nil || r.Next != 0 {
		t.Fatalf("a cancelled write happened: %+v, %v", r, err)
	}
}

func TestSyncIsSkippedOnlyOnRequest(t *testing.T) {
	const normal, full = 1, 2
	s := open(t, tempFile(t))
	for _, d := range []durability{synced, unsynced, synced, unsynced, unsynced, synced} {
		var level int
		check(t, s.db.write(t.Context(), d, func(tx transaction) error {
			return errOf(one(tx, `SELECT * FROM pragma_synchronous`, nil, &level))
		}))
		if want := map[durability]int{synced: full, unsynced: normal}[d]; level != want {
			t.Fatalf("synced %v: synchronous is %d", d, level)
		}
	}
	q := queue{jobs: []*job{{d: unsynced}, {d: synced}}}
	if q.durability() != synced || len(q.takeFor(unsynced)) != 1 || q.jobs[0].d != synced {
		t.Fatal("a synced write could ride in an unsynced commit")
	}
}

func TestErasedBytesLeaveTheFiles(t *testing.T) {
	path, ctx := tempFile(t), t.Context()
	s := open(t, path)
	check(t, errOf(open(t, path).Stats(ctx))) // another reader keeps the log alive

	// Interleaved runs with contents of many sizes make rows move between pages.
	random := rand.New(rand.NewPCG(1, 2))
	heads := []*attest.Head{start(t, s, "kept"), start(t, s, "gone"), start(t, s, "also")}
	for call := range 150 {
		h := heads[call%len(heads)]
		text := func() string { return strings.Repeat("text of "+h.Run, 1+random.IntN(1<<random.IntN(11))) }
		b := batch(h, "step", text(), text())
		b.Open = []ledger.Request{{ID: fmt.Sprint(random.Int()), Data: []byte(text())}}
		check(t, errOf(s.Claim(ctx, b, call)))
		check(t, s.Settle(ctx, h.Run, call, []byte(text())))
		check(t, errOf(s.PutValues(ctx, h.Run, []ledger.Value{{Name: fmt.Sprint(random.Int()), Box: []byte(text())}})))
	}
	gone := heads[1]
	check(t, s.Append(ctx, batch(gone, attest.KindSeal, `{}`)))
	check(t, s.Erase(ctx, batch(gone, attest.KindErased, `{}`).Entries[0].Record))

	var disk []byte
	for _, suffix := range []string{"", "-wal"} {
		data, err := os.ReadFile(path + suffix)
		check(t, err)
		disk = append(disk, data...)
	}
	for text, want := range map[string]bool{"text of gone": false, "key of gone": false, "text of kept": true, "key of kept": true} {
		if got := bytes.Contains(disk, []byte(text)); got != want {
			t.Errorf("%q on disk: %v", text, got)
		}
	}
}
