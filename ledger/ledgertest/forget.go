package ledgertest

import "github.com/paraph-go/paraph/ledger"

func checkForget(s *suite) {
	store, ok := s.store.(ledger.Forgetter)
	if !ok {
		return // it is optional
	}
	c, other := s.start("r"), s.start("other")
	email, large := value("[EMAIL_1]", "EMAIL", "1"), value("[LARGE_1]", "LARGE", "2")
	for _, c := range []*chain{c, other} {
		s.put(c.Run, email, large)
		s.claim(c.batch(c.step(`"kept"`)), 0)
		s.ok(s.store.Settle(s.ctx, c.Run, 0, []byte("paid")))
	}
	if store.Forget(s.ctx, "LARGE", []ledger.Forgetting{{Run: "r", Notice: []byte("early")}}) == nil {
		s.t.Fatal("an open run was forgotten")
	}
	s.append(c.batch(c.seal("completed")))
	want, entries := s.run("r"), s.entries("r", ledger.EntryFilter{})
	s.ok(store.Forget(s.ctx, "LARGE", []ledger.Forgetting{{Run: "r", Notice: []byte("first"), Key: []byte{9}}}))
	s.ok(store.Forget(s.ctx, "LARGE", []ledger.Forgetting{{Run: "r", Notice: []byte("second")}}))

	want.Forgotten, want.Key, want.Input = []byte("first"), []byte{9}, ""
	s.equal("the run", s.run("r"), want)
	s.equal("its entries", s.entries("r", ledger.EntryFilter{}), entries)
	s.equal("its values", s.values("r", ledger.ValueFilter{}), []ledger.Value{large})
	s.equal("its claim", s.claimed("r", 0), "unsettled")
	s.equal("another run's values", s.values("other", ledger.ValueFilter{}), []ledger.Value{email, large})
	s.equal("its claim", s.claimed("other", 0), "settled: paid")
}

// checkIndex lets a store keep no index, but not a wrong one, nor one of an erased run.
func checkIndex(s *suite) {
	c := s.start("r")
	b := c.batch(c.seal("completed"))
	b.Index = []byte("calls")
	s.append(b)
	listed, err := s.store.Runs(s.ctx, ledger.RunFilter{Indexes: true})
	if s.ok(err); listed[0].Index != nil {
		s.equal("the index", listed[0].Index, b.Index)
	}
	s.ok(s.store.Erase(s.ctx, c.tombstone("sam")))
	s.equal("an erased run's index", len(s.run("r").Index), 0)
}
