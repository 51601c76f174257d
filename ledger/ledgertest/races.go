package ledgertest

import (
	"errors"
	"strconv"
	"sync"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/ledger"
)

const (
	racers = 8
	rounds = 10
)

// together makes n calls at once and returns their errors.
func together(n int, call func(i int) error) []error {
	errs := make([]error, n)
	start := make(chan struct{})
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() {
			<-start
			errs[i] = call(i)
		})
	}
	close(start)
	wg.Wait()
	return errs
}

// errLost is a racer's report of a loss that the store does not treat as an error.
var errLost = errors.New("lost the race")

func won(ok bool, err error) error {
	if err == nil && !ok {
		return errLost
	}
	return err
}

// winner races the calls, of which exactly one must succeed and the rest give loss.
func (s *suite) winner(loss error, call func(racer string) error) string {
	s.t.Helper()
	var winners []string
	for i, err := range together(racers, func(i int) error { return call(strconv.Itoa(i)) }) {
		if err == nil {
			winners = append(winners, strconv.Itoa(i))
		} else {
			s.refused("a loser", err, loss)
		}
	}
	s.equal("the number of winners", len(winners), 1)
	return winners[0]
}

func raceCreate(s *suite) {
	for round := range rounds {
		id := strconv.Itoa(round)
		first := s.winner(errLost, func(racer string) error {
			r := newRun(id)
			r.Owner = racer
			stored, err := s.store.Create(s.ctx, r)
			return won(stored.Owner == racer, err)
		})
		s.equal("the owner", s.run(id).Owner, first)
	}
}

func raceClaim(s *suite) {
	c := s.start("r")
	for call := range rounds {
		b := c.batch()
		if call%2 == 0 {
			b = c.batch(c.step(`1`), c.step(`2`))
		}
		s.winner(errLost, func(string) error {
			claim, err := s.store.Claim(s.ctx, b, call)
			return won(claim.First, err)
		})
		first := s.winner(errLost, func(racer string) error {
			if err := s.store.Settle(s.ctx, "r", call, []byte(racer)); err != nil {
				return err
			}
			claim, _, err := s.store.Claimed(s.ctx, "r", call)
			return won(string(claim.Result) == racer, err)
		})
		s.equal("the result", s.claimed("r", call), "settled: "+first)
	}
	s.equal("the number of entries", int64(len(s.entries("r", ledger.EntryFilter{}))), c.Next)
}

func raceAppend(s *suite) {
	c := s.start("r")
	var want []ledger.Entry
	for range rounds {
		first := s.winner(ledger.ErrFork, func(racer string) error {
			rival := c.fork()
			return s.store.Append(s.ctx, rival.batch(rival.step(racer), rival.step(racer)))
		})
		want = append(want, c.step(first), c.step(first))
	}
	// Parallel steps each carry the records so far, and arrive in any order.
	from := len(want)
	for range racers {
		want = append(want, c.step(`"branch"`))
	}
	s.ok(errors.Join(together(racers, func(i int) error {
		return s.store.Append(s.ctx, c.batch(want[from:from+i+1]...))
	})...))
	s.equal("the chain", s.entries("r", ledger.EntryFilter{}), want)
}

func raceHandover(s *suite) {
	for round := range rounds {
		c := s.start(strconv.Itoa(round))
		first := s.winner(ledger.ErrNotOwner, func(racer string) error { return s.store.Handover(s.ctx, c.Run, owner, racer) })
		s.equal("the owner", s.run(c.Run).Owner, first)
	}
}

func raceValues(s *suite) {
	s.start("r")
	for round := range rounds {
		name := strconv.Itoa(round)
		first := s.winner(errLost, func(racer string) error {
			taken, err := s.store.PutValues(s.ctx, "r", []ledger.Value{value(name, "A", racer)})
			return won(len(taken) == 0, err)
		})
		s.equal("the value", s.values("r", ledger.ValueFilter{Names: []string{name}}), []ledger.Value{value(name, "A", first)})
	}
}

func raceSetting(s *suite) {
	var want string
	for range rounds {
		want += s.winner(errLost, func(racer string) error {
			return won(s.store.SwapSetting(s.ctx, ledger.SettingDataKey, want, want+racer))
		})
	}
	got, err := s.store.Setting(s.ctx, ledger.SettingDataKey)
	s.ok(err)
	s.equal("the setting", got, want)
}

// raceSeals seals many runs at once, each twice, among writes that fail.
func raceSeals(s *suite) {
	const runs = 37
	var batches []ledger.Batch
	var seals []attest.Record
	for i := range runs {
		c := s.start(strconv.Itoa(i))
		b := c.batch(c.step(`1`), c.seal("completed"))
		stranger := b
		stranger.Owner = "reset"
		batches, seals = append(batches, b, b, stranger), append(seals, b.Entries[1].Record)
	}
	for i, err := range together(len(batches), func(i int) error { return s.store.Append(s.ctx, batches[i]) }) {
		if batches[i].Owner == owner {
			s.ok(err)
		} else {
			s.refused("another execution", err, ledger.ErrNotOwner)
		}
	}
	s.proveLog(seals...)
}
