package sqlstore

import (
	"context"

	"github.com/paraph-go/paraph/ledger"
)

const streamTables = `
CREATE TABLE paraph_streams (run TEXT NOT NULL PRIMARY KEY, last_place BIGINT NOT NULL);
CREATE TABLE paraph_pieces (run TEXT NOT NULL, place BIGINT NOT NULL, number BIGINT NOT NULL, box BLOB, PRIMARY KEY (run, place));
`

var _ ledger.Streamer = (*store)(nil)

// provisional runs work that a power cut may undo.
func (s *store) provisional(ctx context.Context, work func(transaction) error) error {
	return s.db.write(ctx, unsynced, func(tx transaction) error {
		if s.dialect.unsynced != "" {
			tx.exec(s.dialect.unsynced)
		}
		return work(tx)
	})
}

func (s *store) Listen(ctx context.Context, run string) error {
	if listened, err := s.Listened(ctx, run); listened || err != nil {
		return err
	}
	return s.provisional(ctx, func(tx transaction) error {
		h, err := s.lockHead(tx, run)
		if err == nil && !h.sealed {
			tx.exec(`INSERT INTO paraph_streams (run, last_place) VALUES ($1, 0) ON CONFLICT DO NOTHING`, run)
		}
		return err
	})
}

func (s *store) Listened(ctx context.Context, run string) (bool, error) {
	return fetch(ctx, s.db, func(q querier) (bool, error) {
		return one(q, `SELECT 1 FROM paraph_streams WHERE run = $1`, []any{run}, new(int))
	})
}

func (s *store) Say(ctx context.Context, run string, call int, box []byte) (place int64, err error) {
	defer s.watchers.wake(run)
	err = s.provisional(ctx, func(tx transaction) error {
		// The mark's row lock orders pieces by their commits, and keeps any from following the seal.
		place = 0
		found, err := one(tx, `UPDATE paraph_streams SET last_place = last_place + 1 WHERE run = $1 RETURNING last_place`, []any{run}, &place)
		if !found || err != nil {
			return err
		}
		tx.exec(`INSERT INTO paraph_pieces (run, place, number, box) VALUES ($1, $2, $3, $4)`, run, place, call, box)
		if s.dialect.notify != "" {
			tx.exec(s.dialect.notify, run)
		}
		return nil
	})
	return place, err
}

func (s *store) Pieces(ctx context.Context, run string, after int64) ([]ledger.Piece, error) {
	return fetch(ctx, s.db, func(q querier) ([]ledger.Piece, error) {
		return all(q, `SELECT place, number, box FROM paraph_pieces WHERE run = $1 AND place > $2 ORDER BY place`, []any{run, after},
			func(scan scanner) (p ledger.Piece, err error) {
				err = scan(&p.Place, &p.Call, &p.Box)
				return p, err
			})
	})
}

func (s *store) Unsay(ctx context.Context, run string, call int, through int64) error {
	return s.provisional(ctx, func(tx transaction) error {
		tx.exec(`DELETE FROM paraph_pieces WHERE run = $1 AND number = $2 AND place <= $3`, run, call, through)
		return nil
	})
}

func endStream(tx transaction, run string) {
	tx.exec(`DELETE FROM paraph_streams WHERE run = $1`, run)
	tx.exec(`DELETE FROM paraph_pieces WHERE run = $1`, run)
}
