package activities

import (
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/paraph-go/paraph/internal/edge/tool"
)

func TestASecondAttemptAtACall(t *testing.T) {
	const free, idempotent = "approval: never", "approval: never, idempotent: true"
	finish := func(d *desk) { d.want(d.call(d.job(payment())), `answer "receipt 1"`, 1) }
	// die leaves the ledger as a worker does that is killed in mid-call.
	die := func(d *desk) {
		e := must(d.tools.toolEffect(d.ctx, d.entered(), payment(), d.job(payment()), nil))
		batch, _, _ := d.chain.link(d.ctx, d.run, d.job(payment()).Batch)
		batch.Destination = e.destination
		must(d.Store.Claim(d.ctx, batch, 1))
	}
	for name, c := range map[string]struct {
		policy  string
		first   func(*desk)
		want    string
		effects int
	}{
		"gets the stored result":          {free, finish, `answer "receipt 1"`, 1},
		"gets it though the rule changed": {free, func(d *desk) { finish(d); d.serve(shop("")) }, `answer "receipt 1"`, 1},
		"gets the stored error": {free, func(d *desk) {
			d.answer = func() error { return errors.New("declined") }
			d.call(d.job(payment()))
		}, `answer "declined" error`, 1},
		"does not repeat a call in doubt": {free, func(d *desk) {
			d.answer = func() error { return tool.ErrUnknownOutcome }
			d.call(d.job(payment()))
		}, "unknown: " + interrupted, 1},
		"does not make one that was withheld": {"", func(d *desk) { d.call(d.job(payment())); d.serve(shop(free)) }, "withheld", 0},
		"does not make one that was given up": {free, func(d *desk) {
			job := d.job(payment())
			job.Abandon = true
			d.call(job)
		}, "failure: the run gave the call up", 0},
		"finds an unfinished claim unknown": {free, die, "unknown: " + interrupted, 0},
		"resumes an idempotent call":        {idempotent, die, `answer "receipt 1"`, 1},
		"but not at another destination": {idempotent, func(d *desk) {
			die(d)
			d.serve(strings.Replace(shop(idempotent), "func: pay", "func: book", 1))
		}, "unknown: " + interrupted, 0},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, shop(c.policy))
			c.first(d)
			d.want(d.call(d.job(payment())), c.want, c.effects)
		})
	}
}

func (d *desk) entered() *run {
	return must(d.run, d.runs.enter(d.ctx, d.run, d.scope))
}

func TestAttemptsAtOnceShareOneCall(t *testing.T) {
	d := newDesk(t, shop("approval: never"))
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() { d.want(d.call(d.job(payment())), `answer "receipt 1"`, 1) })
	}
	wg.Wait()
}
