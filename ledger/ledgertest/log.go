package ledgertest

import (
	"golang.org/x/mod/sumdb/tlog"

	"github.com/paraph-go/paraph/attest"
)

// proveLog checks that the log holds exactly these seals, each where its run says,
// and that each is provable in a tree that extends every earlier one.
func (s *suite) proveLog(seals ...attest.Record) {
	s.t.Helper()
	size := s.logSize()
	s.equal("the log's size", size, int64(len(seals)))
	hashes := tlog.HashReaderFunc(func(indexes []int64) ([]tlog.Hash, error) { return s.store.LogHashes(s.ctx, indexes) })
	root, err := tlog.TreeHash(size, hashes)
	s.ok(err)
	for _, seal := range seals {
		index := s.run(seal.Run).LogIndex
		inclusion, err := tlog.ProveRecord(size, index, hashes)
		s.ok(err)
		s.ok(tlog.CheckRecord(inclusion, size, root, index, tlog.RecordHash(attest.Leaf(seal))))

		earlier, err := tlog.TreeHash(index+1, hashes)
		s.ok(err)
		consistency, err := tlog.ProveTree(size, index+1, hashes)
		s.ok(err)
		s.ok(tlog.CheckTree(consistency, size, root, index+1, earlier))
	}
}
