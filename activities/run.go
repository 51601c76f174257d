package activities

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"go.temporal.io/sdk/activity"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/ledger"
)

// run is one activity's hold on the run that it serves.
type run struct {
	*Activities
	row   ledger.Run
	scope wire.Scope
	vault *mask.Vault

	// served is the graph as it is today, unless unserved says why not.
	served   *catalog.Graph
	unserved error

	masking  mask.Config
	boundary *mask.Boundary
	// unfiltered is set when text went on without a service's answer, other than through boundary.
	unfiltered bool
}

// owner names an execution as the ledger knows it. Temporal supplies both parts.
func (a *Activities) owner(execution string) string { return a.namespace + "/" + execution }

func (a *Activities) store() ledger.Store { return a.config.Home.Store }

// errWrongLedger is not final: other workers of the task queue may have the right ledger.
var errWrongLedger = errors.New("this worker's ledger does not have the run; every worker of a task queue needs the same PARAPH_LEDGER")

// own opens the run of the calling execution, and refuses any execution but its owner.
func (a *Activities) own(ctx context.Context) (*run, error) {
	row, err := a.ownedRow(ctx)
	if err != nil {
		return nil, err
	}
	return a.hold(row)
}

// ownOnce is own for a step that has no effect and writes no record. It asks the ledger
// once for each execution, so its row is good only for the run's ID and key.
func (a *Activities) ownOnce(ctx context.Context) (*run, error) {
	execution := activity.GetInfo(ctx).WorkflowExecution
	row, err := cached(a.owned, []byte(execution.RunID+execution.ID), func() (ledger.Run, error) { return a.ownedRow(ctx) })
	if err != nil {
		return nil, err
	}
	return a.hold(row)
}

func (a *Activities) ownedRow(ctx context.Context) (ledger.Run, error) {
	execution := activity.GetInfo(ctx).WorkflowExecution
	row, err := a.store().Run(ctx, execution.ID)
	switch {
	case errors.Is(err, ledger.ErrNotFound):
		err = errWrongLedger
	case err == nil && row.Owner != a.owner(execution.RunID):
		err = fmt.Errorf("%w: a run cannot be reset or started again; start a new run", wire.ErrForeign)
	}
	return row, err
}

func (a *Activities) hold(row ledger.Run) (*run, error) {
	store := a.store()
	if a.config.Masked != nil {
		store = countingStore{store, a.config.Masked}
	}
	v, err := a.config.Home.Keys.Vault(store, row)
	return &run{Activities: a, row: row, vault: v}, err
}

// An opener is own or ownOnce.
type opener func(context.Context) (*run, error)

// open is own for an activity that masks or restores.
func open(ctx context.Context, own opener, scope wire.Scope) (*run, error) {
	r, err := own(ctx)
	if err != nil {
		return nil, err
	}
	return r, r.enter(ctx, scope)
}

func (r *run) enter(ctx context.Context, scope wire.Scope) error {
	r.scope = scope
	scanner, err := r.scanner(ctx)
	if err != nil {
		return err
	}
	memory, _ := cached(r.memories, []byte(r.row.ID), func() (*mask.Memory, error) { return new(mask.Memory), nil })
	r.masking = mask.Config{Scanner: scanner, FailOpen: r.failsOpen(), NoLog: scope.NoLog, Memory: memory}
	if r.config.Analyzer != nil || scope.Analyzer {
		r.masking.Analyzer = analyzer{r.config.Analyzer}
	}
	if r.served, err = r.config.Catalog.Graph(scope.Source); err != nil {
		// The cause is quoted and not wrapped, so that it stays one to retry.
		r.unserved = fmt.Errorf("the run's graph is needed to go on: %s", err.Error())
	}
	r.unserved = cmp.Or(r.lacks(), r.unserved)
	// A tool can return any of the worker's credentials, not only its own graph's.
	r.masking.Credentials = slices.Concat(r.credentials, r.config.Catalog.Credentials())
	r.boundary = mask.New(r.vault, r.masking)
	return nil
}

// today returns the graph that holds a node, as the worker serves it now.
func (r *run) today(ctx context.Context, node string) (*graph.Definition, error) {
	if err := r.heldAt(ctx, node); err != nil {
		return nil, err
	}
	def := r.served.GraphAt(node)
	if def == nil {
		return nil, failf("the graph no longer has the inner graph that this node is in")
	}
	return def, nil
}

func (r *run) failedOpen() bool { return r.unfiltered || r.boundary.FailedOpen() }

// nonce goes into the digest of each request, so nobody can work one out ahead of time.
func (r *run) nonce() string { return r.vault.Derive("nonce", nil)[:32] }

// take opens the run of a job and decodes its command, which it also returns as recorded.
func take[C any](ctx context.Context, own opener, job wire.Job) (r *run, command C, raw json.RawMessage, err error) {
	if r, err = open(ctx, own, job.Scope); err == nil {
		raw, err = r.command(ctx, job)
	}
	if err == nil {
		err = json.Unmarshal(raw, &command)
	}
	return r, command, raw, err
}

func (r *run) command(ctx context.Context, job wire.Job) (json.RawMessage, error) {
	if job.Seq > 0 {
		entries, err := r.store().Entries(ctx, r.row.ID, ledger.EntryFilter{From: job.Seq, Limit: 1})
		if err != nil {
			return nil, err
		}
		if len(entries) == 0 {
			return nil, fmt.Errorf("the ledger lacks record %d of the run", job.Seq)
		}
		return json.RawMessage(entries[0].Content.Data), nil
	}
	if n := len(job.Batch.Records); job.Command == nil && n > 0 {
		return job.Batch.Records[n-1].Data, nil
	}
	return job.Command, nil
}

// countingStore reports the secrets and personal data that go into vaults.
type countingStore struct {
	ledger.Store
	masked func(kind string, n int)
}

func (s countingStore) PutValues(ctx context.Context, run string, values []ledger.Value) ([]string, error) {
	taken, err := s.Store.PutValues(ctx, run, values)
	for _, v := range values {
		if err == nil && (v.Kind == placeholder.NoLog || !placeholder.Reserved(v.Kind) && v.Kind != mask.FoundKind) {
			s.masked(v.Kind, 1)
		}
	}
	return taken, err
}
