package ledgertest

import (
	"time"

	"github.com/paraph-go/paraph/ledger"
)

func checkStream(s *suite) {
	store, ok := s.store.(ledger.Streamer)
	if !ok {
		return // it is optional
	}
	say := func(run string, call int, box string) ledger.Piece {
		place, err := store.Say(s.ctx, run, call, []byte(box))
		s.ok(err)
		return ledger.Piece{Place: place, Call: call, Box: []byte(box)}
	}
	has := func(what string, marked bool, after int64, want ...ledger.Piece) {
		s.t.Helper()
		listened, err := store.Listened(s.ctx, "r")
		s.ok(err)
		pieces, err := store.Pieces(s.ctx, "r", after)
		s.ok(err)
		s.equal("the mark "+what, listened, marked)
		s.equal("the pieces "+what, pieces, want)
	}
	s.refused("listening to an unknown run", store.Listen(s.ctx, "r"), ledger.ErrNotFound)
	c, _ := s.start("r"), s.start("other")
	s.ok(store.Listen(s.ctx, "other"))
	say("other", 1, "elsewhere")
	s.equal("the place of a piece that nobody hears", say("r", 1, "unheard").Place, int64(0))
	has("before anyone listens", false, 0)

	s.ok(store.Listen(s.ctx, "r"))
	changed := store.Changes(s.ctx, "r")
	first, beside, second := say("r", 1, "\x00\xff"), say("r", 2, "beside"), say("r", 1, "second")
	select {
	case <-changed:
	case <-time.After(time.Minute):
		s.t.Fatal("Changes told nothing of a piece")
	}
	s.ok(store.Listen(s.ctx, "r"))
	has("in order", true, 0, first, beside, second)
	has("after the first", true, first.Place, beside, second)
	s.ok(store.Unsay(s.ctx, "r", 1, beside.Place))
	has("with one deleted", true, 0, beside, second)
	s.ok(store.Unsay(s.ctx, "r", 1, second.Place))
	has("after a deleted one", true, second.Place, say("r", 3, "later"))

	s.append(c.batch(c.seal("completed")))
	s.ok(store.Listen(s.ctx, "r"))
	say("r", 3, "too late")
	has("after the seal", false, 0)
}
