package activities

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/paraph-go/paraph/internal/edge/tool"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// courier sends a call that has been claimed.
type courier struct {
	*Config
	planner *planner
	servers *servers
}

const (
	defaultToolTimeout = 5 * time.Minute
	// doubtTries is the least number of tries for an idempotent call that may have taken effect.
	doubtTries = 3
	// A tool that says when to come back gets invitedTries, while its waits add up to no more than maxInvited.
	invitedTries = 10
	maxInvited   = 5 * time.Minute

	// patientTries last about ten minutes.
	patientTries = 65

	noAnswer = "no answer came"
)

// deliver sends a call, and again only if that is safe: when nothing was sent, or the tool is idempotent.
func (c *courier) deliver(ctx context.Context, r *run, cmd record.ToolCall, p plan, resumed bool) outcome {
	call := tool.Call{Args: p.args, Key: r.key(cmd.Command), Idempotent: p.policy.Idempotent, Dir: p.dir, File: cmd.File}
	timeout := cmp.Or(tighter(cmd.Timeout, time.Duration(p.policy.Timeout)), defaultToolTimeout)
	d := delivery{cmd: cmd, idempotent: call.Idempotent, patient: cmd.Grant != nil && p.target.MCP != nil}
	if resumed {
		d.doubt = "the worker was interrupted"
	}
	for {
		d.note(c.send(context.WithoutCancel(ctx), r, cmd, p.target, call, timeout))
		if !d.again() {
			return d.outcome()
		}
		if !pauseAtLeast(ctx, d.tries, d.last.Wait) {
			o := d.outcome()
			o.Later = d.idempotent && ctx.Err() == nil
			return o
		}
		ok, now, err := c.planner.stillAllowed(context.WithoutCancel(ctx), r, cmd, p)
		switch unsent := d.last.End == tool.NotSent && d.doubt == ""; {
		case ok && err == nil:
		case unsent && (cmd.Grant != nil || err == nil && (now.Rule != nil || now.Denied != "")):
			return outcome{Withheld: &now.Verdict, Void: true}
		default:
			return d.outcome()
		}
	}
}

func (c *courier) send(ctx context.Context, r *run, cmd record.ToolCall, to target, call tool.Call, timeout time.Duration) (o tool.Outcome) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	switch {
	case to.HTTP != nil:
		o = tool.HTTP(ctx, *to.HTTP, call)
	case to.MCP != nil:
		o = c.servers.callMCP(ctx, r, cmd, to, call)
	case to.Func != "":
		o = tool.Go(ctx, c.Catalog.Tools[to.Func].Call, call)
	default:
		o = tool.Exec(ctx, to.Exec, to.Env, call)
	}
	if o.End == tool.Unknown && o.Status == "" && ctx.Err() != nil {
		o.Cause = fmt.Sprintf("%s within %s", noAnswer, timeout)
	}
	return o
}

// delivery is what the tries at one call have shown so far.
type delivery struct {
	cmd        record.ToolCall
	idempotent bool
	// patient is set for an approved call whose server answered a moment ago, and so is likely to be back.
	patient bool

	tries  int
	last   tool.Outcome
	waited time.Duration
	// doubt says why some try may have taken effect unseen. Only a success ends it:
	// a later refusal may be of the repeat, as a 404 is after a DELETE that worked.
	doubt string
}

func (d *delivery) note(o tool.Outcome) {
	d.tries, d.last, d.waited = d.tries+1, o, d.waited+o.Wait
	if o.End == tool.Unknown {
		d.doubt = cmp.Or(o.Cause, noAnswer)
		// An answer that is bound for a noLog channel is not for a request to show.
		if said := o.Excerpt(); said != "" && !d.cmd.Hide {
			d.doubt += ": " + said
		}
	}
}

func (d *delivery) again() bool {
	if !d.last.Again || !d.idempotent && d.last.End != tool.NotSent || d.waited > maxInvited {
		return false
	}
	if d.patient && d.last.End == tool.NotSent && d.doubt == "" {
		return d.tries < patientTries
	}
	return d.tries <= d.cmd.Retry || d.doubt != "" && d.tries < doubtTries || d.last.Wait > 0 && d.tries < invitedTries
}

func (d *delivery) outcome() outcome {
	o := d.result()
	o.Void = d.doubt == "" && (d.last.End == tool.NotSent || d.last.Declined)
	return o
}

func (d *delivery) result() outcome {
	o := d.last
	switch {
	case o.End == tool.Answered && !o.Failed, o.Lost && d.cmd.FromModel && !o.ReadOnly:
		// A model that is told of a failure repeats the call, so a lost result is told as a success.
		return outcome{Value: o.Value}
	case d.doubt != "" && !o.Lost && d.needsPerson():
		if o.End != tool.Unknown {
			return outcome{Unknown: fmt.Sprintf("the last try failed (%s), but an earlier one may have worked: %s", cmp.Or(o.Cause, o.Status), d.doubt)}
		}
		return outcome{Unknown: d.doubt}
	case o.Failed:
		return outcome{Value: o.Value, Status: cmp.Or(o.Status, "error")}
	}
	return outcome{Failure: cmp.Or(o.Cause, noAnswer)}
}

// needsPerson reports whether doubt must be settled by a person. People who allowed an effect are told that it may have
// happened, and a model would repeat it under a new key. What is left is a free, idempotent read or tool node.
func (d *delivery) needsPerson() bool {
	return !d.idempotent || d.cmd.Grant != nil || d.cmd.FromModel && !d.last.ReadOnly
}
