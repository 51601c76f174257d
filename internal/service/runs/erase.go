package runs

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/ledger"
)

// Erase destroys an ended run's contents, and appends its tombstone.
// On an erased run it gives the ledger the same one again, which finishes any scrubbing.
func (l Ledger) Erase(ctx context.Context, run, by string) (ledger.Run, error) {
	h := l.Home
	row, err := h.Store.Run(ctx, run)
	if err != nil {
		return row, err
	}
	last, err := h.Store.Entries(ctx, run, ledger.EntryFilter{From: row.Next - 1, Limit: 1})
	if err != nil || len(last) == 0 {
		return row, errors.Join(fmt.Errorf("cannot read the last record of run %s", run), err)
	}
	tombstone := last[0].Record
	if !row.Erased {
		attestor, err := h.ListedAttestor(ctx)
		if err != nil {
			return row, err
		}
		head := tombstone.Head()
		tombstone = head.Append(time.Now(), attest.KindErased, map[string]string{record.LabelBy: by}, attest.Content{Salt: rand.Text(), Data: "{}"})
		if err := attestor.Sign(&tombstone); err != nil {
			return row, err
		}
	}
	if err := h.Store.Erase(ctx, tombstone); !errors.Is(err, ledger.ErrErased) {
		return row, err
	}
	return row, nil // another command got there first
}
