package sqlstore

import (
	"context"
	"fmt"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/ledger"
)

// head is what a write needs to know of a run.
type head struct {
	owner, status  string
	next           int64
	hash           string // of the last record
	sealed, erased bool
}

// lockHead reads a run's head and keeps other writers off the run until the commit.
// Every write takes this lock before the log's, so writes cannot deadlock.
func (s *store) lockHead(tx transaction, run string) (h head, err error) {
	found, err := one(tx, `SELECT owner, status, next_seq, last_hash, log_index IS NOT NULL, erased <> 0
		FROM paraph_runs WHERE id = $1`+s.dialect.lockRow, []any{run},
		&h.owner, &h.status, &h.next, &h.hash, &h.sealed, &h.erased)
	if err == nil && !found {
		err = runError(run, ledger.ErrNotFound)
	}
	return h, err
}

// A link is an entry ready to insert. Hashing and encoding happen before any lock is taken.
type link struct {
	attest.Record
	hash, text string
	salt, data []byte
}

func newLink(e ledger.Entry) link {
	return link{e.Record, e.Record.Hash(), string(jsonv.Encode(e.Record)), []byte(e.Content.Salt), []byte(e.Content.Data)}
}

func (l link) insert(tx transaction) {
	tx.exec(`INSERT INTO paraph_entries (run, seq, hash, conversation, record, salt, data)
		VALUES ($1, $2, $3, NULLIF($4, ''), $5, $6, $7)`,
		l.Run, l.Seq, l.hash, l.Labels["conversation"], l.text, l.salt, l.data)
}

func fork(run string, seq int64, why string) error {
	return runError(run, fmt.Errorf("%w: record %d %s", ledger.ErrFork, seq, why))
}

// linkBatch checks that a batch is a piece of one chain.
func linkBatch(b ledger.Batch) ([]link, error) {
	links := make([]link, len(b.Entries))
	for i, e := range b.Entries {
		switch r := e.Record; {
		case r.Run != b.Run:
			return nil, fork(b.Run, r.Seq, "is of another run")
		case r.Seq < 0, i > 0 && (r.Seq != links[i-1].Seq+1 || r.Prev != links[i-1].hash):
			return nil, fork(b.Run, r.Seq, "does not follow the one before it")
		case i > 0 && links[i-1].Kind == attest.KindSeal:
			return nil, runError(b.Run, ledger.ErrSealed)
		case r.Kind == attest.KindErased:
			return nil, fork(b.Run, r.Seq, "is a tombstone, which only an erasure adds")
		}
		links[i] = newLink(e)
	}
	return links, nil
}

func (s *store) Append(ctx context.Context, b ledger.Batch) error {
	links, err := linkBatch(b)
	if err != nil {
		return err
	}
	_, err = change(ctx, s, b.Run, func(tx transaction) (head, error) {
		h, err := s.lockOwned(tx, b)
		if err != nil {
			return h, err
		}
		return h, extend(tx, h, b, links)
	})
	return err
}

func (s *store) lockOwned(tx transaction, b ledger.Batch) (head, error) {
	h, err := s.lockHead(tx, b.Run)
	if err == nil && h.owner != b.Owner {
		err = runError(b.Run, ledger.ErrNotOwner)
	}
	return h, err
}

// extend stores the links that lie beyond the head, and what the batch changes with them.
func extend(tx transaction, h head, b ledger.Batch, links []link) error {
	links, err := skipStored(tx, h, links)
	if err != nil || len(links) == 0 {
		return err
	}
	switch first := links[0]; {
	case h.sealed:
		return runError(b.Run, ledger.ErrSealed)
	case first.Seq != h.next:
		return fork(b.Run, first.Seq, fmt.Sprintf("leaves a gap, as the next is %d", h.next))
	case first.Prev != h.hash:
		return fork(b.Run, first.Seq, "does not follow the stored one")
	}
	for _, l := range links {
		l.insert(tx)
	}
	last := links[len(links)-1]
	advance(tx, last)
	if last.Kind == attest.KindSeal {
		return seal(tx, last.Record, b.Index)
	}
	if b.Status != "" && b.Status != h.status {
		tx.exec(`UPDATE paraph_runs SET status = $2 WHERE id = $1`, b.Run, b.Status)
	}
	changeRequests(tx, b)
	return nil
}

// skipStored drops the links that the run already has. Each hash covers all that
// come before it, so if the last of them matches, they all do.
func skipStored(tx transaction, h head, links []link) ([]link, error) {
	if len(links) == 0 || links[0].Seq >= h.next {
		return links, nil
	}
	n := min(int64(len(links)), h.next-links[0].Seq)
	last, stored := links[n-1], h.hash
	if last.Seq != h.next-1 {
		if _, err := one(tx, `SELECT hash FROM paraph_entries WHERE run = $1 AND seq = $2`, []any{last.Run, last.Seq}, &stored); err != nil {
			return nil, err
		}
	}
	if last.hash != stored {
		return nil, fork(last.Run, last.Seq, "differs from the stored one")
	}
	return links[n:], nil
}

// advance moves a run's head to last. It sets no indexed column, which keeps the usual step to few pages.
func advance(tx transaction, last link) {
	tx.exec(`UPDATE paraph_runs SET next_seq = $2, last_hash = $3, updated = $4 WHERE id = $1`,
		last.Run, last.Seq+1, last.hash, last.At().UnixMilli())
}

func seal(tx transaction, r attest.Record, runIndex []byte) error {
	tx.exec(`UPDATE paraph_requests SET closed = 1, data = NULL WHERE run = $1 AND closed = 0`, r.Run)
	endStream(tx, r.Run)
	index, err := appendLeaf(tx, attest.Leaf(r))
	if err != nil {
		return err
	}
	tx.exec(`UPDATE paraph_runs SET status = $2, log_index = $3, run_index = $4 WHERE id = $1`, r.Run, r.Labels["status"], index, runIndex)
	return nil
}
