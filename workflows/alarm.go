package workflows

import (
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// alarm is the one timer of an execution, set for the earliest deadline.
type alarm struct {
	at     time.Time
	timer  workflow.Future
	cancel workflow.CancelFunc
}

func (a *alarm) rang() bool { return a.timer != nil && a.timer.IsReady() }

func (a *alarm) set(d *driver) {
	var at time.Time
	var what string
	for _, r := range d.Machine.Pending() {
		if r.ExpiresAt != nil && (at.IsZero() || r.ExpiresAt.Before(at)) {
			at, what = *r.ExpiresAt, r.Node+": request expires"
		}
		for _, due := range r.Escalations() {
			if due.After(d.Escalated) && (at.IsZero() || due.Before(at)) {
				at, what = due, r.Node+": request escalates"
			}
		}
	}
	if due, node := d.Machine.Due(); node != "" && (at.IsZero() || due.Until.Before(at)) {
		// An agent's every call puts its idle time off, and a timer that is early does no harm.
		if at, what = due.Until, node+": waiting"; !a.at.IsZero() && a.at.Before(at) && !a.rang() {
			return
		}
	}
	if at.Equal(a.at) && !a.rang() {
		return
	}
	if a.timer != nil && !a.rang() {
		a.cancel()
	}
	*a = alarm{at: at}
	if !at.IsZero() {
		ctx, cancel := workflow.WithCancel(d.ctx)
		options := workflow.TimerOptions{Summary: escape.Line(what)}
		a.timer, a.cancel = workflow.NewTimerWithOptions(ctx, max(at.Sub(d.tick()), time.Millisecond), options), cancel
	}
}

// expire acts on the first deadline that has passed, whether or not its timer has fired.
func (d *driver) expire() (bool, error) {
	if due, node := d.Machine.Due(); node != "" && !d.tick().Before(due.Until) {
		return true, d.apply(record.New(record.KindTimerFired, record.TimerFired{Step: due.Step}))
	}
	for _, r := range d.Machine.Pending() {
		if r.ExpiresAt != nil && !d.tick().Before(*r.ExpiresAt) {
			return true, d.apply(record.New(record.KindTimerFired, record.TimerFired{Request: r.ID}))
		}
	}
	return false, nil
}

// escalate has people told again of the requests that further roles can now decide.
func (d *driver) escalate() {
	since := d.Escalated
	for _, r := range d.Machine.Pending() {
		if slices.ContainsFunc(r.Escalations(), func(due time.Time) bool { return due.After(since) && !due.After(d.tick()) }) {
			d.Unannounced, d.Escalated, d.stale = append(d.Unannounced, r.ID), d.Now, true
		}
	}
}
