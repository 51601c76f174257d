package workflows

import (
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// postpone records that a model call has to wait, and queues its next attempt.
// It reports false if the call has been given up meanwhile.
func (d *driver) postpone(q queued, done wire.Done) bool {
	waiting := record.Record{Kind: record.KindModelWaiting, Data: done.Event}
	if d.apply(waiting) != nil {
		return false
	}
	q.Outage, q.NotBefore = *done.Outage, d.Now.Add(record.Read[record.ModelWaiting](waiting).Wait)
	d.Queue = append(d.Queue, q)
	return true
}

// rest sets a timer for the next command in place of an activity, if its time has not come.
func (d *driver) rest() bool {
	q := d.Queue[0]
	if q.NotBefore.IsZero() || !q.NotBefore.After(d.tick()) {
		return false
	}
	h := record.Read[commandHeader](q.Record)
	if d.Stopped || slices.Contains(d.Abandoned, h.Call) {
		return false
	}
	ctx, cancel := workflow.WithCancel(d.ctx)
	timer := workflow.NewTimerWithOptions(ctx, q.NotBefore.Sub(d.Now), workflow.TimerOptions{Summary: escape.Line(h.Node + ": waiting for model " + q.Outage.Model)})
	d.Queue, d.flying = d.Queue[1:], append(d.flying, &flight{resting: true, command: q, call: h.Call, future: timer, cancel: cancel})
	return true
}

// onlyResting reports whether no activity is in flight, so that the execution can hand on.
func (d *driver) onlyResting() bool {
	return !slices.ContainsFunc(d.flying, func(f *flight) bool { return !f.resting || f.future.IsReady() })
}

// recallRests leaves the waits to the next execution.
func (d *driver) recallRests() {
	for _, f := range d.flying {
		f.cancel()
		d.Queue = append(d.Queue, f.command)
	}
	d.flying = nil
}
