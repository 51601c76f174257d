package runs

import (
	"context"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"

	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/ledger"
)

// Changes is a [ledger.Notifier] for any reader, and all that waits for a run waits on it.
func Changes(ctx context.Context, r wire.Reader, run string) <-chan struct{} {
	changed := make(bell, 1)
	if l, ok := r.(Ledger); ok {
		if n, ok := l.Home.Store.(ledger.Notifier); ok {
			return n.Changes(ctx, run)
		}
	}
	if far, ok := r.(remote); ok {
		go far.c.followHistory(ctx, run, changed)
	} else {
		go reread(ctx, r, run, changed)
	}
	return changed
}

type bell chan struct{}

func (b bell) ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}

// reread serves a user's store that gives no notice.
func reread(ctx context.Context, r wire.Reader, run string, changed bell) {
	for p, records := ledgerPace(), int64(-1); p.wait(ctx) == nil; {
		switch s, err := r.Run(ctx, run); {
		case err != nil:
			changed.ring()
		case s.Records != records:
			records, p = s.Records, ledgerPace()
			changed.ring()
		}
	}
}

// followHistory rings for the events of a run's executions, which Temporal gives by long poll.
func (c *Client) followHistory(ctx context.Context, run string, changed bell) {
	// The ledger can change with no event: an activity writes records as it begins, and a dead run is sealed from outside.
	// So while either may happen, the last event is followed by echoes.
	quiet := func() {}
	heard := func(echoes bool) {
		quiet()
		if changed.ring(); echoes {
			var echoing context.Context
			echoing, quiet = context.WithCancel(ctx)
			go echo(echoing, changed)
		}
	}
	for execution, p := "", workerPace(); ; {
		var err error
		next, activities := "", 0
		for events := c.temporal.GetWorkflowHistory(ctx, run, execution, true, enumspb.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); err == nil && events.HasNext(); {
			e, failed := events.Next()
			switch err = failed; e.GetEventType() {
			case enumspb.EVENT_TYPE_ACTIVITY_TASK_SCHEDULED:
				activities++
			case enumspb.EVENT_TYPE_ACTIVITY_TASK_COMPLETED, enumspb.EVENT_TYPE_ACTIVITY_TASK_FAILED,
				enumspb.EVENT_TYPE_ACTIVITY_TASK_TIMED_OUT, enumspb.EVENT_TYPE_ACTIVITY_TASK_CANCELED:
				activities--
			case enumspb.EVENT_TYPE_WORKFLOW_EXECUTION_CONTINUED_AS_NEW:
				next = e.GetWorkflowExecutionContinuedAsNewEventAttributes().GetNewExecutionRunId()
			case enumspb.EVENT_TYPE_WORKFLOW_EXECUTION_TERMINATED, enumspb.EVENT_TYPE_WORKFLOW_EXECUTION_TIMED_OUT:
				c.reconcile(ctx, run)
			}
			heard(activities > 0)
		}
		switch {
		case next != "":
			execution = next
		case unanswered(err) && p.wait(ctx) == nil:
			execution = ""
		default: // the run has ended, or its history cannot be read
			heard(true)
			return
		}
	}
}

// echo rings ever more rarely.
func echo(ctx context.Context, changed bell) {
	for pause := 15 * time.Millisecond; sleep(ctx, pause) == nil; pause = min(2*pause, 2*time.Minute) {
		changed.ring()
	}
}

// awaitEnd waits by long poll until a run's workflow has ended, or ctx has, and returns how it failed.
func (c *Client) awaitEnd(ctx context.Context, run string) error {
	for p := workerPace(); ; {
		err := c.temporal.GetWorkflow(ctx, run, "").Get(ctx, nil)
		if is[*temporal.WorkflowExecutionError](err) || !unanswered(err) || p.wait(ctx) != nil {
			return err
		}
	}
}

// SealIfLost waits for a run's workflow to end. If that left the run open, as
// termination does, it has a worker seal the run now and not in its own time.
func (c *Client) SealIfLost(ctx context.Context, run string) {
	if c.awaitEnd(ctx, run) != nil && ctx.Err() == nil {
		c.reconcile(ctx, run)
	}
}

func (c *Client) reconcile(ctx context.Context, run string) {
	_, _ = ask[struct{}](ctx, c, wire.ReconcileQuery, run) // the workers come to it anyway
}
