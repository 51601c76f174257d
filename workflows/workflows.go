// Package workflows holds the Temporal workflow that drives a machine.Machine: it
// turns commands into activities, and results, signals and timers into events.
// Programs use it through paraph.Register.
//
// This code is replayed against the history of runs in flight. Read
// docs/architecture.md before changing what it schedules, or in which order.
package workflows

import (
	"context"
	"time"

	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/paraph-go/paraph/internal/driver/wire"
)

// Register adds the workflows to a worker, whose clients d then answers.
func Register(w worker.WorkflowRegistry, d wire.Directory) {
	w.RegisterWorkflowWithOptions(run, workflow.RegisterOptions{Name: wire.RunWorkflow})
	w.RegisterWorkflowWithOptions(deliver, workflow.RegisterOptions{Name: wire.NoticeWorkflow})
	w.RegisterWorkflowWithOptions(directory(d), workflow.RegisterOptions{Name: wire.DirectoryWorkflow})
}

// directory ends at once, and is queried afterwards. A query is never replayed,
// so unlike workflow code its handler may read the worker's present state.
func directory(d wire.Directory) func(workflow.Context) error {
	return func(ctx workflow.Context) error {
		for _, err := range []error{
			serve(ctx, wire.DescribeQuery, d.Describe),
			serve(ctx, wire.SameInputQuery, d.SameInput),
			serve(ctx, wire.ReconcileQuery, func(ctx context.Context, run string) (struct{}, error) { return struct{}{}, d.Reconcile(ctx, run) }),
			serve(ctx, wire.OpenQuery, d.Open),
			serve(ctx, wire.RunQuery, d.Run),
			serve(ctx, wire.ViewQuery, d.View),
			serve(ctx, wire.RunsQuery, d.Runs),
			serve(ctx, wire.RequestsQuery, d.Requests),
			serve(ctx, wire.EventsQuery, func(ctx context.Context, from wire.Position) ([]wire.Event, error) {
				page, err := d.Records(ctx, from)
				events := make([]wire.Event, len(page))
				for i, r := range page {
					events[i] = wire.EventOf(r)
				}
				return events, err
			}),
		} {
			if err != nil {
				return err
			}
		}
		return nil
	}
}

const queryTimeout = 20 * time.Second

func serve[Q, A any](ctx workflow.Context, name string, answer func(context.Context, Q) (A, error)) error {
	return workflow.SetQueryHandler(ctx, name, func(q Q) (wire.Reply[A], error) {
		ctx, cancel := context.WithTimeout(context.Background(), queryTimeout)
		defer cancel()
		a, err := answer(ctx, q)
		return wire.Reply[A]{Value: a, Fault: wire.FaultOf(err)}, nil
	})
}
