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
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/edge/tool"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/ledger"
	"github.com/paraph-go/paraph/redact"
)

// Config is what the activities of one worker share. Only Home, Catalog and Logger are required.
type Config struct {
	Home     *home.Home
	Catalog  *catalog.Catalog
	Analyzer redact.Analyzer
	Rewriter redact.Rewriter
	Logger   *slog.Logger
	// Observe hears of each record that is written. A retry may repeat one.
	Observe func(r attest.Record, content json.RawMessage)
	// Masked hears of values that are put in a vault.
	Masked func(kind string, n int)
	// Inbox gives the address of the approvers' page, or "".
	Inbox func() string
}

// Activities serves the runs of one ledger in one Temporal namespace.
type Activities struct {
	config Config
	// namespace is the namespace's ID, which unlike its name differs between servers.
	namespace string
	// credentials are those of the worker's settings.
	credentials []string

	mcp           *tool.MCPPool
	hooks         *http.Client
	scanners      *lru.Cache[string, *redact.Scanner]
	conversations *lru.Cache[string, conversation]
	memories      *lru.Cache[string, *mask.Memory]
	replies       *lru.Cache[string, wire.Done]
	owned         *lru.Cache[string, ledger.Run]
	pinned        *lru.Cache[string, *graph.Definition]
	pasts         *lru.Cache[string, *past]
	// calls holds a channel for each call that this process has in hand, closed when it is done.
	calls sync.Map
}

// New returns the activities of a worker in the Temporal namespace with this ID.
func New(c Config, namespaceID string) *Activities {
	if c.Inbox == nil {
		c.Inbox = func() string { return "" }
	}
	return &Activities{
		config: c, namespace: namespaceID, mcp: tool.NewMCPPool(tool.DefaultMCPLimits),
		credentials:   catalog.HeldCredentials([]string{c.Home.RedactorToken, c.Home.NotifyURL, c.Home.OIDCClientSecret}, c.Home.Ledger, c.Home.RedactorURL, c.Home.PresidioURL),
		hooks:         &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
		scanners:      cache[*redact.Scanner](64),
		conversations: cache[conversation](128),
		pinned:        cache[*graph.Definition](256),
		pasts:         cache[*past](4096),
		memories:      cache[*mask.Memory](256),
		replies:       cache[wire.Done](128),
		owned:         cache[ledger.Run](128),
	}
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
	normal(w, wire.RecordActivity, a.record)
	normal(w, wire.ModelActivity, a.model)
	normal(w, wire.ToolActivity, a.tool)
	normal(w, wire.FuncActivity, a.function)
	normal(w, wire.NotifyActivity, a.notify)
	normal(w, wire.SealActivity, a.seal)

	local(w, a.config.Logger, wire.AdmitActivity, a.admit)
	local(w, a.config.Logger, wire.ResumeActivity, a.resume)
	local(w, a.config.Logger, wire.CheckActivity, a.check)
	local(w, a.config.Logger, wire.EvaluateActivity, a.evaluate)
	local(w, a.config.Logger, wire.PureActivity, a.pure)
	local(w, a.config.Logger, wire.DecideActivity, a.decide)
}

// Close ends the MCP servers that the activities started.
func (a *Activities) Close() {
	a.mcp.Close()
	a.hooks.CloseIdleConnections()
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
