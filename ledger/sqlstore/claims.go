package sqlstore

import (
	"context"
	"fmt"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/ledger"
)

func (s *store) Claim(ctx context.Context, b ledger.Batch, call int) (ledger.Claim, error) {
	links, err := linkBatch(b)
	if err != nil {
		return ledger.Claim{}, err
	}
	return change(ctx, s, b.Run, func(tx transaction) (ledger.Claim, error) {
		h, err := s.lockOwned(tx, b)
		if err != nil {
			return ledger.Claim{}, err
		}
		if h.sealed || len(links) > 0 && links[len(links)-1].Kind == attest.KindSeal {
			return ledger.Claim{}, runError(b.Run, ledger.ErrSealed)
		}
		if err := extend(tx, h, b, links); err != nil {
			return ledger.Claim{}, err
		}
		// The run is locked, so no other claim comes between the look and the insert.
		c, found, err := findClaim(tx, b.Run, call)
		if found || err != nil {
			return c, err
		}
		if b.Call != nil {
			size, listed, err := s.lockList(tx, b.Call.Tool)
			if err == nil && b.After != nil && size != *b.After {
				err = ledger.ErrOvertaken
			}
			if err != nil {
				return c, err
			} else if listed {
				list(tx, *b.Call, size)
			}
		}
		// Until there is a result, its column holds the destination.
		var destination []byte
		if b.Destination != "" {
			destination = []byte(b.Destination)
		}
		tx.exec(`INSERT INTO paraph_claims (run, number, settled, result) VALUES ($1, $2, 0, $3)`, b.Run, call, destination)
		return ledger.Claim{First: true}, nil
	})
}

func findClaim(q querier, run string, call int) (c ledger.Claim, found bool, err error) {
	var settled bool
	found, err = one(q, `SELECT settled <> 0, result FROM paraph_claims WHERE run = $1 AND number = $2`,
		[]any{run, call}, &settled, &c.Result)
	if !settled {
		c.Destination, c.Result = string(c.Result), nil
	} else if c.Result == nil {
		c.Result = []byte{}
	}
	return c, found, err
}

func (s *store) Claimed(ctx context.Context, run string, call int) (c ledger.Claim, found bool, err error) {
	err = s.db.read(ctx, func(q querier) (err error) {
		c, found, err = findClaim(q, run, call)
		return err
	})
	return c, found, err
}

func (s *store) Settle(ctx context.Context, run string, call int, result []byte) error {
	return s.db.write(ctx, unsynced, func(tx transaction) error {
		tx.exec(`UPDATE paraph_claims SET settled = 1, result = $3 WHERE run = $1 AND number = $2 AND settled = 0`, run, call, result)
		found, err := one(tx, `SELECT 1 FROM paraph_claims WHERE run = $1 AND number = $2 AND settled = 1`, []any{run, call}, new(int))
		if err == nil && !found {
			err = runError(run, fmt.Errorf("the claim on call %d is %w", call, ledger.ErrNotFound))
		}
		return err
	})
}
