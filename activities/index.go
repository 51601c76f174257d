package activities

import (
	"context"

	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/ledger"
)

const indexPage = 500

// index folds a run that a batch seals. It gives none for records that it cannot fold, which must not hold up the seal.
func (c *chain) index(ctx context.Context, b ledger.Batch) ([]byte, error) {
	var state runstate.Run
	for next, first := int64(0), b.Entries[0].Record.Seq; next <= first; {
		page, err := b.Entries, error(nil)
		if next < first {
			page, err = c.Store.Entries(ctx, b.Run, ledger.EntryFilter{From: next, Limit: int(min(indexPage, first-next))})
		}
		if err != nil || len(page) == 0 {
			return nil, err
		}
		for _, e := range page {
			if _, err := state.Take(record.Of(e.Record, e.Content)); err != nil {
				return nil, nil
			}
		}
		next += int64(len(page))
	}
	return state.Index().Stored(), nil
}
