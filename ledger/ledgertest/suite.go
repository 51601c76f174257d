package ledgertest

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/ledger"
)

const owner = "execution-1"

// at is a time that many seconds into a check.
func at(seconds int64) time.Time {
	return time.Date(2025, 1, 2, 3, 4, 5, 6e6, time.UTC).Add(time.Duration(seconds) * time.Second)
}

// A suite is one check's store, with calls that fail the test on an error.
type suite struct {
	t     *testing.T
	ctx   context.Context
	store ledger.Store
}

func (s *suite) ok(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *suite) refused(what string, err, want error) {
	s.t.Helper()
	if !errors.Is(err, want) {
		s.t.Fatalf("%s: got error %v, want %q", what, err, want)
	}
}

func (s *suite) equal(what string, got, want any) {
	s.t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		s.t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// errOf keeps only the error of a call that should fail.
func errOf[T any](_ T, err error) error { return err }

func newRun(id string) ledger.Run {
	return ledger.Run{
		ID: id, Graph: "refund", StartedBy: "sam", Owner: owner, Status: "running",
		Started: at(0), Updated: at(0), Key: []byte{1, 0, 255}, Input: "fingerprint",
	}
}

// start creates a run and returns its empty chain.
func (s *suite) start(id string) *chain {
	s.t.Helper()
	s.ok(errOf(s.store.Create(s.ctx, newRun(id))))
	return &chain{attest.Head{Run: id}}
}

func (s *suite) run(id string) ledger.Run {
	s.t.Helper()
	r, err := s.store.Run(s.ctx, id)
	s.ok(err)
	return r
}

func (s *suite) append(b ledger.Batch) {
	s.t.Helper()
	s.ok(s.store.Append(s.ctx, b))
}

func (s *suite) entries(run string, f ledger.EntryFilter) []ledger.Entry {
	s.t.Helper()
	entries, err := s.store.Entries(s.ctx, run, f)
	s.ok(err)
	return entries
}

func (s *suite) requests(f ledger.RequestFilter) []ledger.Request {
	s.t.Helper()
	requests, err := s.store.Requests(s.ctx, f)
	s.ok(err)
	return requests
}

func (s *suite) values(run string, f ledger.ValueFilter) []ledger.Value {
	s.t.Helper()
	values, err := s.store.Values(s.ctx, run, f)
	s.ok(err)
	return values
}

func (s *suite) logSize() int64 {
	s.t.Helper()
	size, err := s.store.LogSize(s.ctx)
	s.ok(err)
	return size
}

// A chain makes a run's entries. A copy of it makes a fork.
type chain struct{ attest.Head }

func (c *chain) entry(kind, data string, labels map[string]string) ledger.Entry {
	content := attest.Content{Salt: fmt.Sprintf("%032x", c.Next), Data: data}
	e := ledger.Entry{Record: c.Append(at(c.Next+1), kind, labels, content), Content: content}
	if e.Record.NeedsSignature() {
		// A store keeps signatures and does not check them.
		e.Record.Key, e.Record.Sig = "key", "signature"
	}
	return e
}

func (c *chain) step(data string) ledger.Entry { return c.entry("step", data, nil) }

func (c *chain) seal(status string) ledger.Entry {
	return c.entry(attest.KindSeal, `{"status":"`+status+`"}`, map[string]string{"status": status})
}

func (c *chain) tombstone(by string) attest.Record {
	return c.entry(attest.KindErased, `{}`, map[string]string{"by": by}).Record
}

func (c *chain) fork() *chain { return &chain{c.Head} }

func (c *chain) batch(entries ...ledger.Entry) ledger.Batch {
	return ledger.Batch{Run: c.Run, Owner: owner, Entries: entries}
}

// asking is a batch of one new record that opens requests.
func (c *chain) asking(requests ...ledger.Request) ledger.Batch {
	b := c.batch(c.step(`"asked"`))
	b.Status, b.Open = "waiting", requests
	return b
}

func (c *chain) request(id string, seconds int64) ledger.Request {
	return ledger.Request{ID: id, Run: c.Run, Opened: at(seconds), Data: []byte(`{"id": "` + id + `"}`)}
}

func value(name, kind, digest string) ledger.Value {
	return ledger.Value{Name: name, Kind: kind, Digest: digest, Box: []byte("\x00\xff" + digest)}
}
