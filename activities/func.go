package activities

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/tool"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/inspect"
)

// function runs a Go function that may have effects, at most once like any tool.
func (a *Activities) function(ctx context.Context, job wire.Job) (wire.Done, error) {
	r, cmd, _, err := take[record.FuncCall](ctx, a.own, job)
	if err != nil {
		return wire.Done{}, err
	}
	e, err := r.funcEffect(ctx, cmd, job.Abandon)
	if err != nil {
		return wire.Done{}, err
	}
	o, done, err := r.once(ctx, job.Batch, e)
	if err == nil {
		done.Event, err = r.reportWrites(ctx, cmd, o)
	}
	return done, err
}

// pure runs a Go function that has no effects, so it needs no claim and no round trip.
func (a *Activities) pure(ctx context.Context, job wire.Job) (wire.Done, error) {
	r, cmd, _, err := take[record.FuncCall](ctx, a.ownOnce, job)
	if err != nil {
		return wire.Done{}, err
	}
	if code := a.config.Catalog.Funcs[cmd.Func]; code.Call != nil && !code.Pure && !job.Abandon {
		job.Abandon, err = true, failf("the function was pure when the run started, and no longer is")
	}
	var o outcome
	if err != nil {
		o.Failure = err.Error()
	} else if e, err := r.funcEffect(ctx, cmd, job.Abandon); err != nil {
		return wire.Done{}, err
	} else if e.held != nil {
		o = *e.held
	} else {
		bounded, cancel := context.WithTimeout(ctx, wire.PureLimit)
		defer cancel()
		if o = e.make(bounded, false); o.Value == nil && bounded.Err() != nil {
			o = outcome{Failure: fmt.Sprintf("a pure function has %s for all its tries; a slower one must not be marked pure", wire.PureLimit)}
		}
	}
	o.Failure, o.Unknown = cmp.Or(o.Failure, o.Unknown), ""
	event, err := r.reportWrites(ctx, cmd, o)
	return wire.Done{Event: event}, err
}

func (r *run) funcEffect(ctx context.Context, cmd record.FuncCall, abandon bool) (effect, error) {
	e := effect{call: cmd.Call}
	state, err := r.boundary.Restore(ctx, jsonv.Encode(cmd.State), inspect.Program)
	if abandon {
		err = errAbandoned
	} else if held := r.heldAt(ctx, cmd.Node); held != nil {
		return e, held
	}
	if f, err := r.failure(ctx, err); err != nil {
		return e, err
	} else if f != nil {
		e.held = &outcome{Failure: f.Message}
		return e, nil
	}
	call := tool.Call{Args: state, Key: r.key(cmd.Call)}
	e.make = func(ctx context.Context, _ bool) outcome {
		for try := 1; ; try++ {
			o, unsent := r.invoke(ctx, cmd, call)
			if o.Value != nil || try > cmd.Retry || ctx.Err() != nil || !cmd.Pure && (!unsent || !pause(ctx, try)) {
				return o
			}
		}
	}
	return e, nil
}

func (r *run) invoke(ctx context.Context, cmd record.FuncCall, call tool.Call) (o outcome, unsent bool) {
	if !cmd.Pure {
		ctx = context.WithoutCancel(ctx)
	}
	timeout := cmp.Or(cmd.Timeout, defaultToolTimeout)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	switch result := tool.Go(ctx, r.config.Catalog.Funcs[cmd.Func].Call, call); {
	case result.End == tool.NotSent:
		return outcome{Failure: result.Cause}, true
	case result.End == tool.Unknown && ctx.Err() != nil:
		o.Unknown = "it did not return within " + timeout.String()
	case result.End == tool.Unknown:
		o.Unknown = cmp.Or(result.Cause, noAnswer)
	case result.Failed:
		o.Failure = cmp.Or(jsonv.Text(result.Value), "it returned an error")
	default:
		o.Value = result.Value
	}
	return o, false
}

func (r *run) reportWrites(ctx context.Context, cmd record.FuncCall, o outcome) (json.RawMessage, error) {
	return r.report(ctx, cmd.Call, o, func(ctx context.Context) (json.RawMessage, error) {
		return r.maskWrites(ctx, o.Value, cmd.Hide, cmd.NoLog)
	})
}
