package audit

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/paraph-go/paraph/ledger"
)

// tree is a Merkle log in memory.
type tree []tlog.Hash

func (t tree) ReadHashes(indexes []int64) ([]tlog.Hash, error) {
	hashes := make([]tlog.Hash, len(indexes))
	for i, index := range indexes {
		hashes[i] = t[index]
	}
	return hashes, nil
}

// log rebuilds the Merkle log from the seals that the runs hold now. The stored
// hashes prove nothing: whoever rewrote a run could have kept them as they were.
func (s *surveyor) log(ctx context.Context) error {
	var rebuilt tree
	whole := int64(0)
	for ; whole < s.Sealed; whole++ {
		leaf, ok := s.leaves[whole]
		if !ok {
			s.problem("", "the log has %d seals, and no run holds %d of them, the first at place %d: sealed runs were dropped",
				s.Sealed, s.Sealed-int64(len(s.leaves)), whole)
			break
		}
		hashes, err := tlog.StoredHashesForRecordHash(whole, leaf, rebuilt)
		if err != nil {
			return err
		}
		rebuilt = append(rebuilt, hashes...)
	}
	if err := s.stored(ctx, rebuilt); err != nil || s.Ledger.Since == nil {
		return err
	}
	return s.since(ctx, rebuilt, whole)
}

// stored compares the hashes from which the ledger makes checkpoints and proofs.
func (s *surveyor) stored(ctx context.Context, rebuilt tree) error {
	next := int64(0)
	for want := range slices.Chunk(rebuilt, runsPage) {
		indexes := make([]int64, len(want))
		for i := range indexes {
			indexes[i], next = next, next+1
		}
		got, err := s.Store.LogHashes(ctx, indexes)
		if err != nil && !errors.Is(err, ledger.ErrNotFound) {
			return err
		}
		if !slices.Equal(got, want) {
			s.problem("", "the log's stored hashes are not those of the runs' seals: a sealed run, or the log, was rewritten")
			break
		}
	}
	return nil
}

// since holds the first whole leaves to the kept checkpoint.
func (s *surveyor) since(ctx context.Context, rebuilt tree, whole int64) error {
	kept := s.Ledger.Since
	s.Survey.Since = &kept.Size
	origin, err := s.Store.Setting(ctx, ledger.SettingOrigin)
	switch {
	case err != nil:
		return err
	case origin != kept.Origin:
		s.problem("", "the checkpoint is of the log %s, and this ledger's is %s: it is another ledger, or was replaced", kept.Origin, origin)
	case s.Sealed < kept.Size:
		s.problem("", "the log had %d seals at the checkpoint, and now has %d: sealed runs were dropped, or an older backup was restored", kept.Size, s.Sealed)
	case whole < kept.Size:
		s.problem("", "a run that was sealed by the checkpoint is gone")
	default:
		root, err := tlog.TreeHash(kept.Size, rebuilt)
		if err == nil && root != kept.Root {
			s.problem("", "the first %d seals no longer give the checkpoint's root: a run that was sealed by then was dropped or rewritten", kept.Size)
		}
		return err
	}
	return nil
}
