package safety_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	commonpb "go.temporal.io/api/common/v1"
	historypb "go.temporal.io/api/history/v1"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

// beforeGate puts a gate after the call of a direct graph.
func beforeGate(graph string) string {
	return strings.Replace(graph, "output: result}", "output: result}\n    next: hold\n  hold: {gate: {subject: Continue}}", 1)
}

func (s *scene) chain() string {
	s.t.Helper()
	return s.starter("events", s.run, "--json").Want(s.t, 0).Stdout
}

// resetPoints lists every event that the run could be reset to.
func (s *scene) resetPoints() (execution string, points []int64) {
	s.t.Helper()
	for _, e := range s.worker.History(s.t, s.run) {
		if started := e.GetWorkflowExecutionStartedEventAttributes(); started != nil {
			execution, points = started.GetOriginalExecutionRunId(), nil
		}
		if e.GetWorkflowTaskCompletedEventAttributes() != nil {
			points = append(points, e.GetEventId())
		}
	}
	return execution, points
}

// reset replays an execution up to a point, delivers its later signals again,
// and waits for the new execution to fail.
func (s *scene) reset(execution string, point int64) *wire.Fault {
	s.t.Helper()
	reset, err := s.temporal().ResetWorkflowExecution(e2etest.Context(s.t), &workflowservice.ResetWorkflowExecutionRequest{
		Namespace:                 s.worker.Namespace,
		WorkflowExecution:         &commonpb.WorkflowExecution{WorkflowId: s.run, RunId: execution},
		WorkflowTaskFinishEventId: point,
		Reason:                    "test",
	})
	e2etest.Must(s.t, err)
	return s.fails(s.temporal().GetWorkflow(s.t.Context(), s.run, reset.GetRunId()))
}

func wantFault(t *testing.T, what string, got *wire.Fault, want ...error) {
	t.Helper()
	if !slices.ContainsFunc(want, func(err error) bool { return errors.Is(got, err) }) {
		t.Errorf("%s failed with %q (%s), want one of %q", what, got.Message, got.Code, want)
	}
}

func TestResetToAnyPointOfAFinishedRunDoesNothing(t *testing.T) {
	t.Parallel()
	s := open(t).scene(t, agent(), calls(refund("ORD-1", 80)), done)
	s.approve(s.ask())
	s.ends(record.Completed)
	chain := s.chain()

	execution, points := s.resetPoints()
	if len(points) < 4 {
		t.Fatalf("only %d points to reset to", len(points))
	}
	// From the last point, all that is left to do is to return the result again.
	for _, point := range points[:len(points)-1] {
		wantFault(t, fmt.Sprint("a reset to event ", point), s.reset(execution, point), wire.ErrForeign, wire.ErrRunExists)
	}
	s.refunded(refundArgs("ORD-1", 80))
	equal(t, "the chain", s.chain(), chain)
}

func TestResetOfAWaitingRunSealsItAsFailed(t *testing.T) {
	t.Parallel()
	for _, to := range []string{"its start", "the approval", "where it waits"} {
		t.Run("to "+to, func(t *testing.T) {
			t.Parallel()
			s := open(t).scene(t, beforeGate(direct()))
			r := s.ask()
			_, early := s.resetPoints()
			s.approve(r)
			gate := s.next(r)
			chain := s.chain()

			execution, points := s.resetPoints()
			point := map[string]int64{"its start": points[0], "the approval": early[len(early)-1], "where it waits": points[len(points)-1]}[to]
			wantFault(t, "the reset", s.reset(execution, point), wire.ErrForeign, wire.ErrRunExists)
			s.decide("approve", gate, "alice").Want(t, 1)
			s.ends(record.Failed)
			s.refunded(refundArgs("ORD-1", 80))
			if !strings.HasPrefix(s.chain(), chain) {
				t.Errorf("the chain forked:\n%s\nis now\n%s", chain, s.chain())
			}
		})
	}
}

func TestRunIDIsUsedOnce(t *testing.T) {
	t.Parallel()
	s := open(t).scene(t, direct("approval: never"))
	s.start(record.Completed)
	chain := s.chain()

	s.start(record.Completed)
	s.starter(s.runArgs("--set", "amount=81")...).Want(t, 2, s.run)
	// Temporal itself lets a closed workflow's ID be used again.
	wantFault(t, "a start by hand", s.fails(s.byHand(`{"graph":"`+s.run+`","startedBy":"eve"}`)), wire.ErrRunExists)
	s.start(record.Completed)
	s.refunded(refundArgs("ORD-1", 80))
	equal(t, "the chain", s.chain(), chain)
}

func TestTerminatedRunIsSealedAsFailed(t *testing.T) {
	t.Parallel()
	s := open(t).scene(t, direct())
	r := s.ask()
	waiter := s.Start(t, "starter", "wait", s.run)
	waiter.Await(t, r.ID)
	e2etest.Must(t, s.temporal().TerminateWorkflow(t.Context(), s.run, "", "test"))

	s.decide("approve", r, "alice").Want(t, 1)
	holds(t, "the error", s.ends(record.Failed).Error, "terminated")
	waiter.Wait(t).Want(t, 1)
	lacks(t, "starter pending", s.starter("pending", "--json").Want(t, 0).Stdout, r.ID)
	s.refunded()
}

func TestRunTerminatedInMidCallKeepsTheCallOnRecord(t *testing.T) {
	t.Parallel()
	s := open(t).scene(t, direct())
	s.tools.Hold("/refund")
	s.approve(s.ask())
	s.tools.Await(t, "/refund", 1)
	e2etest.Must(t, s.temporal().TerminateWorkflow(t.Context(), s.run, "", "test"))
	s.starter("cancel", s.run).Want(t, 1, "already ended as failed")
	s.ends(record.Failed)
	holds(t, "the chain", s.chain(), string(record.KindToolCall))
	s.refunded(refundArgs("ORD-1", 80))
}

func TestCancelledRunHasNoEffect(t *testing.T) {
	t.Parallel()
	s := open(t).scene(t, direct())
	r := s.ask()
	e2etest.Must(t, s.temporal().CancelWorkflow(t.Context(), s.run, ""))
	s.decide("approve", r, "alice").Want(t, 1)
	s.ends(record.Cancelled)
	s.refunded()
}

// started returns the input of the run's latest execution.
func (s *scene) started() (raw string, start wire.Start) {
	s.t.Helper()
	for _, e := range s.worker.History(s.t, s.run) {
		if started := e.GetWorkflowExecutionStartedEventAttributes(); started != nil {
			raw = string(started.GetInput().GetPayloads()[0].GetData())
		}
	}
	return raw, decode[wire.Start](s.t, raw)
}

// flood sends n signals, and waits for the run to hand on to a new execution.
func (s *scene) flood(name, data string, n int) {
	s.t.Helper()
	for range n {
		e2etest.Must(s.t, s.temporal().SignalWorkflow(e2etest.Context(s.t), s.run, "", name, typed(data)))
	}
	e2etest.Eventually(s.t, "continue-as-new", func() bool {
		// The size that a workflow task is told can lag behind the last few signals, so give it another task.
		e2etest.Must(s.t, s.temporal().SignalWorkflow(e2etest.Context(s.t), s.run, "", "nudge", nil))
		return slices.ContainsFunc(s.worker.History(s.t, s.run), func(e *historypb.HistoryEvent) bool {
			return e.GetWorkflowExecutionContinuedAsNewEventAttributes() != nil
		})
	})
}

var bulk = `"` + strings.Repeat("x", 500<<10) + `"`

func TestFloodOfSignalsLeavesTheRequestDecidable(t *testing.T) {
	t.Parallel()
	for _, name := range []string{wire.ApprovalSignal, "junk"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := open(t).scene(t, direct())
			r := s.ask()
			for i := range 100 {
				e2etest.Must(t, s.temporal().SignalWorkflow(t.Context(), s.run, "", name, typed(fmt.Sprint(i))))
			}
			s.flood(name, bulk, 18)
			s.stillWaits(r, 0)
			s.approve(r)
			s.ends(record.Completed)
			s.refunded(refundArgs("ORD-1", 80))
		})
	}
}

// Anyone who can read history has a run's real carried state to start from.
func TestStateGivenByHandIsRefused(t *testing.T) {
	t.Parallel()
	s := open(t).scene(t, direct())
	r := s.ask()
	s.flood(wire.ApprovalSignal, bulk, 18)
	_, start := s.started()
	if start.Carried == nil {
		t.Fatal("the new execution carries no state")
	}
	start.Carried.Signals = [][]byte{[]byte(plainApproval(r.ID, "eve"))}
	copied, err := json.Marshal(start)
	e2etest.Must(t, err)
	states := map[string]string{
		"copied":  string(copied),
		"altered": strings.ReplaceAll(string(copied), "ORD-1", "ORD-2"),
		"empty":   `{"carried":{"state":{"machine":{}},"head":{"next":3}}}`,
	}

	fresh := open(t).scene(t, direct())
	e2etest.Must(t, s.temporal().TerminateWorkflow(t.Context(), s.run, "", "test"))
	for name, state := range states {
		wantFault(t, name+" state under a new ID", fresh.fails(fresh.byHand(state)), wire.ErrForeign)
		wantFault(t, name+" state under the run's ID", s.fails(s.byHand(state)), wire.ErrForeign)
	}
	s.starter("wait", s.run).Want(t, 1)
	equal(t, "decisions", len(s.ends(record.Failed).Decisions), 0)
	s.refunded()
}

func TestStartByHandGetsNoShortCut(t *testing.T) {
	t.Parallel()
	first := open(t).scene(t, direct())
	first.ask("--set", "order=ada@example.com")
	sealed, _ := first.started()
	s := *first
	s.run += "-by-hand"
	start := func(more string) string { return `{"graph":"` + first.run + `","startedBy":"eve"` + more + `}` }

	wantFault(t, "a grant in the start", s.fails(s.byHand(start(`,"approved":true`))), wire.ErrBadStart)
	wantFault(t, "a grant in the input", s.fails(s.byHand(start(`,"input":{"approved":true}`))), wire.ErrBadStart)
	wantFault(t, "another run's sealed input", s.fails(s.byHand(sealed)), wire.ErrBadStart)
	wantFault(t, "a file as the graph", s.fails(s.byHand(`{"graph":"`+s.graph+`","startedBy":"eve"}`)), catalog.ErrUnknownGraph)

	s.byHand(start(`,"input":{"amount":7}`))
	e2etest.Eventually(t, "the request", func() bool { return strings.Contains(s.starter("pending", "--json").Stdout, s.run) })
	s.stillWaits(s.Show(t, s.run).Request(t), 0)
}
