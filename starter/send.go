package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/command/launch"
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

// verdict is what a deciding command writes with --json.
type verdict struct {
	Request  string            `json:"request"`
	Decision approval.Answer   `json:"decision"`
	By       string            `json:"by"`
	Taken    bool              `json:"taken"`
	Refusal  *approval.Refusal `json:"refusal,omitempty"`
	*runstate.View
}

func (a *app) send(d approval.Decision, f decideFlags) error {
	key, err := a.loadKey(f.key)
	if err != nil {
		return exit.Usage(err)
	}
	run, _ := approval.RunOf(d.Request)
	r, summary, err := a.readRun(run)
	if errors.Is(err, wire.ErrUnknownRun) {
		return a.refused(approval.Refuse(d.Request, d.By, time.Now().UTC(), fmt.Errorf("%w: %w", approval.ErrNotFound, err)), d)
	}
	if err != nil {
		return err
	}
	defer r.Close()
	l, err := a.newLens(r.Ledger, f.reveal)
	if err != nil {
		return err
	}
	if !summary.Sealed {
		if err := a.canCarry(r.Reader, run); err != nil {
			return err
		}
	}
	if !f.yes && !summary.Sealed {
		if err := a.review(r.Reader, l, d); err != nil {
			return err
		}
	}

	s, err := a.open()
	if err != nil {
		return err
	}
	defer s.Close()
	l.ledger = s.Client.Ledger()
	w := a.watcher(s, r.Reader, l, run)
	if _, err := w.poll(); err != nil {
		return err
	}
	err = s.Client.Decide(a.ctx, d, sign.Options{Key: key})
	if refused, ok := errors.AsType[*runs.Refused](err); ok {
		return a.refused(refused.Refusal, d)
	}
	if err != nil && a.ctx.Err() != nil {
		a.sayf("\nThe decision may have been sent. To see: %s show %s\n", a.self(), run)
	}
	if err != nil {
		return err
	}
	return w.taken(d)
}

// review shows the request to a person at a terminal, and fails unless they agree.
func (a *app) review(reader wire.Reader, l lens, d approval.Decision) error {
	if !a.interactive() {
		return nil
	}
	run, _ := approval.RunOf(d.Request)
	pending, err := runs.Pending(a.ctx, reader, run)
	if err != nil {
		return err
	}
	p := pageOf(a.stderr)
	if i := slices.IndexFunc(pending, func(r approval.Request) bool { return r.ID == d.Request }); i >= 0 {
		c, err := l.card(a.ctx, pending[i])
		if err != nil {
			return err
		}
		p.request(c)
	} else {
		p.printf("That request is not open, so there is nothing to show.\n")
	}
	return a.agree(d)
}

func (a *app) agree(d approval.Decision) error {
	p := pageOf(a.stderr)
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
		if err := a.printJSON(verdict{Request: d.Request, Decision: d.Answer, By: d.By, Refusal: &r}); err != nil {
			return err
		}
	}
	return fmt.Errorf("the decision was refused: %s", escape.Line(r.Message))
}

// taken reports a decision, and carries the run on if nobody else is sure to.
// Whatever becomes of the run, the command has succeeded.
func (w *watcher) taken(d approval.Decision) error {
	if !w.json {
		p := pageOf(w.stdout)
		p.printf("%s %s by %s.\n", p.paint(bold, "Decision taken:"), narrate.Answers[d.Answer].Past, escape.Line(d.By))
	}
	w.mine = d.Request
	err := w.refresh()
	for began := time.Now(); err == nil && !w.idle() && w.needed(began); {
		err = w.advance()
	}
	result := verdict{Request: d.Request, Decision: d.Answer, By: d.By, Taken: true}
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

func (w *watcher) needed(began time.Time) bool {
	return w.session.Hosting() || !outlasts(w.session) && time.Since(began) < guestPatience
}

// printSignal needs a worker only for its key, and only if the home lacks that.
func (a *app) printSignal(d approval.Decision, f decideFlags) error {
	key, err := a.loadKey(f.key)
	if err != nil {
		return exit.Usage(err)
	}
	if key != nil && !f.yes && a.interactive() {
		if err := a.reviewOffline(d, f.reveal); err != nil {
			return err
		}
	}
	options := sign.Options{Key: key}
	if d.Reason != "" || len(d.Args)+len(d.Result) > 0 {
		run, _ := approval.RunOf(d.Request)
		public, err := a.workersKey(run)
		if err != nil {
			return err
		}
		if public == nil {
			a.sayf("With no ledger and no Temporal address, the details cannot be encrypted: Temporal will store them as they are.\n")
		} else {
			options.Seal = mask.Sealer(public)
		}
	}
	payload, err := sign.Make(d, options)
	if err != nil {
		return exit.Usage(err)
	}
	return a.printJSON(payload)
}

// reviewOffline is review for a machine that may not reach the run.
func (a *app) reviewOffline(d approval.Decision, reveal bool) error {
	run, _ := approval.RunOf(d.Request)
	r, _, err := a.readRun(run)
	if err != nil {
		a.sayf("The request cannot be shown: %s\n", escape.Line(err.Error()))
		return a.agree(d)
	}
	defer r.Close()
	return a.review(r.Reader, lens{r.Ledger, reveal, a.self()}, d)
}

// workersKey returns the key that seals a decision's details, or nil if there is nobody to ask.
func (a *app) workersKey(run string) ([]byte, error) {
	if h, err := a.readHome(); err == nil {
		// A ledger that has the run is its workers' ledger.
		if _, err := h.Store.Run(a.ctx, run); err == nil && h.Keys != nil && h.Keys.Bind(a.ctx, h.Store) == nil {
			return h.Keys.PublicKey(), nil
		}
	}
	if outside, err := launch.Outside(); err != nil || !outside {
		return nil, err
	}
	s, err := a.open()
	if err != nil {
		return nil, err
	}
	defer s.Close()
	d, err := s.Client.Describe(a.ctx, "")
	return d.PublicKey, err
}
