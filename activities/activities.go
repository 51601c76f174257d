// Package activities is all of a run's contact with the world: models, tools, Go
// code, the ledger and the keys. Whatever comes in passes the boundary here, so
// what an activity returns to the workflow is already masked. Programs use it
// through paraph.Register.
//
// An activity returns an error only when the worker or the ledger is at fault, and
// Temporal then retries it. A call's own failure is a result, and goes on the chain.
package activities

import (
	"context"
	"crypto/ed25519"
	"errors"
	"log/slog"
	"net/http"

	lru "github.com/hashicorp/golang-lru/v2"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/ledger"
	"github.com/paraph-go/paraph/redact"
)

// Config is what the jobs of one worker share. The services, the notifications' settings, Observe and Masked are optional.
type Config struct {
	Store   ledger.Store
	Keys    *mask.Keys
	Catalog *catalog.Catalog
	Logger  *slog.Logger
	// Attestor gives the key in use, and AttestorKeys all that have served the ledger.
	Attestor     func() (*attest.Attestor, error)
	AttestorKeys func(context.Context) ([]ed25519.PublicKey, error)
	// Namespace is the Temporal namespace's ID, which unlike its name differs between servers.
	Namespace string

	Analyzer               redact.Analyzer
	Rewriter               redact.Rewriter
	BlockSecrets, FailOpen bool
	// Credentials are those of the worker's settings.
	Credentials []string

	NotifyURL string
	// NotifyOn lists events of package wire. Empty means those that ask people for something.
	NotifyOn, NotifySecrets []string
	// Temporal starts the workflows of notices, on TaskQueue. It is nil in the SDK's test environment.
	Temporal  client.Client
	TaskQueue string

	// Observe hears of each record that is written, and Masked of values that are put in a vault. A retry may repeat either.
	Observe func(record.Record)
	Masked  func(kind string, n int)
	// Inbox gives the address of the approvers' page, or "".
	Inbox func() string
}

// Activities serves the runs of one ledger in one Temporal namespace. Each field is one job.
type Activities struct {
	runs      *opener
	chain     *chain
	servers   *servers
	admission *admission
	models    *models
	tools     *tools
	functions *functions
	judge     *judge
	notifier  *notifier
	porter    *porter
}

// New puts the jobs together. It starts nothing.
func New(c *Config) *Activities {
	a := &Activities{runs: newOpener(c), servers: newServers(c)}
	a.notifier = &notifier{Config: c, runs: a.runs, client: &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}}
	a.chain = &chain{c, a.runs, a.servers, a.notifier}
	claims := &claims{Config: c, chain: a.chain}
	graphs := &graphs{c, a.servers, cache[*graph.Definition](256)}
	planner := &planner{c, graphs, a.servers, &voters{c}}
	a.admission = &admission{c, a.runs, a.servers}
	a.models = &models{c, a.runs, a.chain, claims, graphs, cache[conversation](128), cache[wire.Done](128)}
	a.tools = &tools{c, a.runs, claims, planner, a.servers, &courier{c, planner, a.servers}}
	a.porter = &porter{c, a.runs, a.models}
	a.functions = &functions{c, a.runs, claims, graphs}
	a.judge = &judge{c, a.runs, claims, graphs, planner, planner.voters}
	return a
}

func cache[V any](size int) *lru.Cache[string, V] {
	c, _ := lru.New[string, V](size) // fails only on a size below 1
	return c
}

// cached returns what build made for key, building it if need be.
func cached[V any](c *lru.Cache[string, V], key []byte, build func() (V, error)) (V, error) {
	if v, ok := c.Get(string(key)); ok {
		return v, nil
	}
	v, err := build()
	if err == nil {
		c.Add(string(key), v)
	}
	return v, err
}

// Register adds the activities to a worker.
func (a *Activities) Register(w worker.ActivityRegistry) {
	normal(w, wire.RecordActivity, a.chain.record)
	normal(w, wire.ModelActivity, a.models.call)
	normal(w, wire.ToolActivity, a.tools.call)
	normal(w, wire.FuncActivity, a.functions.call)
	normal(w, wire.NotifyActivity, a.notifier.notify)
	normal(w, wire.NoticeActivity, a.notifier.end)
	normal(w, wire.SealActivity, a.chain.seal)
	normal(w, wire.UnparkActivity, a.chain.unpark)

	log := a.runs.Logger
	local(w, log, wire.AdmitActivity, a.admission.admit)
	local(w, log, wire.ResumeActivity, a.chain.resume)
	local(w, log, wire.ParkActivity, a.chain.park)
	local(w, log, wire.CheckActivity, a.tools.check)
	local(w, log, wire.EvaluateActivity, a.functions.evaluate)
	local(w, log, wire.PureActivity, a.functions.pure)
	local(w, log, wire.DecideActivity, a.judge.decide)
	local(w, log, wire.HearActivity, a.porter.hear)
	local(w, log, wire.ReplyActivity, a.porter.reply)
}

// Close ends the MCP servers that the activities started.
func (a *Activities) Close() {
	a.servers.pool.Close()
	a.notifier.client.CloseIdleConnections()
}

// normal registers an activity that heartbeats for as long as it runs.
func normal[In, Out any](w worker.ActivityRegistry, name string, do func(context.Context, In) (Out, error)) {
	w.RegisterActivityWithOptions(func(ctx context.Context, in In) (Out, error) {
		defer beat(ctx)()
		out, err := do(ctx, in)
		return out, outgoing(err)
	}, activity.RegisterOptions{Name: name})
}

// local registers an activity that only workflow code in this process can run.
func local[In, Out any](w worker.ActivityRegistry, log *slog.Logger, name string, do func(context.Context, In) (Out, error)) {
	w.RegisterActivityWithOptions(func(ctx context.Context, in In) (out Out, err error) {
		if !activity.GetInfo(ctx).IsLocalActivity {
			return out, outgoing(errors.Join(wire.ErrForeign, errors.New(name+" runs only as a local activity")))
		}
		out, err = do(ctx, in)
		// Temporal's SDK logs the failures of normal activities only.
		if err = outgoing(err); err != nil && wire.Final(err) == nil && ctx.Err() == nil {
			log.Warn("a step failed, and will be tried again", "run", activity.GetInfo(ctx).WorkflowExecution.ID, "step", name, "error", err.Error())
		}
		return out, err
	}, activity.RegisterOptions{Name: name})
}
