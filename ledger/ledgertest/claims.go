package ledgertest

import "github.com/paraph-go/paraph/ledger"

func (s *suite) claim(b ledger.Batch, call int) ledger.Claim {
	s.t.Helper()
	c, err := s.store.Claim(s.ctx, b, call)
	s.ok(err)
	return c
}

// claimed describes a call's claim, telling a nil result from an empty one.
func (s *suite) claimed(run string, call int) string {
	s.t.Helper()
	c, found, err := s.store.Claimed(s.ctx, run, call)
	s.ok(err)
	s.equal("First, from Claimed", c.First, false)
	switch {
	case !found:
		return "free"
	case c.Result == nil:
		return "unsettled"
	}
	return "settled: " + string(c.Result)
}

func checkClaims(s *suite) {
	c, other := s.start("r"), s.start("other")
	b := c.batch(c.step(`"call"`))
	s.equal("before the claim", s.claimed("r", 0), "free")
	s.refused("Settle with no claim", s.store.Settle(s.ctx, "r", 0, []byte("x")), ledger.ErrNotFound)

	b.Destination = "staging"
	s.equal("the first claim", s.claim(b, 0).First, true)
	s.equal("its batch", s.entries("r", ledger.EntryFilter{}), b.Entries)
	b.Destination = "production"
	if again := s.claim(b, 0); again.First || again.Result != nil || again.Destination != "staging" {
		s.t.Fatalf("a second claim gave %+v", again)
	}
	s.equal("the same number in another run", s.claim(other.batch(), 0).First, true)
	s.equal("another number", s.claim(b, 1).First, true)

	s.ok(s.store.Settle(s.ctx, "r", 0, []byte("\x00\xffpaid")))
	s.ok(s.store.Settle(s.ctx, "r", 0, []byte("later")))
	s.equal("after a second Settle", s.claimed("r", 0), "settled: \x00\xffpaid")
	s.equal("a claim on a settled call", s.claim(c.batch(c.step(`2`)), 0), ledger.Claim{Result: []byte("\x00\xffpaid")})
	s.equal("records, with those of a repeated claim", s.run("r").Next, int64(2))
	s.equal("the other run's claim", s.claimed("other", 0), "unsettled")

	// A call in flight may end after its run was terminated.
	s.append(c.batch(c.seal("failed")))
	s.ok(s.store.Settle(s.ctx, "r", 1, nil))
	s.equal("an empty result", s.claimed("r", 1), "settled: ")
}

func checkClaimRefuses(s *suite) {
	c := s.start("r")
	rival := c.fork()
	s.claim(c.batch(c.step(`0`)), 0)

	stranger := c.batch()
	stranger.Owner = "reset"
	s.refused("another execution", errOf(s.store.Claim(s.ctx, stranger, 1)), ledger.ErrNotOwner)
	s.refused("a fork", errOf(s.store.Claim(s.ctx, c.batch(rival.step(`"x"`)), 1)), ledger.ErrFork)
	end := c.batch(c.seal("failed"))
	s.refused("a batch that seals", errOf(s.store.Claim(s.ctx, end, 1)), ledger.ErrSealed)
	s.equal("the log after that", s.logSize(), int64(0))

	s.append(end)
	s.refused("a new call on a sealed run", errOf(s.store.Claim(s.ctx, c.batch(), 1)), ledger.ErrSealed)
	s.refused("an old call on a sealed run", errOf(s.store.Claim(s.ctx, c.batch(), 0)), ledger.ErrSealed)
	s.equal("the refused call", s.claimed("r", 1), "free")
}
