package runs

import (
	"context"
	"errors"
	"fmt"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	sdkclient "go.temporal.io/sdk/client"

	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/escape"
)

// Start starts a run, and returns once the ledger has it. A used ID joins its
// run if the graph and input are the same, and gives wire.ErrRunExists if not,
// or if this client may not learn which.
func (c *Client) Start(ctx context.Context, s Start) (run string, joined bool, err error) {
	if s.Graph == "" {
		return "", false, fmt.Errorf("%w: name the graph to run", wire.ErrBadStart)
	}
	d, err := c.Describe(ctx, s.Graph)
	if err != nil {
		return "", false, err
	}
	p, err := s.Prepare(d)
	if err != nil {
		return "", false, err
	}
	// The ledger remembers an ID for good, long after Temporal has forgotten it.
	if s.ID != "" {
		if joined, err = c.inLedger(ctx, p.Run); err != nil {
			return "", false, err
		}
	}
	var execution string
	if !joined {
		if execution, err = c.launch(ctx, d, p); err != nil {
			return "", false, err
		}
		joined = execution == ""
		if err := c.admitted(ctx, p.Run); err != nil {
			return "", false, err
		}
	}
	// Someone else may have taken the ID even where the start went through.
	if s.ID != "" && s.retries == "" {
		if err := c.join(ctx, d, p, s.Key, execution); err != nil {
			return "", false, err
		}
	}
	return p.Run, joined, nil
}

func (c *Client) inLedger(ctx context.Context, run string) (bool, error) {
	_, err := c.Reader().Run(ctx, run)
	if errors.Is(err, wire.ErrUnknownRun) {
		return false, nil
	}
	return err == nil, err
}

// launch starts the workflow and returns its execution, or none if Temporal has one
// with its ID. A start that a worker refused leaves the ID free.
func (c *Client) launch(ctx context.Context, d wire.Description, p *Prepared) (execution string, err error) {
	started, err := c.temporal.ExecuteWorkflow(ctx, sdkclient.StartWorkflowOptions{
		ID: p.Run, TaskQueue: c.queue, WorkflowTaskTimeout: taskTimeout,
		WorkflowIDReusePolicy:                    enumspb.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE_FAILED_ONLY,
		WorkflowExecutionErrorWhenAlreadyStarted: true,
		StaticSummary:                            escape.Markdown(d.Name),
		StaticDetails:                            fmt.Sprintf("A run of the graph %s, started by %s.", escape.Markdown(d.Name), escape.Markdown(p.Start.StartedBy)),
	}, wire.RunWorkflow, p.Start)
	if is[*serviceerror.WorkflowExecutionAlreadyStarted](err) {
		return "", nil
	}
	if err != nil {
		return "", c.explain(ctx, err)
	}
	for i := 0; err == nil && i < len(p.Parts); i++ {
		err = c.temporal.SignalWorkflow(ctx, p.Run, started.GetRunID(), wire.InputSignal, p.Parts[i])
	}
	return started.GetRunID(), c.explain(ctx, err)
}

// usualAdmission is how long a start waits before it spends a long poll on hearing of a refusal.
const usualAdmission = 50 * time.Millisecond

// admitted waits until the ledger has the run, or its workflow has ended without that.
func (c *Client) admitted(ctx context.Context, run string) error {
	err := c.attend(ctx, run, c.patience.admission, func(ctx context.Context) error {
		changed, ended := Changes(ctx, c.Reader(), run), make(chan error, 1)
		go func() {
			if sleep(ctx, usualAdmission) == nil {
				ended <- c.awaitEnd(ctx, run)
			}
		}()
		for over, why := false, error(nil); ; {
			if found, err := c.inLedger(ctx, run); found || err != nil {
				return err
			}
			if over {
				return refusal(run, why)
			}
			select {
			case <-changed:
			case why = <-ended:
				over = true
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	})
	if Absent(err) {
		return fmt.Errorf("run %s was sent, and begins when a worker takes it: %w", run, err)
	}
	return err
}

// ended reports whether Temporal says that a workflow is over.
func (c *Client) ended(ctx context.Context, id string) bool {
	found, err := c.temporal.DescribeWorkflowExecution(ctx, id, "")
	return err == nil && found.GetWorkflowExecutionInfo().GetStatus() != enumspb.WORKFLOW_EXECUTION_STATUS_RUNNING
}

// refusal words the end of a workflow whose run the ledger never had.
func refusal(run string, err error) error {
	if err == nil {
		return fmt.Errorf("%w: Temporal has a workflow %s that this ledger does not know; choose another ID, or check PARAPH_LEDGER", wire.ErrRunExists, run)
	}
	return wire.FaultOf(err)
}

// begun waits for a run's first record, which one that has just been admitted may yet lack.
func (c *Client) begun(ctx context.Context, run string) (s runstate.Summary, err error) {
	err = c.attend(ctx, run, c.patience.admission, func(ctx context.Context) (err error) {
		s, err = until(ctx, c.Reader(), run, func(s runstate.Summary) (bool, error) { return s.Records > 0, nil })
		return err
	})
	return s, err
}
