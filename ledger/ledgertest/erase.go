package ledgertest

import (
	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/ledger"
)

func checkErase(s *suite) {
	c, kept := s.start("r"), s.start("kept")
	email := value("[EMAIL_1]", "EMAIL", "1")
	for _, c := range []*chain{c, kept} {
		s.put(c.Run, email)
		s.claim(c.batch(c.step(`"private"`)), 0)
		s.ok(s.store.Settle(s.ctx, c.Run, 0, []byte("paid")))
	}
	if s.store.Erase(s.ctx, c.fork().tombstone("sam")) == nil {
		s.t.Fatal("an open run was erased")
	}
	early, seal := c.fork(), c.seal("completed")
	s.append(c.batch(seal))
	before, keptRun, keptEntries := s.entries("r", ledger.EntryFilter{}), s.run("kept"), s.entries("kept", ledger.EntryFilter{})

	s.refused("a tombstone in the seal's place", s.store.Erase(s.ctx, early.tombstone("sam")), ledger.ErrFork)
	s.refused("a tombstone with a wrong Prev", s.store.Erase(s.ctx, early.tombstone("sam")), ledger.ErrFork)
	s.refused("a record of another kind", s.store.Erase(s.ctx, c.fork().step(`1`).Record), ledger.ErrFork)
	s.equal("entries after refusals", s.entries("r", ledger.EntryFilter{}), before)

	rival, tombstone := c.fork().tombstone("ann"), c.tombstone("sam")
	s.ok(s.store.Erase(s.ctx, tombstone))
	s.ok(s.store.Erase(s.ctx, tombstone))
	s.refused("another tombstone", s.store.Erase(s.ctx, rival), ledger.ErrErased)
	s.refused("a second tombstone", s.store.Erase(s.ctx, c.tombstone("ann")), ledger.ErrErased)

	// Work that was in flight must not bring anything back.
	s.append(c.batch(before...))
	s.ok(s.store.Rewrap(s.ctx, "r", newRun("r").Key, []byte{2}))
	s.ok(s.store.Rewrap(s.ctx, "r", nil, []byte{2}))
	s.ok(errOf(s.store.Create(s.ctx, newRun("r"))))
	s.refused("a late result", s.store.Settle(s.ctx, "r", 0, []byte("paid")), ledger.ErrNotFound)
	s.refused("a late value", errOf(s.store.PutValues(s.ctx, "r", []ledger.Value{email})), ledger.ErrSealed)

	want := newRun("r")
	want.Status, want.Sealed, want.Erased, want.Key, want.Input = "completed", true, true, nil, ""
	want.Next, want.Updated = 3, tombstone.At()
	s.equal("the erased run", s.run("r"), want)
	var bare []ledger.Entry
	for _, r := range []attest.Record{before[0].Record, seal.Record, tombstone} {
		bare = append(bare, ledger.Entry{Record: r})
	}
	s.equal("its entries", s.entries("r", ledger.EntryFilter{}), bare)
	s.equal("its values", len(s.values("r", ledger.ValueFilter{})), 0)
	s.equal("its claim", s.claimed("r", 0), "free")
	s.proveLog(seal.Record)

	s.equal("another run", s.run("kept"), keptRun)
	s.equal("its entries", s.entries("kept", ledger.EntryFilter{}), keptEntries)
	s.equal("its values", s.values("kept", ledger.ValueFilter{}), []ledger.Value{email})
	s.equal("its claim", s.claimed("kept", 0), "settled: paid")
}
