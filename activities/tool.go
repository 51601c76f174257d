package activities

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/core/policy"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/edge/tally"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/ledger"
)

// tools is the one path from a tool call to its effect.
type tools struct {
	*Config
	runs    *opener
	claims  *claims
	planner *planner
	servers *servers
	courier *courier
}

// check tells the Machine whether a call can be made, and who must allow it.
func (t *tools) check(ctx context.Context, job wire.Job) (wire.Done, error) {
	r, cmd, _, err := take[record.ToolCall](ctx, t.runs, t.runs.own, job)
	if err != nil {
		return wire.Done{}, err
	}
	book := t.planner.book(r, cmd)
	if cmd.Undone > 0 {
		if err := book.Void(ctx, cmd.Undone); err != nil {
			return wire.Done{}, err
		}
	}
	p, err := plan{}, errAbandoned
	if !job.Abandon {
		p, err = t.planner.plan(ctx, r, cmd, book)
	}
	if err == nil && p.Refused == "" {
		err = r.present(ctx, cmd, &p)
	}
	checked := record.ToolChecked{Verdict: p.Verdict}
	checked.Answer, err = r.Answer(ctx, cmd.Call, err)
	return wire.Done{Event: jsonv.Encode(checked)}, err
}

// call checks a call and its grant against today's policy, claims it, and makes it.
func (t *tools) call(ctx context.Context, job wire.Job) (wire.Done, error) {
	r, cmd, _, err := take[record.ToolCall](ctx, t.runs, t.runs.own, job)
	if err != nil {
		return wire.Done{}, err
	}
	o, done, held, err := t.make(ctx, r, cmd, job)
	for errors.Is(err, ledger.ErrOvertaken) {
		o, done, held, err = t.make(ctx, r, cmd, job)
	}
	if err != nil {
		return done, err
	}
	done.Event, err = o.report(ctx, r, cmd.Call, func(ctx context.Context) (json.RawMessage, error) {
		if held {
			// An earlier attempt made the call. The result is searched for what that one sent.
			if _, err := mask.Out(ctx, r.Boundary, cmd.Args, mask.Worker); err != nil {
				return nil, err
			}
		}
		return r.Result(ctx, cmd, job.Output, o.Value, o.Status != "")
	})
	return done, err
}

// make reads a call's totals and claims it on the strength of them. held is set if this attempt would not have made it.
func (t *tools) make(ctx context.Context, r *run, cmd record.ToolCall, job wire.Job) (o outcome, done wire.Done, held bool, err error) {
	book := t.planner.book(r, cmd)
	counting, leave := book, func() {}
	if hasTotal(r, cmd) {
		// An earlier attempt may have claimed the call, which then must not count against itself.
		if _, claimed, err := t.Store.Claimed(ctx, r.row.ID, cmd.Call); err != nil {
			return o, done, false, err
		} else if claimed {
			counting = nil
		} else if leave, err = t.claims.hold(ctx, "totals of "+book.Tool); err != nil { // so that only other processes can overtake it
			return o, done, false, err
		}
		defer leave()
	}
	e, err := t.toolEffect(ctx, r, cmd, job, counting)
	if err != nil {
		return o, done, false, err
	}
	if e.claimed = leave; e.held == nil {
		e.entry, e.after = tally.Entry(book.Tool, r.row, book.Earlier, cmd, time.Now()), book.After
	}
	o, done, err = t.claims.once(ctx, r, job.Batch, e)
	if ctx = context.WithoutCancel(ctx); err == nil && o.Void {
		err = book.Void(ctx, cmd.Call)
	}
	if err == nil && e.held == nil {
		err = book.Update(ctx)
	}
	return o, done, e.held != nil, err
}

func hasTotal(r *run, cmd record.ToolCall) bool {
	rules, _ := policy.Pinned(cmd) // planning refuses rules that cannot be read
	if r.served != nil && r.served.GraphAt(cmd.Node) != nil {
		rules = append(rules, r.served.GraphAt(cmd.Node).PolicyOf(cmd.Tool).Approval.List()...)
	}
	return slices.ContainsFunc(rules, func(rule graph.Approval) bool { return rule.Total != nil })
}

func (t *tools) toolEffect(ctx context.Context, r *run, cmd record.ToolCall, job wire.Job, book *tally.Book) (effect, error) {
	e := effect{call: cmd.Call}
	p, err := plan{}, errAbandoned
	allowed := false
	if !job.Abandon {
		p, err = t.planner.plan(ctx, r, cmd, book)
	}
	// A free call that is made only once needs no destination.
	if err == nil && p.Refused == "" && (cmd.Grant != nil || p.Rule != nil || p.policy.Idempotent) {
		err = r.present(ctx, cmd, &p)
	}
	if err == nil {
		allowed, err = t.planner.allowed(ctx, r, cmd, p)
	}
	if err == nil && allowed {
		err = t.servers.connect(ctx, r, cmd, p)
	}
	err = t.postpone(ctx, r, cmd, job.Batch, err)
	if f, failed := errors.AsType[*record.Failure](err); failed {
		e.held = &outcome{Failure: f.Message, Void: true}
		return e, nil
	} else if err != nil {
		return e, err
	}
	if !allowed {
		e.held = &outcome{Withheld: &p.Verdict}
		return e, nil
	}
	if e.destination = p.Binding; p.policy.Idempotent {
		// A claim of the first release names no destination.
		e.resumable = func(claimed string) bool {
			return claimed == "" && r.scope.Names == "" || r.locator().leadsTo(p, claimed)
		}
	}
	kept, err := r.Kept(ctx, cmd.Args, p.args)
	e.make = func(ctx context.Context, resumed bool) outcome {
		o := t.courier.deliver(ctx, r, cmd, p, resumed)
		o.Kept = kept
		return o
	}
	return e, err
}

// tighter returns the shorter of two time-outs, where zero means none.
func tighter(a, b time.Duration) time.Duration {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

// postpone keeps an approval from being spent on a call that could not be sent. It turns
// such a failure into an error that Temporal shows and retries, and returns any other as it is.
func (t *tools) postpone(ctx context.Context, r *run, cmd record.ToolCall, b wire.Batch, cause error) error {
	if _, ok := errors.AsType[unreachable](cause); !ok || cmd.Grant == nil {
		return cause
	}
	// A call that an earlier attempt claimed has its outcome, and needs no server.
	if _, claimed, err := t.Store.Claimed(ctx, r.row.ID, cmd.Call); err != nil {
		return err
	} else if claimed {
		return cause
	}
	// The decision rides with the call, and must not wait with it.
	if _, err := t.claims.chain.write(ctx, r, b); err != nil {
		return err
	}
	message, err := r.Quote(ctx, cause.Error())
	if err != nil {
		return err
	}
	return fmt.Errorf("the approved call of %s is waiting, and will be made once its server is back; mend the server or cancel the run: %s", cmd.Tool, message)
}
