package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/sign"
	"github.com/paraph-go/paraph/internal/service/runs"
)

// guestPatience outlasts the time for which a departing host waits for its
// guests, so that a run is not left between two commands that both exit.
const guestPatience = 3 * time.Second

// receipt is what a deciding command writes with --json.
type receipt struct {
	Request  string            `json:"request"`
	Decision approval.Answer   `json:"decision"`
	By       string            `json:"by"`
	Taken    bool              `json:"taken"`
	Refusal  *approval.Refusal `json:"refusal,omitempty"`
	*runstate.View
}

// ballot is a decision on its way to a run.
type ballot struct {
	approval.Decision
	run string
	key ssh.Signer
	// ask is set if a person at the terminal is to see the request and agree first.
	ask bool
}

func (a *app) send(b ballot) error {
	d := b.Decision
	l, summary, err := a.revealRun(b.run)
	if errors.Is(err, wire.ErrUnknownRun) {
		return a.refused(approval.Refuse(d.Request, d.By, time.Now().UTC(), fmt.Errorf("%w: %w", approval.ErrNotFound, err)), d)
	}
	if err != nil {
		return err
	}
	if !summary.Sealed {
		if err := a.site.CanCarry(a.ctx, l.reader, b.run); err != nil {
			return exit.Usagef("nothing was sent: with no worker running, this command carries the run on, "+
				"so it needs the graph's file and variables.\n%w", err)
		}
	}
	if b.ask && !summary.Sealed {
		if err := l.review(b); err != nil {
			return err
		}
	}

	s, err := a.site.Open(a.ctx)
	if err != nil {
		return err
	}
	w := l.watch(s, b.run)
	if _, err := w.poll(); err != nil {
		return err
	}
	err = s.Client.Decide(a.ctx, d, sign.Options{Key: b.key})
	if refused, ok := errors.AsType[*runs.Refused](err); ok {
		return a.refused(refused.Refusal, d)
	}
	if err != nil && a.ctx.Err() != nil {
		a.sayf("\nThe decision may have been sent. To see: %s show %s\n", a.self(), b.run)
	}
	if err != nil {
		return err
	}
	return w.taken(d)
}

// review shows the request to the person at the terminal, and fails unless they agree.
func (l lens) review(b ballot) error {
	pending, err := runs.Pending(l.ctx, l.reader, b.run)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(pending, func(r approval.Request) bool { return r.ID == b.Request }); i < 0 {
		l.sayf("That request is not open, so there is nothing to show.\n")
	} else if err := l.request(l.stderr, pending[i]); err != nil {
		return err
	}
	return l.agree(b.Decision)
}

func (a *app) agree(d approval.Decision) error {
	p := a.stderr
	if len(d.Args) > 0 {
		p.printf("\nYou approve these arguments instead:\n")
		p.quote(escape.JSON(d.Args))
	}
	p.printf("\n")
	yes, err := a.confirm(p.paint(bold, narrate.Answers[d.Answer].Confirm+" as "+escape.Line(d.By)+"?"))
	if err != nil || yes {
		return err
	}
	p.printf("Nothing was signed or sent.\n")
	return exit.Silent(exit.Failed)
}

func (a *app) refused(r approval.Refusal, d approval.Decision) error {
	if a.json {
		if err := a.printJSON(receipt{Request: d.Request, Decision: d.Answer, By: d.By, Refusal: &r}); err != nil {
			return err
		}
	}
	if d.Answer == approval.Reply {
		return fmt.Errorf("the answer was refused: %s", escape.Line(strings.TrimPrefix(r.Message, approval.ErrMalformed.Error()+": ")))
	}
	return fmt.Errorf("the decision was refused: %s", escape.Line(r.Message))
}

// taken reports a decision, and carries the run on if nobody else is sure to.
// Whatever becomes of the run, the command has succeeded.
func (w *watcher) taken(d approval.Decision) error {
	if d.Answer == approval.Reply && !w.json {
		w.printf("%s\n", w.stdout.paint(bold, "Answer taken."))
	} else if !w.json {
		w.printf("%s %s by %s.\n", w.stdout.paint(bold, "Decision taken:"), narrate.Answers[d.Answer].Past, escape.Line(d.By))
	}
	w.mine = d.Request
	err := w.carry()
	result := receipt{Request: d.Request, Decision: d.Answer, By: d.By, Taken: true}
	if w.endLine(); err == nil {
		var v runstate.View
		if v, err = w.conclude(); err == nil {
			result.View = &v
		}
	}
	switch {
	case w.ctx.Err() != nil:
		w.farewell()
	case err != nil:
		w.sayf("The run could not be followed: %s\n", escape.Line(err.Error()))
	}
	if w.json {
		return w.printJSON(result)
	}
	return nil
}

// carry follows a run for as long as it needs this process to move.
func (w *watcher) carry() error {
	err := w.refresh()
	for began := time.Now(); err == nil && !w.idle() && w.needed(began); {
		err = w.advance()
	}
	return err
}

// longWait is the most of a wait node's time that a deciding command sits through.
const longWait = 10 * time.Second

func (w *watcher) needed(began time.Time) bool {
	// Neither a long wait nor an outside agent's next call is for this command to see.
	if len(w.state.Calls) == 0 && (time.Until(w.state.Until()) > longWait || w.state.Listening) {
		return false
	}
	return w.session.Hosting() || !w.session.Outlasts() && time.Since(began) < guestPatience
}

// printSignal needs a worker only for its key, and only if the home lacks that.
func (a *app) printSignal(b ballot) error {
	if b.key != nil && b.ask {
		if err := a.reviewOffline(b); err != nil {
			return err
		}
	}
	options := sign.Options{Key: b.key}
	if b.Reason != "" || len(b.Args)+len(b.Result)+len(b.Value) > 0 {
		public, err := a.site.WorkersKey(a.ctx, b.run)
		if err != nil {
			return err
		}
		if public == nil {
			a.sayf("With no ledger and no Temporal address, the details cannot be encrypted: Temporal will store them as they are.\n")
		} else {
			options.Seal = mask.Sealer(public)
		}
	}
	payload, err := sign.Make(b.Decision, options)
	if err != nil {
		return exit.Usage(err)
	}
	return a.printJSON(payload)
}

// reviewOffline is review for a machine that may not reach the run.
func (a *app) reviewOffline(b ballot) error {
	l, _, err := a.readRun(b.run)
	if err != nil {
		a.sayf("The request cannot be shown: %s\n", escape.Line(err.Error()))
		return a.agree(b.Decision)
	}
	return l.review(b)
}
