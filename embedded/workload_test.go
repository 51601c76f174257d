package embedded

import (
	"context"
	"testing"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	historypb "go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
)

const queue = "test"

// chain runs n activities, one after another.
func chain(ctx workflow.Context, n int) (sum int, err error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{StartToCloseTimeout: time.Minute})
	for range n {
		if err := workflow.ExecuteActivity(ctx, increment, sum).Get(ctx, &sum); err != nil {
			return 0, err
		}
	}
	return sum, nil
}

func increment(n int) (int, error) { return n + 1, nil }

// gate waits a day for the signal "answer".
func gate(ctx workflow.Context) (answer string, err error) {
	if err := workflow.SetQueryHandler(ctx, "answer", func() (string, error) { return answer, nil }); err != nil {
		return "", err
	}
	workflow.GetSignalChannel(ctx, "answer").ReceiveWithTimeout(ctx, 24*time.Hour, &answer)
	return answer, nil
}

func newWorker(c client.Client) worker.Worker {
	w := worker.New(c, queue, worker.Options{DeadlockDetectionTimeout: time.Minute})
	w.RegisterWorkflow(chain)
	w.RegisterWorkflow(gate)
	w.RegisterActivity(increment)
	return w
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t testing.TB, o Options) *Server {
	t.Helper()
	s, err := Start(t.Context(), o)
	must(t, err)
	t.Cleanup(func() { must(t, s.Stop()) })
	return s
}

func work(t testing.TB, c client.Client) worker.Worker {
	t.Helper()
	w := newWorker(c)
	must(t, w.Start())
	t.Cleanup(w.Stop)
	return w
}

func execute(t testing.TB, c client.Client, id string, fn any, args ...any) client.WorkflowRun {
	t.Helper()
	run, err := c.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{ID: id, TaskQueue: queue, EnableEagerStart: true}, fn, args...)
	must(t, err)
	return run
}

// await returns a workflow's first event of the given type, once it has one.
func await(ctx context.Context, c client.Client, id string, kind enumspb.EventType) (*historypb.HistoryEvent, error) {
	events := c.GetWorkflowHistory(ctx, id, "", true, enumspb.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
	for events.HasNext() {
		if event, err := events.Next(); err != nil || event.GetEventType() == kind {
			return event, err
		}
	}
	return nil, context.Canceled
}

// openGate starts a gate and returns once it waits.
func openGate(t testing.TB, c client.Client, id string) {
	t.Helper()
	execute(t, c, id, gate)
	_, err := await(t.Context(), c, id, enumspb.EVENT_TYPE_TIMER_STARTED)
	must(t, err)
}

func passGate(t testing.TB, c client.Client, id string) {
	t.Helper()
	must(t, c.SignalWorkflow(t.Context(), id, "", "answer", "yes"))
	wantAnswer(t, c.GetWorkflow(t.Context(), id, ""))
}

func wantAnswer(t testing.TB, run client.WorkflowRun) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var answer string
	must(t, run.Get(ctx, &answer))
	if answer != "yes" {
		t.Fatalf("the answer is %q", answer)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	deadline, tick := time.After(time.Minute), time.Tick(5*time.Millisecond)
	for !holds() {
		select {
		case <-deadline:
			t.Fatalf("timed out until %s", what)
		case <-tick:
		}
	}
}
