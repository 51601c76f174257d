package sqlstore

import (
	"context"
	"time"

	"github.com/paraph-go/paraph/ledger"
)

var _ ledger.Counter = (*store)(nil)

func (s *store) Begin(ctx context.Context, tool string) error {
	return s.db.write(ctx, synced, func(tx transaction) error {
		tx.exec(`INSERT INTO paraph_tools (tool, size) VALUES ($1, 0) ON CONFLICT (tool) DO NOTHING`, tool)
		return nil
	})
}

func (s *store) lockList(tx transaction, tool string) (size int64, listed bool, err error) {
	listed, err = one(tx, `SELECT size FROM paraph_tools WHERE tool = $1`+s.dialect.lockRow, []any{tool}, &size)
	return size, listed, err
}

func list(tx transaction, c ledger.Call, place int64) {
	void := 0
	if c.Void {
		void = 1
	}
	tx.exec(`INSERT INTO paraph_calls (tool, place, run, number, void, made, data) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		c.Tool, place, c.Run, c.Number, void, c.At.UnixMilli(), c.Data)
	tx.exec(`UPDATE paraph_tools SET size = $2 WHERE tool = $1`, c.Tool, place+1)
}

func (s *store) List(ctx context.Context, calls []ledger.Call) error {
	return s.db.write(ctx, synced, func(tx transaction) error {
		for _, c := range calls {
			size, listed, err := s.lockList(tx, c.Tool)
			entries := 0
			if err == nil && listed {
				_, err = one(tx, `SELECT count(*) FROM paraph_calls WHERE run = $1 AND number = $2`, []any{c.Run, c.Number}, &entries)
			}
			if err != nil {
				return err
			}
			if listed && (entries == 0 && !c.Void || entries == 1 && c.Void) {
				list(tx, c, size)
			}
		}
		return nil
	})
}

func (s *store) Listed(ctx context.Context, tool string, from int64, limit int) ([]ledger.Call, error) {
	return fetch(ctx, s.db, func(q querier) ([]ledger.Call, error) {
		return all(q, `SELECT run, number, void <> 0, made, data FROM paraph_calls WHERE tool = $1 AND place >= $2 ORDER BY place LIMIT $3`,
			[]any{tool, from, limit}, func(scan scanner) (ledger.Call, error) {
				c, made := ledger.Call{Tool: tool}, int64(0)
				err := scan(&c.Run, &c.Number, &c.Void, &made, &c.Data)
				c.At = time.UnixMilli(made).UTC()
				return c, err
			})
	})
}

// latestShares is how many shares come with a sum.
const latestShares = 3

func (s *store) Tally(ctx context.Context, t ledger.Tally) (out ledger.Tallied, err error) {
	err = s.db.write(ctx, unsynced, func(tx transaction) error {
		out = ledger.Tallied{}
		tx.exec(`INSERT INTO paraph_totals (total, next_place) VALUES ($1, 0) ON CONFLICT (total) DO NOTHING`, t.Total)
		if _, err := one(tx, `SELECT next_place FROM paraph_totals WHERE total = $1`+s.dialect.lockRow, []any{t.Total}, &out.Next); err != nil {
			return err
		}
		sums := &sums{Tally: t, tx: tx, read: map[string][]byte{}, changed: map[string]bool{}}
		if out.Next == t.From && t.To > t.From {
			for _, share := range t.Shares {
				sums.take(share)
			}
			out.Next = t.To
			tx.exec(`UPDATE paraph_totals SET next_place = $2 WHERE total = $1`, t.Total, t.To)
		}
		if !t.Since.IsZero() {
			sums.drop(`total = $1 AND grp = $2 AND made < $3`, t.Total, t.Group, t.Since.UnixMilli())
		}
		if out.Sum = sums.of(t.Group); sums.err != nil {
			return sums.err
		}
		for group := range sums.changed {
			tx.exec(`INSERT INTO paraph_sums (total, grp, amount) VALUES ($1, $2, $3) ON CONFLICT (total, grp) DO UPDATE SET amount = $3`, t.Total, group, sums.read[group])
		}
		var err error
		out.Latest, err = all(tx, `SELECT run, made, amount FROM paraph_shares WHERE total = $1 AND grp = $2 ORDER BY made DESC LIMIT $3`,
			[]any{t.Total, t.Group, latestShares}, func(scan scanner) (share ledger.Share, err error) {
				var made int64
				err = scan(&share.Run, &made, &share.Amount)
				share.At = time.UnixMilli(made).UTC()
				return share, err
			})
		return err
	})
	return out, err
}

// sums changes the sums of a total that is locked. It keeps its first error.
type sums struct {
	ledger.Tally
	tx      transaction
	read    map[string][]byte
	changed map[string]bool
	err     error
}

func (s *sums) of(group string) []byte {
	sum, ok := s.read[group]
	if !ok && s.err == nil {
		_, s.err = one(s.tx, `SELECT amount FROM paraph_sums WHERE total = $1 AND grp = $2`, []any{s.Total, group}, &sum)
		s.read[group] = sum
	}
	return sum
}

func (s *sums) add(share ledger.Share, away bool) {
	if sum := s.of(share.Group); s.err == nil {
		s.read[share.Group], s.err = s.Add(sum, share.Amount, away)
		s.changed[share.Group] = true
	}
}

func (s *sums) take(share ledger.Share) {
	if share.Void {
		s.drop(`run = $1 AND number = $2 AND total = $3`, share.Run, share.Number, s.Total)
		return
	}
	s.add(share, false)
	s.tx.exec(`INSERT INTO paraph_shares (run, number, total, grp, made, amount) VALUES ($1, $2, $3, $4, $5, $6)`,
		share.Run, share.Number, s.Total, share.Group, share.At.UnixMilli(), share.Amount)
}

func (s *sums) drop(where string, args ...any) {
	if s.err != nil {
		return
	}
	var dropped []ledger.Share
	dropped, s.err = all(s.tx, `DELETE FROM paraph_shares WHERE `+where+` RETURNING grp, amount`, args, func(scan scanner) (share ledger.Share, err error) {
		err = scan(&share.Group, &share.Amount)
		return share, err
	})
	for _, share := range dropped {
		s.add(share, true)
	}
}
