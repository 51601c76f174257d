package activities

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"time"

	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// tool checks a call and its grant against today's policy, claims it, and makes it.
func (a *Activities) tool(ctx context.Context, job wire.Job) (wire.Done, error) {
	r, cmd, _, err := take[record.ToolCall](ctx, a.own, job)
	if err != nil {
		return wire.Done{}, err
	}
	e, err := r.toolEffect(ctx, cmd, job)
	if err != nil {
		return wire.Done{}, err
	}
	o, done, err := r.once(ctx, job.Batch, e)
	if err != nil {
		return done, err
	}
	done.Event, err = r.report(ctx, cmd.Call, o, func(ctx context.Context) (json.RawMessage, error) {
		if e.held != nil {
			// An earlier attempt made the call. The result is searched for what that one sent.
			if _, err := r.boundary.Restore(ctx, cmd.Args, everything); err != nil {
				return nil, err
			}
		}
		return r.maskResult(ctx, o.Value, cmd.Hide, cmd.Text && o.Status == "")
	})
	return done, err
}

func (r *run) toolEffect(ctx context.Context, cmd record.ToolCall, job wire.Job) (effect, error) {
	e := effect{call: cmd.Call}
	p, err := plan{}, errAbandoned
	allowed := false
	if !job.Abandon {
		p, err = r.plan(ctx, cmd)
	}
	// A free call that is made only once needs no destination.
	if err == nil && p.Refused == "" && (cmd.Grant != nil || p.Rule != nil || p.policy.Idempotent) {
		err = r.bind(ctx, &p)
	}
	if err == nil {
		allowed, err = r.allowed(ctx, cmd, p)
	}
	if err == nil && allowed {
		err = r.connect(ctx, cmd, p)
	}
	err = r.postpone(ctx, cmd, job.Batch, err)
	if f, failed := errors.AsType[*record.Failure](err); failed {
		e.held = &outcome{Failure: f.Message}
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
		e.resumable = func(claimed string) bool { return claimed == "" && r.scope.Names == "" || r.leadsTo(p, claimed) }
	}
	e.make = func(ctx context.Context, resumed bool) outcome { return r.deliver(ctx, cmd, p, resumed) }
	return e, nil
}

// tighter returns the shorter of two time-outs, where zero means none.
func tighter(a, b time.Duration) time.Duration {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

// key is a call's idempotency key.
func (r *run) key(call int) string {
	return r.vault.Derive("idempotency", []byte(strconv.Itoa(call)))[:32]
}
