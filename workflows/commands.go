package workflows

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
)

const (
	// Activities time their own calls. Heartbeats are what notices a dead worker.
	activityTimeout  = 30 * 24 * time.Hour
	heartbeatTimeout = 5 * time.Second
	localTimeout     = wire.PureLimit + time.Minute
	// Activities fail only when the worker or the ledger does, and are retried until
	// those are back. A call's own failure is a result.
	firstRetry = 500 * time.Millisecond
	lastRetry  = 10 * time.Second
	// Each try of a local activity adds to the history, so a long outage slows them down to this.
	slowestRetry = 10 * time.Minute
	// maxFlights is far inside Temporal's limit on pending activities.
	maxFlights = 200
	// maxResent is the largest command that goes to its activity whole although the ledger
	// has it. It keeps a wide fan-out inside Temporal's 4 MiB for one workflow task.
	maxResent = 8 << 10
)

// commandHeader is what the driver reads of a command.
type commandHeader struct {
	Call  int    `json:"call"`
	Node  string `json:"node"`
	Model string `json:"model"`
	Tool  string `json:"tool"`
	Func  string `json:"func"`
	Pure  bool   `json:"pure"`
}

// queued is a command that waits for its activity.
type queued struct {
	record.Record
	// Stub is set if Data holds only its header.
	Stub bool `json:"stub,omitempty"`
	// Outage is set on a model call that is to be attempted again, and NotBefore says when.
	Outage    wire.Outage `json:"outage,omitzero"`
	NotBefore time.Time   `json:"notBefore,omitzero"`
}

// shrink leaves the contents of a command to the ledger, which must have it before it is launched.
func (q *queued) shrink() {
	q.Data, q.Stub = jsonv.Encode(record.Read[commandHeader](q.Record)), true
}

// routes gives each kind of command its activity.
var routes = map[record.Kind]struct{ activity, local, verb string }{
	record.KindModelCall: {activity: wire.ModelActivity, verb: "model"},
	record.KindToolCall:  {activity: wire.ToolActivity, verb: "tool"},
	record.KindFuncCall:  {activity: wire.FuncActivity, local: wire.PureActivity, verb: "func"},
	record.KindToolCheck: {local: wire.CheckActivity, verb: "check"},
	record.KindEvaluate:  {local: wire.EvaluateActivity, verb: "evaluate"},
	record.KindReply:     {local: wire.ReplyActivity, verb: "reply"},
}

func answer(command record.Record, done wire.Done) record.Record {
	return record.Record{Kind: command.Kind.Answer(), Data: done.Event}
}

// summary labels an activity in the web UI, which shows it as plain text.
func summary(r record.Record, h commandHeader) string {
	return escape.Line(fmt.Sprintf("%s: %s %s", h.Node, routes[r.Kind].verb, h.Model+h.Tool+h.Func))
}

func withOptions(ctx workflow.Context, summary string) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: activityTimeout,
		HeartbeatTimeout:    heartbeatTimeout,
		WaitForCancellation: true,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: firstRetry, MaximumInterval: lastRetry},
		Summary:             summary,
	})
}

// final strips Temporal's wrapping from an error that ends the execution.
func final(err error) error {
	if f := wire.Final(err); f != nil {
		return f
	}
	return err
}

// locally runs a local activity until it succeeds or finds that the execution must end.
func (d *driver) locally(name, summary string, input, result any) error {
	ctx := workflow.WithLocalActivityOptions(d.ctx, workflow.LocalActivityOptions{
		StartToCloseTimeout: localTimeout,
		RetryPolicy:         &temporal.RetryPolicy{MaximumAttempts: 1},
		Summary:             summary,
	})
	began := workflow.Now(ctx)
	for pause := firstRetry; ; pause = min(2*pause, max(lastRetry, workflow.Now(ctx).Sub(began)/20), slowestRetry) {
		err := workflow.ExecuteLocalActivity(ctx, name, input).Get(ctx, result)
		if f := wire.Final(err); err == nil || f != nil {
			d.held = ""
			return f
		}
		if cause, ok := errors.AsType[*temporal.ApplicationError](err); ok {
			d.held = cause.Message()
		}
		// A job that cannot be done, say for want of its graph, must not outlast a cancellation.
		job, isJob := input.(wire.Job)
		giveUp := func() bool { return isJob && !job.Abandon && d.outer.Err() != nil }
		if _, err := workflow.AwaitWithTimeout(ctx, pause, giveUp); err != nil {
			return err
		}
		if giveUp() {
			job.Abandon = true
			input = job
			// The run must hear that it is cancelled before it hears of the abandoned job, or it would fail for that.
			if !d.Stopped && workflow.GetVersion(ctx, "cancel-while-held", workflow.DefaultVersion, 1) == 1 {
				if err := d.stop(cancelled); err != nil {
					return err
				}
			}
		}
	}
}

func (d *driver) answerLocally() error {
	r := d.Local[0]
	d.Local = d.Local[1:]
	var done wire.Done
	job := wire.Job{Scope: d.Scope, Command: r.Data, Abandon: d.Stopped}
	if err := d.locally(routes[r.Kind].local, summary(r, record.Read[commandHeader](r)), job, &done); err != nil {
		return err
	}
	return d.apply(answer(r, done))
}

// flight is a command whose activity has been scheduled or, if it is resting, whose timer has.
type flight struct {
	resting bool
	command queued
	call    int
	future  workflow.Future
	cancel  workflow.CancelFunc
}

// launchable reports whether a queued command can be given an activity now.
func (d *driver) launchable() bool {
	return len(d.Queue) > 0 && len(d.flying) < maxFlights && !d.tired()
}

// launch schedules the next command. A lone one takes the unsent records along,
// which saves a round trip. Otherwise they are written first.
func (d *driver) launch() error {
	if d.rest() {
		return nil
	}
	j := &d.journal
	if len(j.unsent) > 0 && (len(d.Queue) > 1 || len(d.Unannounced) > 0 || j.riding > j.head.Next) {
		return d.flush()
	}
	r := d.Queue[0]
	d.Queue = d.Queue[1:]
	h := record.Read[commandHeader](r.Record)
	job := wire.Job{Scope: d.Scope, Command: r.Data, Batch: d.batch(len(j.unsent))}
	switch r.Kind {
	case record.KindModelCall:
		job.Outage, job.Heard = r.Outage, d.Heard
	case record.KindToolCall:
		job.Output = d.Machine.Output(h.Call)
	}
	if r.Stub || len(r.Data) > maxResent && r.Seq > 0 && r.Seq < j.head.Next {
		job.Command, job.Seq = nil, r.Seq
	}
	job.Abandon = d.Stopped || slices.Contains(d.Abandoned, h.Call)
	d.Abandoned = slices.DeleteFunc(d.Abandoned, func(call int) bool { return call == h.Call })
	if n := len(j.unsent); n > 0 {
		j.riding = j.next()
		if bytes.Equal(j.unsent[n-1].Data, r.Data) {
			job.Command = nil
		}
	}
	f := &flight{command: r, call: h.Call}
	ctx := withOptions(d.ctx, summary(r.Record, h))
	ctx, f.cancel = workflow.WithCancel(ctx)
	f.future = workflow.ExecuteActivity(ctx, routes[r.Kind].activity, job)
	d.flying = append(d.flying, f)
	return nil
}

// abandon gives up a model call, whether it is queued or in flight.
func (d *driver) abandon(call int) {
	if i := slices.IndexFunc(d.flying, func(f *flight) bool { return f.call == call }); i >= 0 {
		d.flying[i].cancel()
		return
	}
	d.Abandoned = append(d.Abandoned, call)
}

// land feeds an activity's result to the Machine.
func (d *driver) land(f *flight) error {
	d.flying = slices.DeleteFunc(d.flying, func(other *flight) bool { return other == f })
	if f.resting && f.future.Get(d.ctx, nil) == nil {
		f.command.NotBefore = time.Time{}
		d.Queue = append(d.Queue, f.command)
		return nil
	}
	var done wire.Done
	err := f.future.Get(d.ctx, &done)
	if err := wire.Final(err); err != nil {
		return err
	}
	if err == nil {
		d.acknowledge(done)
		if done.Heard != "" && !slices.Contains(d.Heard, done.Heard) {
			d.Heard = append(d.Heard, done.Heard)
		}
		if done.Outage != nil && d.postpone(f.command, done) || done.Outage == nil && d.apply(answer(f.command.Record, done)) == nil {
			return nil
		}
	}
	// The activity was cancelled, or someone ended it by hand. Only the ledger
	// knows whether the call was made, so ask again without making it.
	d.journal.riding = 0
	d.Queue, d.Abandoned = append(d.Queue, f.command), append(d.Abandoned, f.call)
	return nil
}
