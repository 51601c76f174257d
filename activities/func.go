package activities

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/edge/tool"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// functions runs Go functions and expressions.
type functions struct {
	*Config
	runs   *opener
	claims *claims
	graphs *graphs
}

// call runs a Go function that may have effects, at most once like any tool.
func (f *functions) call(ctx context.Context, job wire.Job) (wire.Done, error) {
	r, cmd, _, err := take[record.FuncCall](ctx, f.runs, f.runs.own, job)
	if err != nil {
		return wire.Done{}, err
	}
	e, err := f.funcEffect(ctx, r, cmd, job.Abandon)
	if err != nil {
		return wire.Done{}, err
	}
	o, done, err := f.claims.once(ctx, r, job.Batch, e)
	if err == nil {
		done.Event, err = reportWrites(ctx, r, cmd, o)
	}
	return done, err
}

// pure runs a Go function that has no effects, so it needs no claim and no round trip.
func (f *functions) pure(ctx context.Context, job wire.Job) (wire.Done, error) {
	r, cmd, _, err := take[record.FuncCall](ctx, f.runs, f.runs.ownOnce, job)
	if err != nil {
		return wire.Done{}, err
	}
	if code := f.Catalog.Funcs[cmd.Func]; code.Call != nil && !code.Pure && !job.Abandon {
		job.Abandon, err = true, record.Failf("the function was pure when the run started, and no longer is")
	}
	var o outcome
	if err != nil {
		o.Failure = err.Error()
	} else if e, err := f.funcEffect(ctx, r, cmd, job.Abandon); err != nil {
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
	event, err := reportWrites(ctx, r, cmd, o)
	return wire.Done{Event: event}, err
}

func (f *functions) funcEffect(ctx context.Context, r *run, cmd record.FuncCall, abandon bool) (effect, error) {
	e := effect{call: cmd.Call}
	state, err := mask.Out(ctx, r.Boundary, jsonv.Encode(cmd.State), mask.Program)
	if abandon {
		err = errAbandoned
	} else if held := f.graphs.heldAt(ctx, r, cmd.Node); held != nil {
		return e, held
	}
	if failure, err := r.Failure(ctx, err); err != nil {
		return e, err
	} else if failure != nil {
		e.held = &outcome{Failure: failure.Message}
		return e, nil
	}
	call := tool.Call{Args: state, Key: r.key(cmd.Command)}
	e.make = func(ctx context.Context, _ bool) outcome {
		for try := 1; ; try++ {
			o, unsent := f.invoke(ctx, cmd, call)
			if o.Value != nil || try > cmd.Retry || ctx.Err() != nil || !cmd.Pure && (!unsent || !pause(ctx, try)) {
				return o
			}
		}
	}
	return e, nil
}

func (f *functions) invoke(ctx context.Context, cmd record.FuncCall, call tool.Call) (o outcome, unsent bool) {
	if !cmd.Pure {
		ctx = context.WithoutCancel(ctx)
	}
	timeout := cmp.Or(cmd.Timeout, defaultToolTimeout)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	switch result := tool.Go(ctx, f.Catalog.Funcs[cmd.Func].Call, call); {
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

func reportWrites(ctx context.Context, r *run, cmd record.FuncCall, o outcome) (json.RawMessage, error) {
	return o.report(ctx, r, cmd.Call, func(ctx context.Context) (json.RawMessage, error) {
		return r.Writes(ctx, o.Value, cmd.Hide, cmd.NoLog)
	})
}

// evaluate does for the Machine what needs real values.
func (f *functions) evaluate(ctx context.Context, job wire.Job) (wire.Done, error) {
	r, cmd, _, err := take[record.Evaluate](ctx, f.runs, f.runs.own, job)
	if err == nil && !job.Abandon {
		err = f.lacks(r.scope.Protection)
	}
	if err != nil {
		return wire.Done{}, err
	}
	e, err := r.Evaluate(ctx, cmd)
	return wire.Done{Event: jsonv.Encode(e)}, err
}
