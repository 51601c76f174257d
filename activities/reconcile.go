package activities

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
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

// reconcileEvery is the longest that a dead run stays open, and the pace of an idle worker's calls to Temporal.
const reconcileEvery = time.Minute

// Reconciler seals, as failed, the runs whose executions ended without running workflow code, as a terminated one does.
type Reconciler struct {
	a        *Activities
	temporal client.Client
}

// Reconciler starts nothing. In the SDK's test environment c is nil.
func (a *Activities) Reconciler(c client.Client) *Reconciler { return &Reconciler{a, c} }

// Patrol reconciles all open runs, and closes the MCP connections of runs that have ended, until ctx ends.
func (k *Reconciler) Patrol(ctx context.Context) {
	var wg sync.WaitGroup
	var last census
	wg.Go(func() { k.repeat(ctx, reconcileEvery, func() error { return k.sweep(ctx, &last) }) })
	wg.Go(func() { k.repeat(ctx, releaseEvery, func() error { return k.a.servers.releaseSealed(ctx) }) })
	wg.Wait()
}

func (k *Reconciler) repeat(ctx context.Context, every time.Duration, work func() error) {
	failing := false
	for wait := time.Duration(0); sleep(ctx, wait); wait = every {
		err := work()
		if err != nil && !failing && ctx.Err() == nil {
			k.a.runs.Logger.Warn("cannot reconcile open runs with Temporal yet", "error", mask.Scrub(err.Error()))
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

const runningQuery = "WorkflowType = '" + wire.RunWorkflow + "' AND ExecutionStatus = 'Running'"

// A census is the executions that Temporal listed as running, and when the newest of them began.
type census struct {
	running map[string]bool
	newest  time.Time
	// blind is when Temporal last could not list them, and was asked about every open run instead.
	blind time.Time
}

const blindEvery = 10 * time.Minute

// sweep reconciles the open runs that Temporal does not list as running. Executions that began before the last
// census can only get fewer, so while nothing starts or ends, one count stands for any number of runs.
func (k *Reconciler) sweep(ctx context.Context, last *census) error {
	open, err := k.open(ctx)
	if err != nil || len(open) == 0 {
		return err
	}
	unlisted := func(execution string) bool { return !last.running[execution] }
	if !slices.ContainsFunc(slices.Collect(maps.Keys(open)), unlisted) {
		counted, err := k.temporal.CountWorkflow(ctx, &workflowservice.CountWorkflowExecutionsRequest{
			Query: fmt.Sprintf("%s AND StartTime <= '%s'", runningQuery, last.newest.Format(time.RFC3339Nano))})
		if err == nil && counted.GetCount() == int64(len(last.running)) {
			return nil
		}
	}
	blind := last.blind
	if *last, err = k.census(ctx); err != nil {
		if last.blind = blind; time.Since(blind) < blindEvery {
			return err
		}
		last.blind = time.Now()
	}
	for execution, run := range open {
		if unlisted(execution) {
			err = cmp.Or(err, k.Reconcile(ctx, run))
		}
	}
	return err
}

// open maps executions to the open runs that they own.
func (k *Reconciler) open(ctx context.Context) (map[string]string, error) {
	open := map[string]string{}
	for filter := (ledger.RunFilter{Open: true, Limit: 200}); ; {
		rows, err := k.a.runs.Store.Runs(ctx, filter)
		if err != nil || len(rows) == 0 {
			return open, err
		}
		for _, row := range rows {
			if execution, ours := k.execution(row); ours {
				open[execution] = row.ID
			}
			filter.After = row.ID
		}
	}
}

// execution leaves out a run of another Temporal server, since this one knowing nothing of it proves nothing.
func (k *Reconciler) execution(row ledger.Run) (id string, ours bool) {
	return strings.CutPrefix(row.Owner, wire.Owner(k.a.runs.Namespace, ""))
}

func (k *Reconciler) census(ctx context.Context) (census, error) {
	c := census{running: map[string]bool{}}
	for list := (&workflowservice.ListWorkflowExecutionsRequest{Query: runningQuery}); ; {
		page, err := k.temporal.ListWorkflow(ctx, list)
		if err != nil {
			return census{}, err
		}
		for _, e := range page.GetExecutions() {
			c.running[e.GetExecution().GetRunId()] = true
			if began := e.GetStartTime().AsTime(); began.After(c.newest) {
				c.newest = began
			}
		}
		if list.NextPageToken = page.GetNextPageToken(); len(list.NextPageToken) == 0 {
			return c, nil
		}
	}
}

// Reconcile seals one run if its execution is dead.
func (k *Reconciler) Reconcile(ctx context.Context, run string) error {
	row, err := k.a.runs.Store.Run(ctx, run)
	execution, ours := k.execution(row)
	if err != nil || row.Sealed || !ours || k.temporal == nil {
		return err
	}
	fate, err := fateOf(ctx, k.temporal, row.ID, execution, "")
	if err != nil || fate == "" {
		return err
	}
	r, err := k.a.runs.hold(row)
	if err != nil {
		return err
	}
	s := wire.Sealing{Status: record.Failed, Time: time.Now(), Error: "the run's Temporal workflow " + fate +
		"; a call that the chain shows with no result may have taken effect"}
	if row.Next > 0 {
		entries, err := k.a.runs.Store.Entries(ctx, row.ID, ledger.EntryFilter{From: row.Next - 1, Limit: 1})
		if err != nil || len(entries) == 0 {
			return err
		}
		last := entries[0].Record
		if s.Batch.After = (wire.Head{Next: row.Next, Hash: last.Hash()}); last.At().After(s.Time) {
			s.Time = last.At()
		}
	}
	_, err = k.a.chain.close(ctx, r, s)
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
