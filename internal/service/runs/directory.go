package runs

import (
	"context"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	sdkclient "go.temporal.io/sdk/client"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/ledger"
)

// taskTimeout is how soon another worker takes over a dead one's workflow task.
const taskTimeout = 3 * time.Second

// stuckAfter is the age at which a directory that has not ended is replaced.
const stuckAfter = 2 * taskTimeout

// ask puts a query to the workers, through the task queue's directory.
func ask[A any](ctx context.Context, c *Client, name string, question any) (A, error) {
	var reply wire.Reply[A]
	err := c.attend(ctx, "", c.patience.answer, func(ctx context.Context) error {
		for p := workerPace(); ; {
			execution, err := c.findDirectory(ctx)
			if err == nil {
				err = c.query(ctx, wire.DirectoryID(c.queue), execution, name, question, &reply)
			}
			if !unanswered(err) && !is[*serviceerror.NotFound](err) && !is[*serviceerror.WorkflowExecutionAlreadyStarted](err) {
				return err
			}
			c.directory.Store(nil)
			if err := p.wait(ctx); err != nil {
				return err
			}
		}
	})
	if err != nil {
		var none A
		return none, err
	}
	if reply.Fault != nil {
		return reply.Value, reply.Fault
	}
	return reply.Value, nil
}

func (c *Client) query(ctx context.Context, id, execution, name string, question, answer any) error {
	value, err := c.temporal.QueryWorkflow(ctx, id, execution, name, question)
	if err != nil {
		return err
	}
	return value.Get(answer)
}

// unanswered reports whether a query found no worker ready for it, for now.
func unanswered(err error) bool {
	return away(err) || is[*serviceerror.WorkflowNotReady](err) || is[*serviceerror.FailedPrecondition](err) ||
		is[*serviceerror.ResourceExhausted](err)
}

// findDirectory returns an execution that this task queue's workers answer for,
// and starts one if need be. Anyone who can start workflows could take the ID
// for a queue of their own, and would then hand out the key that inputs are sealed to.
func (c *Client) findDirectory(ctx context.Context) (string, error) {
	if known := c.directory.Load(); known != nil {
		return *known, nil
	}
	options := sdkclient.StartWorkflowOptions{
		ID: wire.DirectoryID(c.queue), TaskQueue: c.queue, WorkflowTaskTimeout: taskTimeout,
		WorkflowExecutionErrorWhenAlreadyStarted: true,
		StaticSummary:                            "Lets clients ask this task queue's workers about graphs and runs",
	}
	found, err := c.temporal.DescribeWorkflowExecution(ctx, options.ID, "")
	if err != nil && !is[*serviceerror.NotFound](err) {
		return "", err
	}
	info := found.GetWorkflowExecutionInfo()
	ours := info.GetType().GetName() == wire.DirectoryWorkflow && found.GetExecutionConfig().GetTaskQueue().GetName() == c.queue
	running := info.GetStatus() == enumspb.WORKFLOW_EXECUTION_STATUS_RUNNING
	ended := info.GetStatus() == enumspb.WORKFLOW_EXECUTION_STATUS_COMPLETED
	execution := info.GetExecution().GetRunId()
	if !ours || !ended && (!running || time.Since(info.GetStartTime().AsTime()) > stuckAfter) {
		if running {
			options.WorkflowIDConflictPolicy = enumspb.WORKFLOW_ID_CONFLICT_POLICY_TERMINATE_EXISTING
		}
		started, err := c.temporal.ExecuteWorkflow(ctx, options, wire.DirectoryWorkflow)
		if err != nil {
			return "", err
		}
		execution = started.GetRunID()
	}
	c.directory.Store(&execution)
	return execution, nil
}

// remote reads runs through a worker.
type remote struct{ c *Client }

func (r remote) Run(ctx context.Context, id string) (runstate.Summary, error) {
	return ask[runstate.Summary](ctx, r.c, wire.RunQuery, id)
}

func (r remote) View(ctx context.Context, id string) (runstate.View, error) {
	return ask[runstate.View](ctx, r.c, wire.ViewQuery, id)
}

func (r remote) Runs(ctx context.Context, f ledger.RunFilter) ([]runstate.Summary, error) {
	return ask[[]runstate.Summary](ctx, r.c, wire.RunsQuery, f)
}

func (r remote) Requests(ctx context.Context, f ledger.RequestFilter) ([]approval.Request, error) {
	return ask[[]approval.Request](ctx, r.c, wire.RequestsQuery, f)
}

func (r remote) Records(ctx context.Context, from wire.Position) (page []record.Record, err error) {
	events, err := ask[[]wire.Event](ctx, r.c, wire.EventsQuery, from)
	for _, e := range events {
		page = append(page, e.Record())
	}
	return page, err
}
