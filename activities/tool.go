package activities

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/paraph-go/paraph/internal/step"
	"github.com/paraph-go/paraph/internal/tool"
	"github.com/paraph-go/paraph/internal/wire"
)

const (
	defaultToolTimeout = 5 * time.Minute
	// idempotentTries is the least number of tries for an idempotent call that gets no answer.
	idempotentTries = 3
)

// tool checks a call and its grant against today's policy, claims it, and makes it.
func (a *Activities) tool(ctx context.Context, job wire.Job) (wire.Done, error) {
	r, cmd, _, err := take[step.ToolCall](ctx, a.own, job)
	if err != nil {
		return wire.Done{}, err
	}
	e, err := r.toolEffect(ctx, cmd, job.Abandon)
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

func (r *run) toolEffect(ctx context.Context, cmd step.ToolCall, abandon bool) (effect, error) {
	e := effect{call: cmd.Call}
	p, err := plan{}, errAbandoned
	if !abandon {
		p, err = r.plan(ctx, cmd)
	}
	if f, failed := errors.AsType[*step.Failure](err); failed {
		e.held = &outcome{Failure: f.Message}
		return e, nil
	} else if err != nil {
		return e, err
	}
	if allowed, err := r.allowed(ctx, cmd, p); err != nil || !allowed {
		e.held = &outcome{Withheld: &p.Verdict}
		return e, err
	}
	e.idempotent = p.policy.Idempotent
	e.make = func(ctx context.Context, resumed bool) outcome { return r.deliver(ctx, cmd, p, resumed) }
	return e, nil
}

// transient matches the answers that leave open what an earlier try did, and that
// an idempotent tool may answer otherwise next time.
var transient = regexp.MustCompile(`^(HTTP (408|409|429|5\d\d)|exit status|error)`)

// deliver sends a call, and again only if that is safe: when nothing was sent, or the
// tool is idempotent. doubt is set once some attempt may have taken effect unseen.
func (r *run) deliver(ctx context.Context, cmd step.ToolCall, p plan, doubt bool) outcome {
	call := tool.Call{Args: p.args, Key: r.key(cmd.Call), Idempotent: p.policy.Idempotent, Dir: p.dir}
	timeout := cmp.Or(tighter(cmd.Timeout, time.Duration(p.policy.Timeout)), defaultToolTimeout)
	for try := 1; ; try++ {
		result, err := r.send(context.WithoutCancel(ctx), p.target, call, timeout)
		doubt = doubt || err != nil && !errors.Is(err, tool.ErrNotSent)
		unsettled := err != nil || result.Failed && transient.MatchString(result.Status)
		safe := call.Idempotent || err != nil && !doubt
		if unsettled && safe && (try <= cmd.Retry || doubt && try < idempotentTries) && pause(ctx, try) {
			continue
		}
		switch {
		case err == nil && unsettled && doubt && cmd.Grant != nil:
			return outcome{Unknown: "one try got no answer, and the last got " + result.Status}
		case err == nil && result.Failed:
			return outcome{Value: result.Value, Status: cmp.Or(result.Status, "error")}
		case err == nil:
			return outcome{Value: result.Value}
		case doubt && (!call.Idempotent || cmd.Grant != nil):
			// People allowed this effect, so people are told that it may have happened.
			return outcome{Unknown: err.Error()}
		}
		return outcome{Failure: err.Error()}
	}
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

func (r *run) send(ctx context.Context, to target, call tool.Call, timeout time.Duration) (result tool.Result, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	switch {
	case to.HTTP != nil:
		result, err = tool.HTTP(ctx, *to.HTTP, call)
	case to.MCP != nil:
		result, err = r.mcp.Call(ctx, *to.MCP, to.Remote, call)
	case to.Func != "":
		result, err = tool.Go(ctx, r.config.Catalog.Tools[to.Func].Call, call)
	default:
		result, err = tool.Exec(ctx, to.Exec, to.Env, call)
	}
	if err != nil && ctx.Err() != nil && !errors.Is(err, tool.ErrNotSent) {
		err = fmt.Errorf("no answer came within %s", timeout)
	}
	return result, err
}
