package sqlstore

import (
	"context"
	"errors"
	"fmt"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/ledger"
)

func (s *store) Erase(ctx context.Context, tombstone attest.Record) error {
	run := tombstone.Run
	l := newLink(ledger.Entry{Record: tombstone})
	err := s.db.write(ctx, synced, func(tx transaction) error {
		h, err := s.lockHead(tx, run)
		switch {
		case err != nil:
			return err
		case !h.sealed:
			return runError(run, errors.New("only a run that has ended can be erased: cancel it first"))
		case h.erased && h.hash == l.hash:
			return nil
		case h.erased:
			return runError(run, ledger.ErrErased)
		case l.Kind != attest.KindErased || l.Seq != h.next || l.Prev != h.hash:
			return fork(run, l.Seq, "is not a tombstone that follows the seal")
		}
		l.insert(tx)
		advance(tx, l)
		tx.exec(`UPDATE paraph_runs SET erased = 1, wrapped_key = NULL, input = '', run_index = NULL WHERE id = $1`, run)
		tx.exec(`UPDATE paraph_entries SET salt = NULL, data = NULL WHERE run = $1`, run)
		tx.exec(`DELETE FROM paraph_values WHERE run = $1`, run)
		tx.exec(`DELETE FROM paraph_claims WHERE run = $1`, run)
		tx.exec(`UPDATE paraph_calls SET data = NULL WHERE run = $1`, run)
		return nil
	})
	if err != nil && !errors.Is(err, ledger.ErrErased) {
		return err
	}
	// An earlier erasure may have stopped before this point, so a repeat scrubs too.
	if err := s.db.scrub(ctx); err != nil {
		return fmt.Errorf("run %q is erased, but traces may remain on disk until it is erased again: %w", run, err)
	}
	return err
}

var _ ledger.Forgetter = (*store)(nil)

func (s *store) Forget(ctx context.Context, keep string, runs []ledger.Forgetting) error {
	for _, r := range runs {
		if err := s.db.write(ctx, synced, func(tx transaction) error { return s.forget(tx, keep, r) }); err != nil {
			return err
		}
	}
	if err := s.db.scrub(ctx); err != nil {
		return fmt.Errorf("the values are destroyed, but traces may remain on disk until the next erasure: %w", err)
	}
	return nil
}

func (s *store) forget(tx transaction, keep string, r ledger.Forgetting) error {
	switch h, err := s.lockHead(tx, r.Run); {
	case err != nil || h.erased:
		return err
	case !h.sealed:
		return runError(r.Run, errors.New("only a run that has ended can lose its values"))
	}
	tx.exec(`UPDATE paraph_runs SET input = '', forgotten = COALESCE(forgotten, $2) WHERE id = $1`, r.Run, r.Notice)
	if r.Key != nil {
		tx.exec(`UPDATE paraph_runs SET wrapped_key = $2 WHERE id = $1`, r.Run, r.Key)
	}
	tx.exec(`DELETE FROM paraph_values WHERE run = $1 AND kind <> $2`, r.Run, keep)
	tx.exec(`UPDATE paraph_claims SET settled = 0, result = NULL WHERE run = $1`, r.Run)
	return nil
}
