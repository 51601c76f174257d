package activities

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/ledger"
)

const (
	// Temporal's list of terminated executions is watched closely. It lags, so each look overlaps the last.
	watchEvery = 2 * time.Second
	watchLag   = time.Minute
	// The sweep of all open runs catches what that list never shows, such as a deleted workflow.
	firstSweep = 20 * time.Second
	sweepEvery = 10 * time.Minute
	sweepPace  = 20 * time.Millisecond
)

// Reconcile seals, as failed, the runs whose executions ended without running
// workflow code, as a terminated one does, and closes the MCP connections
// of runs that have ended. It returns when ctx ends.
func (a *Activities) Reconcile(ctx context.Context, c client.Client) {
	k := reconciler{a.runs.Config, a.runs, a.chain, c}
	var wg sync.WaitGroup
	since := time.Unix(0, 0)
	wg.Go(func() {
		k.repeat(ctx, 0, watchEvery, func() error {
			now := time.Now()
			err := k.watch(ctx, since)
			if err == nil {
				since = now.Add(-watchLag)
			}
			return err
		})
	})
	wg.Go(func() { k.repeat(ctx, firstSweep, sweepEvery, func() error { return k.sweep(ctx) }) })
	wg.Go(func() {
		k.repeat(ctx, releaseEvery, releaseEvery, func() error { return a.servers.releaseSealed(ctx) })
	})
	wg.Wait()
}

// reconciler ends the runs that Temporal has lost.
type reconciler struct {
	*Config
	runs     *opener
	chain    *chain
	temporal client.Client
}

func (k reconciler) repeat(ctx context.Context, first, every time.Duration, work func() error) {
	failing := false
	for wait := first; sleep(ctx, wait); wait = every {
		err := work()
		if err != nil && !failing && ctx.Err() == nil {
			k.Logger.Warn("cannot reconcile open runs with Temporal yet", "error", mask.Scrub(err.Error()))
		}
		failing = err != nil
	}
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

func (k reconciler) watch(ctx context.Context, since time.Time) error {
	list := &workflowservice.ListWorkflowExecutionsRequest{Query: fmt.Sprintf(
		"WorkflowType = '%s' AND ExecutionStatus IN ('Terminated', 'TimedOut') AND CloseTime > '%s'", wire.RunWorkflow, since.UTC().Format(time.RFC3339))}
	for {
		page, err := k.temporal.ListWorkflow(ctx, list)
		if err != nil {
			return err
		}
		for _, e := range page.GetExecutions() {
			row, err := k.Store.Run(ctx, e.GetExecution().GetWorkflowId())
			if err == nil {
				err = k.reconcile(ctx, row)
			}
			if err != nil && !errors.Is(err, ledger.ErrNotFound) {
				return err
			}
		}
		if list.NextPageToken = page.GetNextPageToken(); len(list.NextPageToken) == 0 {
			return nil
		}
	}
}

func (k reconciler) sweep(ctx context.Context) error {
	var first error
	for filter := (ledger.RunFilter{Open: true, Limit: 200}); ; {
		rows, err := k.Store.Runs(ctx, filter)
		if err != nil || len(rows) == 0 {
			return errors.Join(first, err)
		}
		for _, row := range rows {
			if err := k.reconcile(ctx, row); first == nil {
				first = err
			}
			if filter.After = row.ID; !sleep(ctx, sweepPace) {
				return nil
			}
		}
	}
}

// reconcile seals one run if its execution is dead. A run of another Temporal
// server is left alone, since this one knowing nothing of it proves nothing.
func (k reconciler) reconcile(ctx context.Context, row ledger.Run) error {
	execution, ours := strings.CutPrefix(row.Owner, wire.Owner(k.Namespace, ""))
	if row.Sealed || !ours {
		return nil
	}
	fate, err := fateOf(ctx, k.temporal, row.ID, execution, "")
	if err != nil || fate == "" {
		return err
	}
	r, err := k.runs.hold(row)
	if err != nil {
		return err
	}
	s := wire.Sealing{Status: record.Failed, Time: time.Now(), Error: "the run's Temporal workflow " + fate +
		"; a call that the chain shows with no result may have taken effect"}
	if row.Next > 0 {
		entries, err := k.Store.Entries(ctx, row.ID, ledger.EntryFilter{From: row.Next - 1, Limit: 1})
		if err != nil || len(entries) == 0 {
			return err
		}
		last := entries[0].Record
		if s.Batch.After = (wire.Head{Next: row.Next, Hash: last.Hash()}); last.At().After(s.Time) {
			s.Time = last.At()
		}
	}
	_, err = k.chain.close(ctx, r, s)
	if errors.Is(err, ledger.ErrFork) || errors.Is(err, ledger.ErrSealed) || errors.Is(err, ledger.ErrNotOwner) {
		return nil // the run moved meanwhile, and the next look sees where to
	}
	return err
}

// fateOf says how an execution ended, or gives "" if the run lives on. With no
// execution it looks at the latest, which must descend from first.
func fateOf(ctx context.Context, c client.Client, id, execution, first string) (string, error) {
	described, err := c.DescribeWorkflowExecution(ctx, id, execution)
	if _, gone := errors.AsType[*serviceerror.NotFound](err); gone {
		return "was deleted", nil
	} else if err != nil {
		return "", err
	}
	info := described.GetWorkflowExecutionInfo()
	if first != "" && info.GetFirstRunId() != first {
		return "was terminated or reset", nil // and another has taken its ID
	}
	switch info.GetStatus() {
	case enums.WORKFLOW_EXECUTION_STATUS_TERMINATED:
		return "was terminated or reset", nil
	case enums.WORKFLOW_EXECUTION_STATUS_TIMED_OUT:
		return "timed out", nil
	case enums.WORKFLOW_EXECUTION_STATUS_COMPLETED, enums.WORKFLOW_EXECUTION_STATUS_FAILED, enums.WORKFLOW_EXECUTION_STATUS_CANCELED:
		return "ended before the ledger had its last records", nil
	case enums.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW:
		if execution != "" {
			return fateOf(ctx, c, id, "", info.GetFirstRunId()) // the next execution may not have taken over yet
		}
	}
	return "", nil
}
