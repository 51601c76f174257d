package activities

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	lru "github.com/hashicorp/golang-lru/v2"
	"go.temporal.io/sdk/activity"

	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/edge/witness"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/ledger"
	"github.com/paraph-go/paraph/redact"
)

// run is one activity's hold on the run that it serves.
type run struct {
	row   ledger.Run
	vault *mask.Vault

	// The rest is set for an activity that masks or restores.
	witness.Witness
	scope   wire.Scope
	masking mask.Config
	// served is the graph as it is today, unless unserved says why not.
	served   *catalog.Graph
	unserved error
}

// nonce goes into the digest of each request, so nobody can work one out ahead of time.
func (r *run) nonce() string { return r.vault.Derive("nonce", nil)[:32] }

// key is a call's idempotency key.
func (r *run) key(cmd record.Command) string {
	return r.vault.Lasting("idempotency", []byte(strconv.Itoa(cmp.Or(cmd.Repeats, cmd.Call))))[:32]
}

// opener gives an execution its run, and no other's.
type opener struct {
	*Config
	owned    *lru.Cache[string, ledger.Run]
	scanners *lru.Cache[string, *redact.Scanner]
	memories *lru.Cache[string, *mask.Memory]
	values   *mask.Cache
}

func newOpener(c *Config) *opener {
	return &opener{c, cache[ledger.Run](128), cache[*redact.Scanner](64), cache[*mask.Memory](256), mask.NewCache()}
}

// errWrongLedger is not final: other workers of the task queue may have the right ledger.
var errWrongLedger = errors.New("this worker's ledger does not have the run; every worker of a task queue needs the same PARAPH_LEDGER")

// own opens the run of the calling execution, and refuses any execution but its owner.
func (o *opener) own(ctx context.Context) (*run, error) {
	row, err := o.ownedRow(ctx)
	if err != nil {
		return nil, err
	}
	return o.hold(row)
}

// ownOnce is own for a step that has no effect and writes no record. It asks the ledger
// once for each execution, so its row is good only for the run's ID and key.
func (o *opener) ownOnce(ctx context.Context) (*run, error) {
	execution := activity.GetInfo(ctx).WorkflowExecution
	row, err := cached(o.owned, []byte(execution.RunID+execution.ID), func() (ledger.Run, error) { return o.ownedRow(ctx) })
	if err != nil {
		return nil, err
	}
	return o.hold(row)
}

func (o *opener) ownedRow(ctx context.Context) (ledger.Run, error) {
	execution := activity.GetInfo(ctx).WorkflowExecution
	row, err := o.Store.Run(ctx, execution.ID)
	switch {
	case errors.Is(err, ledger.ErrNotFound):
		err = errWrongLedger
	case err == nil && row.Owner != wire.Owner(o.Namespace, execution.RunID):
		err = fmt.Errorf("%w: a run cannot be reset or started again; start a new run", wire.ErrForeign)
	}
	return row, err
}

func (o *opener) hold(row ledger.Run) (*run, error) {
	var store mask.Store = o.Store
	if o.Masked != nil {
		store = countingStore{store, o.Masked}
	}
	v, err := o.Keys.Vault(store, row)
	return &run{row: row, vault: v}, err
}

// enter readies a run for masking, under the stricter of its own protection and this process's.
func (o *opener) enter(ctx context.Context, r *run, scope wire.Scope) error {
	r.scope = scope
	scanner, err := o.scanner(ctx, r)
	if err != nil {
		return err
	}
	memory, _ := cached(o.memories, []byte(r.row.ID), func() (*mask.Memory, error) { return new(mask.Memory), nil })
	if scope.NoLog && scope.Names == "" {
		memory = nil // a worker of the first release may share the run, and logs no noLog value
	}
	r.masking = mask.Config{Scanner: scanner, FailOpen: o.FailOpen && !scope.FailClosed, NoLog: scope.NoLog, Memory: memory, Cache: o.values}
	if o.Analyzer != nil || scope.Analyzer {
		r.masking.Analyzer = analyzer{o.Analyzer}
	}
	if r.served, err = o.Catalog.Graph(scope.Source); err != nil {
		// The cause is quoted and not wrapped, so that it stays one to retry.
		r.unserved = fmt.Errorf("the run's graph is needed to go on: %s", err.Error())
	}
	r.masking.Authored = authored(r.served)
	r.unserved = cmp.Or(o.lacks(scope.Protection), r.unserved)
	// A tool can return any of the worker's credentials, not only its own graph's.
	r.masking.Credentials = slices.Concat(o.Credentials, o.Catalog.Credentials())
	r.Boundary = mask.New(r.vault, r.masking)
	return nil
}

// take opens the run of a job with own or ownOnce, and decodes its command, which it also returns as recorded.
func take[C any](ctx context.Context, o *opener, own func(context.Context) (*run, error), job wire.Job) (r *run, command C, raw json.RawMessage, err error) {
	if r, err = own(ctx); err == nil {
		err = o.enter(ctx, r, job.Scope)
	}
	switch n := len(job.Batch.Records); {
	case err != nil:
	case job.Seq > 0:
		var stored record.Record
		stored, err = o.recordAt(ctx, r.row.ID, job.Seq)
		raw = stored.Data
	case job.Command == nil && n > 0:
		raw = job.Batch.Records[n-1].Data
	default:
		raw = job.Command
	}
	if err == nil {
		err = json.Unmarshal(raw, &command)
	}
	return r, command, raw, err
}

func (c *Config) recordAt(ctx context.Context, run string, seq int64) (record.Record, error) {
	entries, err := c.Store.Entries(ctx, run, ledger.EntryFilter{From: seq, Limit: 1})
	if err != nil || len(entries) == 0 {
		return record.Record{}, cmp.Or(err, fmt.Errorf("the ledger lacks record %d of the run", seq))
	}
	return record.Of(entries[0].Record, entries[0].Content), nil
}

// countingStore reports the secrets and personal data that go into vaults.
type countingStore struct {
	mask.Store
	masked func(kind string, n int)
}

func (s countingStore) PutValues(ctx context.Context, run string, values []ledger.Value) ([]string, error) {
	taken, err := s.Store.PutValues(ctx, run, values)
	for _, v := range values {
		if err == nil && (v.Kind == placeholder.NoLog || !placeholder.Reserved(v.Kind) && v.Kind != mask.NoteKind) {
			s.masked(v.Kind, 1)
		}
	}
	return taken, err
}
