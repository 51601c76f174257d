package activities

import (
	"context"
	"strings"
	"testing"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
)

// listing is a Temporal that knows only of some running executions, and notes what it is asked.
type listing struct {
	client.Client
	running []*workflow.WorkflowExecutionInfo
	asked   []string
}

func (l *listing) CountWorkflow(context.Context, *workflowservice.CountWorkflowExecutionsRequest) (*workflowservice.CountWorkflowExecutionsResponse, error) {
	l.asked = append(l.asked, "count")
	return &workflowservice.CountWorkflowExecutionsResponse{Count: int64(len(l.running))}, nil
}

func (l *listing) ListWorkflow(context.Context, *workflowservice.ListWorkflowExecutionsRequest) (*workflowservice.ListWorkflowExecutionsResponse, error) {
	l.asked = append(l.asked, "list")
	return &workflowservice.ListWorkflowExecutionsResponse{Executions: l.running}, nil
}

func (l *listing) DescribeWorkflowExecution(context.Context, string, string) (*workflowservice.DescribeWorkflowExecutionResponse, error) {
	l.asked = append(l.asked, "describe")
	return nil, serviceerror.NewNotFound("no such workflow")
}

func TestASweepMakesOneCallUntilARunIsLost(t *testing.T) {
	d := newDesk(t, shop("approval: never"))
	var id string
	temporal := new(listing)
	k := d.Reconciler(temporal)
	for execution, run := range must(k.open(t.Context())) {
		id, temporal.running = run, []*workflow.WorkflowExecutionInfo{{Execution: &common.WorkflowExecution{WorkflowId: run, RunId: execution}}}
	}
	var last census
	sweep := func(want string, sealed bool) {
		t.Helper()
		temporal.asked = nil
		err := k.sweep(t.Context(), &last)
		if got, row := strings.Join(temporal.asked, " "), must(d.Store.Run(t.Context(), id)); err != nil || got != want || row.Sealed != sealed {
			t.Fatalf("asked %q, want %q; the run is %s; error %v", got, want, row.Status, err)
		}
	}
	sweep("list", false)
	sweep("count", false)
	temporal.running = nil
	sweep("count list describe", true)
	sweep("", true)
}
