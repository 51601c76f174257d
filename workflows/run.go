package workflows

import (
	"fmt"
	"time"

	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/core/machine"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// driver runs one Temporal execution of a run.
type driver struct {
	// ctx outlives cancellation, since a cancelled run still records and seals. outer does not.
	ctx, outer workflow.Context
	carried
	journal journal
	// owner is the execution that the ledger was told owns the run.
	owner string

	signals workflow.ReceiveChannel
	backlog [][]byte
	// visits are an outside agent's messages, and visited those of them that the last execution left.
	visits  workflow.ReceiveChannel
	visited [][]byte
	// flying holds the commands whose activities have been scheduled, in order.
	flying  []*flight
	notices []*notice
	alarm   alarm
	// announces is whether the worker last heard from notifies people.
	announces bool
	// held says why the local activity in hand is being tried again.
	held string
	// parked is set until the state has been read from the vault, and unparked is how many bytes of history that took.
	parked   bool
	unparked int
	// stale is set when the web UI's details need rewriting.
	stale bool
}

// carried is the driver's state that goes on through continue-as-new.
type carried struct {
	Machine *machine.Machine `json:"machine"`
	Scope   wire.Scope       `json:"scope"`
	Now     time.Time        `json:"now"`
	// Local holds the commands that wait for a local activity, and Queue those that wait for any other.
	Local []record.Record `json:"local,omitempty"`
	Queue []queued        `json:"queue,omitempty"`
	// Abandoned lists the queued commands that must not be carried out any more.
	Abandoned []int `json:"abandoned,omitempty"`
	// Heard lists the models' hosts that have answered the run.
	Heard []string `json:"heard,omitempty"`
	// Unannounced lists the requests that nobody has been told of yet.
	Unannounced []string `json:"unannounced,omitempty"`
	// Escalated is the time up to which people have been told of escalations.
	Escalated time.Time          `json:"escalated,omitzero"`
	Receipts  []wire.Receipt     `json:"receipts,omitempty"`
	Refused   []approval.Refusal `json:"refused,omitempty"`
	Refusals  int                `json:"refusals,omitempty"`
	Stopped   bool               `json:"stopped,omitempty"`
	Result    *record.Finished   `json:"result,omitempty"`
}

// run takes its input raw, so that one it cannot read gets an answer that says why.
func run(outer workflow.Context, input converter.RawValue) (*record.Finished, error) {
	ctx, _ := workflow.NewDisconnectedContext(outer)
	d := &driver{ctx: ctx, outer: outer, owner: workflow.GetInfo(ctx).WorkflowExecution.RunID}
	d.Machine = new(machine.Machine)
	if err := d.listen(); err != nil {
		return nil, err
	}
	var start wire.Start
	if err := jsonv.Strict(input.Payload().GetData(), &start); err != nil {
		return nil, refuse(ctx, fmt.Errorf(`%w: the workflow takes {"graph": NAME, "startedBy": NAME, "input": {…}}`, wire.ErrBadStart))
	}
	begin := d.admit
	if start.Carried != nil {
		begin = d.resume
	}
	if err := begin(start); err != nil {
		return nil, err
	}
	for d.Result == nil {
		if err := d.turn(); err != nil {
			return nil, err
		}
	}
	return d.finish()
}

// turn does one piece of work, or waits until there is one.
func (d *driver) turn() error {
	if err := d.checkReset(); err != nil {
		return err
	}
	switch {
	case d.outer.Err() != nil && !d.Stopped:
		return d.stop(cancelled)
	case d.journal.heavy():
		return d.flush()
	case d.tired() && d.onlyResting():
		return d.continueAsNew()
	case len(d.Local) > 0:
		return d.answerLocally()
	case d.Machine.Busy():
		return d.apply(record.New(record.KindContinued, record.Continued{}))
	}
	if expired, err := d.expire(); expired || err != nil {
		return err
	}
	if d.launchable() {
		return d.launch()
	}
	if payload, ok := d.nextSignal(); ok {
		return d.receive(payload)
	}
	if sealed, ok := d.nextVisit(); ok {
		return d.visit(sealed)
	}
	if d.journal.behind() {
		return d.flush()
	}
	d.escalate()
	d.announce()
	d.describe()
	return d.wait()
}

// tick returns workflow time as records hold it: in milliseconds, never going back.
func (d *driver) tick() time.Time {
	if now := workflow.Now(d.ctx).UTC().Truncate(time.Millisecond); now.After(d.Now) {
		d.Now = now
	}
	return d.Now
}

func (d *driver) apply(event record.Record) error {
	records, err := d.Machine.Apply(d.tick(), event)
	d.absorb(records)
	return err
}

// absorb journals the Machine's records and sorts out the commands among them.
func (d *driver) absorb(records []record.Record) {
	for _, r := range records {
		q := queued{Record: r}
		q.Seq = d.journal.next()
		d.journal.add(r, d.Now)
		d.stale = d.stale || r.Request() != ""
		switch r.Kind {
		case record.KindEvaluate, record.KindToolCheck, record.KindReply:
			d.Local = append(d.Local, r)
		case record.KindFuncCall:
			if record.Read[commandHeader](r).Pure {
				d.Local = append(d.Local, r)
				continue
			}
			d.Queue = append(d.Queue, q)
		case record.KindModelCall, record.KindToolCall:
			d.Queue = append(d.Queue, q)
		case record.KindModelAbandon:
			d.abandon(record.Read[record.ModelAbandon](r).Call)
		case record.KindRequestOpened:
			d.Unannounced = append(d.Unannounced, r.Request())
		case record.KindFinished:
			result := record.Read[record.Finished](r)
			d.Result = &result
		}
	}
}

var cancelled = record.Stopped{Status: record.Cancelled, Error: "the run was cancelled"}

// stop ends the run from outside. Calls that have not been made will not be.
func (d *driver) stop(why record.Stopped) error {
	d.Stopped = true
	for _, f := range d.flying {
		f.cancel()
	}
	return d.apply(record.New(record.KindStopped, why))
}

// wait blocks until an activity ends, a signal comes, a deadline passes or the run is cancelled.
func (d *driver) wait() error {
	d.alarm.set(d)
	var landed *flight
	ready := func() bool {
		for _, f := range d.flying {
			if f.future.IsReady() {
				landed = f
				return true
			}
		}
		// Signals under other names are never read, but they fill the history.
		return d.signals.Len() > 0 || d.visits.Len() > 0 || d.alarm.rang() || d.noticeRoom() || d.outer.Err() != nil && !d.Stopped ||
			d.tired() && d.onlyResting() || d.checkReset() != nil
	}
	if err := workflow.Await(d.ctx, ready); err != nil || landed == nil {
		return err
	}
	return d.land(landed)
}

// checkReset notices at once that this execution is a reset, which replays
// another's history under a new ID. The ledger would refuse its next step anyway.
func (d *driver) checkReset() error {
	if workflow.IsReplaying(d.ctx) || workflow.GetInfo(d.ctx).WorkflowExecution.RunID == d.owner {
		return nil
	}
	return wire.Final(fmt.Errorf("%w: a run cannot be reset; start a new run", wire.ErrForeign))
}

// finish answers the signals that came too late, and seals the chain.
func (d *driver) finish() (*record.Finished, error) {
	if err := d.drainSignals(); err != nil {
		return nil, err
	}
	if err := d.seal(wire.Sealing{Status: d.Result.Status, Error: d.Result.Error}); err != nil {
		return nil, err
	}
	d.Refusals = maxRefusals // nothing is recorded after the seal, but senders still get receipts
	if err := d.drainSignals(); err != nil {
		return nil, err
	}
	d.describe()
	switch d.Result.Status {
	case record.Failed:
		return nil, failed(d.Result.Error)
	case record.Cancelled:
		return nil, temporal.NewCanceledError(d.Result.Error)
	}
	return d.Result, nil
}

func failed(message string) error {
	return temporal.NewNonRetryableApplicationError(message, "RunFailed", nil)
}

func (d *driver) seal(sealing wire.Sealing) error {
	for d.journal.heavy() {
		if err := d.flush(); err != nil {
			return err
		}
	}
	sealing.Time, sealing.Batch = d.tick(), d.batch(len(d.journal.unsent))
	return final(workflow.ExecuteActivity(withOptions(d.ctx, "seal the chain"), wire.SealActivity, sealing).Get(d.ctx, nil))
}
