package sqlstore

import (
	"context"
	"fmt"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/paraph-go/paraph/ledger"
)

// appendLeaf adds a leaf to the Merkle log. Counting it locks the log's one row until
// the commit, so leaves take their places one at a time and a rollback leaves no gap.
func appendLeaf(tx transaction, leaf []byte) (index int64, err error) {
	if _, err := one(tx, `UPDATE paraph_log SET size = size + 1 RETURNING size - 1`, nil, &index); err != nil {
		return 0, err
	}
	hashes, err := tlog.StoredHashes(index, leaf, tlog.HashReaderFunc(func(places []int64) ([]tlog.Hash, error) {
		return readHashes(tx, places)
	}))
	if err != nil {
		return 0, err
	}
	first := tlog.StoredHashIndex(0, index)
	for i, h := range hashes {
		tx.exec(`INSERT INTO paraph_log_hashes (place, hash) VALUES ($1, $2)`, first+int64(i), h[:])
	}
	return index, nil
}

// readHashes reads hashes one by one: a proof needs only a logarithmic number.
func readHashes(q querier, places []int64) ([]tlog.Hash, error) {
	hashes := make([]tlog.Hash, len(places))
	for i, place := range places {
		var hash []byte
		if _, err := one(q, `SELECT hash FROM paraph_log_hashes WHERE place = $1`, []any{place}, &hash); err != nil {
			return nil, err
		}
		if len(hash) != tlog.HashSize {
			return nil, fmt.Errorf("hash %d of the log: %w", place, ledger.ErrNotFound)
		}
		hashes[i] = tlog.Hash(hash)
	}
	return hashes, nil
}

func (s *store) LogSize(ctx context.Context) (int64, error) {
	return fetch(ctx, s.db, func(q querier) (size int64, err error) {
		_, err = one(q, `SELECT size FROM paraph_log`, nil, &size)
		return size, err
	})
}

func (s *store) LogHashes(ctx context.Context, indexes []int64) ([]tlog.Hash, error) {
	return fetch(ctx, s.db, func(q querier) ([]tlog.Hash, error) { return readHashes(q, indexes) })
}
