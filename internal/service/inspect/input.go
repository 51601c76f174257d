package inspect

import (
	"context"

	"github.com/paraph-go/paraph/internal/edge/mask"
)

// Fingerprint keys the digest of a run's input, so that the ledger confirms no guess at the input.
func Fingerprint(v *mask.Vault, digest string) string { return v.Derive("input", []byte(digest)) }

// HadInput reports whether a run's input had this digest. The answer is as sensitive as the input.
func (l Ledger) HadInput(ctx context.Context, run, digest string) (bool, error) {
	row, err := l.row(ctx, run)
	if err != nil || row.Erased {
		return false, err
	}
	v, err := l.vault(row)
	return err == nil && Fingerprint(v, digest) == row.Input, err
}
