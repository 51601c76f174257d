package workflows

import (
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/escape"
)

// notice is a notification on its way. The run never waits for one.
type notice struct {
	request string
	future  workflow.Future
	cancel  workflow.CancelFunc
}

// announce tells people of new requests, and stops trying for those that have closed.
// A new request never rides with a call, so the ledger has it by now, and whoever is told finds it.
func (d *driver) announce() {
	d.notices = slices.DeleteFunc(d.notices, func(n *notice) bool {
		_, closed := d.Machine.Request(n.request)
		if closed != nil && !n.future.IsReady() {
			n.cancel()
		}
		return closed != nil || n.future.IsReady()
	})
	for len(d.Unannounced) > 0 && len(d.notices) < maxFlights {
		id := d.Unannounced[0]
		d.Unannounced = d.Unannounced[1:]
		r, err := d.Machine.Request(id)
		if err != nil || !d.announces {
			continue
		}
		ctx, cancel := workflow.WithCancel(posting(d.ctx, escape.Line(r.Node)+": notify approvers", 0))
		d.notices = append(d.notices, &notice{id, workflow.ExecuteActivity(ctx, wire.NotifyActivity, r.Request), cancel})
	}
}

// posting tries a notification that many times, or with 0 until it is cancelled.
func posting(ctx workflow.Context, summary string, attempts int32) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: 30 * time.Second,
		HeartbeatTimeout:    heartbeatTimeout,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: time.Second, MaximumInterval: 5 * time.Minute, MaximumAttempts: attempts},
		Summary:             summary,
	})
}

// noticeAttempts take about three days. Counting attempts leaves out the time in which no worker runs.
const noticeAttempts = 870

// deliver is the workflow that tells of a request's or a run's end.
func deliver(ctx workflow.Context, n wire.Notice) error {
	return workflow.ExecuteActivity(posting(ctx, "notify", noticeAttempts), wire.NoticeActivity, n).Get(ctx, nil)
}

// recallNotices leaves the undelivered notifications to the next execution.
func (d *driver) recallNotices() {
	for _, n := range d.notices {
		if !n.future.IsReady() {
			d.Unannounced = append(d.Unannounced, n.request)
		}
	}
	d.notices = nil
}

// noticeRoom reports whether a notification that had to wait its turn can go now.
func (d *driver) noticeRoom() bool {
	return len(d.Unannounced) > 0 && slices.ContainsFunc(d.notices, func(n *notice) bool { return n.future.IsReady() })
}
