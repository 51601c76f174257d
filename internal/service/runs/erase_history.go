package runs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	commonpb "go.temporal.io/api/common/v1"
	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	sdkclient "go.temporal.io/sdk/client"

	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/ledger"
)

// deletionPatience bounds the wait for Temporal, which deletes in the background.
const deletionPatience = 2 * time.Minute

var errElsewhere = errors.New("it did not run in namespace")

// EraseHistory deletes every Temporal execution of a run, and returns how many there were.
func (c *Client) EraseHistory(ctx context.Context, row ledger.Run) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, deletionPatience)
	defer cancel()
	h := runHistory{c.temporal, c.namespace, row.ID}
	id, err := c.namespaceID(ctx)
	if err != nil {
		return 0, err
	}
	// Anywhere else, the same run ID is somebody else's.
	owner, here := strings.CutPrefix(row.Owner, wire.Owner(id, ""))
	if !here {
		return 0, fmt.Errorf("%w %s of this server; if its own server still exists, set TEMPORAL_ADDRESS and TEMPORAL_NAMESPACE to that", errElsewhere, c.namespace)
	}
	executions, err := h.executions(ctx, owner)
	if err != nil {
		return 0, err
	}
	// The oldest goes first, so that after an interruption the newest still leads to the rest.
	for _, id := range slices.Backward(executions) {
		request := &workflowservice.DeleteWorkflowExecutionRequest{
			Namespace: h.namespace, WorkflowExecution: &commonpb.WorkflowExecution{WorkflowId: h.run, RunId: id},
		}
		if _, err := h.WorkflowService().DeleteWorkflowExecution(ctx, request); err != nil && !is[*serviceerror.NotFound](err) {
			return 0, err
		}
	}
	for _, id := range executions {
		if err := h.awaitDeletion(ctx, id); err != nil {
			return 0, err
		}
	}
	return len(executions), nil
}

type runHistory struct {
	sdkclient.Client
	namespace, run string
}

// executions finds a run's executions, each before those that continued into it. Temporal's list
// may lag, so they are traced back from the owner; only the list knows of resets and refused starts.
func (h runHistory) executions(ctx context.Context, owner string) ([]string, error) {
	leads := []string{owner}
	if latest, err := h.DescribeWorkflowExecution(ctx, h.run, ""); err == nil {
		leads = append(leads, latest.GetWorkflowExecutionInfo().GetExecution().GetRunId())
	} else if !is[*serviceerror.NotFound](err) {
		return nil, err
	}
	list := &workflowservice.ListWorkflowExecutionsRequest{Namespace: h.namespace, Query: fmt.Sprintf("WorkflowId = %q", h.run)}
	for more := true; more; more = len(list.NextPageToken) > 0 {
		page, err := h.ListWorkflow(ctx, list)
		if err != nil {
			return nil, err
		}
		for _, e := range page.GetExecutions() {
			leads = append(leads, e.GetExecution().GetRunId())
		}
		list.NextPageToken = page.GetNextPageToken()
	}
	var found []string
	for _, id := range leads {
		for id != "" && !slices.Contains(found, id) {
			events := h.GetWorkflowHistory(ctx, h.run, id, false, enumspb.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
			if !events.HasNext() {
				break
			}
			first, err := events.Next()
			if err != nil && !is[*serviceerror.NotFound](err) {
				return nil, err
			}
			started := first.GetWorkflowExecutionStartedEventAttributes()
			if started.GetWorkflowType().GetName() != wire.RunWorkflow {
				break
			}
			found, id = append(found, id), started.GetContinuedExecutionRunId()
		}
	}
	return found, nil
}

func (h runHistory) awaitDeletion(ctx context.Context, id string) error {
	for tick := time.Tick(50 * time.Millisecond); ; <-tick {
		if _, err := h.DescribeWorkflowExecution(ctx, h.run, id); is[*serviceerror.NotFound](err) {
			return nil
		} else if err != nil {
			return fmt.Errorf("waiting for Temporal to delete execution %s: %w", id, err)
		}
	}
}
