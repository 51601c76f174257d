// Package engine puts one worker's service together: the workflows, the
// activities, the redaction services that the settings name, and the reconciler.
package engine

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/worker"

	"github.com/paraph-go/paraph/activities"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/redact"
	"github.com/paraph-go/paraph/workflows"
)

// Options says what an Engine serves. Home and Catalog are required.
type Options struct {
	Home    *home.Home
	Catalog *catalog.Catalog
	// Analyzer and Rewriter, if nil, are the services that Home's settings name.
	Analyzer redact.Analyzer
	Rewriter redact.Rewriter
	Logger   *slog.Logger
	// Observe hears of each record that this worker writes, and Masked of values
	// that it puts in a vault. A retry may repeat either.
	Observe func(record.Record)
	Masked  func(kind string, n int)
	// Inbox gives the address of the approvers' page with no secret in it, or "".
	Inbox func() string
	// OnFatal hears that the worker which Start made has stopped for good.
	OnFatal func(error)
}

// Engine is one worker's service.
type Engine struct {
	options    Options
	config     *activities.Config
	activities *activities.Activities
	reconciler *activities.Reconciler
	worker     worker.Worker
	stop       context.CancelFunc
	background sync.WaitGroup
	closing    sync.Once
}

// New checks the options. It starts nothing.
func New(o Options) (_ *Engine, err error) {
	if o.Logger == nil {
		o.Logger = slog.New(slog.DiscardHandler)
	}
	if o.Inbox == nil {
		o.Inbox = func() string { return "" }
	}
	analyzer, rewriter, err := Services(o.Home.Settings)
	if err != nil {
		return nil, err
	}
	if o.Analyzer == nil {
		o.Analyzer = analyzer
	}
	if o.Rewriter == nil {
		o.Rewriter = rewriter
	}
	_, err = o.Catalog.Roster()
	return &Engine{options: o}, err
}

// Register adds the service to a worker that polls through c in that namespace. In
// the SDK's test environment, which has no server, c is nil. It is called once.
func (e *Engine) Register(ctx context.Context, w worker.Registry, c client.Client, namespace string) error {
	id := namespace
	if c != nil {
		described, err := c.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: namespace})
		if err != nil {
			return fmt.Errorf("find the Temporal namespace %q: %w", namespace, err)
		}
		id = described.GetNamespaceInfo().GetId()
	}
	if err := e.options.Home.Serve(ctx, id); err != nil {
		return err
	}
	o, h := e.options, e.options.Home
	e.config = &activities.Config{
		Store: h.Store, Keys: h.Keys, Attestor: h.Attestor, AttestorKeys: h.AttestorKeys, Catalog: o.Catalog, Namespace: id,
		Analyzer: o.Analyzer, Rewriter: o.Rewriter, BlockSecrets: h.BlockSecrets, FailOpen: h.FailOpen, NotifyURL: h.NotifyURL,
		NotifyOn: strings.Fields(h.NotifyOn), NotifySecrets: strings.Fields(h.NotifySecret), Temporal: c, TaskQueue: h.TaskQueue,
		Credentials: catalog.HeldCredentials(append(strings.Fields(h.NotifySecret), h.RedactorToken, h.NotifyURL, h.OIDCClientSecret), h.Ledger, h.RedactorURL, h.PresidioURL),
		Logger:      o.Logger, Observe: o.Observe, Masked: o.Masked, Inbox: o.Inbox,
	}
	e.activities = activities.New(e.config)
	e.activities.Register(w)
	e.reconciler = e.activities.Reconciler(c)
	workflows.Register(w, e.Directory())
	if c != nil {
		ctx, e.stop = context.WithCancel(context.WithoutCancel(ctx))
		e.background.Go(func() { e.reconciler.Patrol(ctx) })
	}
	return nil
}

// drainLimit bounds the wait for tool calls in flight when a worker stops.
const drainLimit = 10 * time.Minute

// Start serves on a worker of the engine's own, on the home's task queue.
func (e *Engine) Start(ctx context.Context, c client.Client, namespace string, interceptors ...interceptor.WorkerInterceptor) error {
	nameBuild()
	w := worker.New(c, e.options.Home.TaskQueue, worker.Options{
		// A dead worker's runs go to another after this, and a cancellation is heard within a heartbeat.
		StickyScheduleToStartTimeout: time.Second,
		MaxHeartbeatThrottleInterval: time.Second,
		WorkerStopTimeout:            drainLimit,
		// A busy machine must not pass for a workflow that is stuck.
		DeadlockDetectionTimeout: 30 * time.Second,
		OnFatalError:             e.options.OnFatal,
		Interceptors:             interceptors,
	})
	err := e.Register(ctx, w, c, namespace)
	if err == nil {
		err = w.Start()
	}
	if err != nil {
		e.Close()
		return err
	}
	e.worker = w
	return nil
}

// nameBuild spares the SDK a third of a second of hashing the executable.
var nameBuild = sync.OnceFunc(func() {
	name := "paraph"
	if info, ok := debug.ReadBuildInfo(); ok {
		name += " " + info.Main.Version
	}
	worker.SetBinaryChecksum(name) //nolint:staticcheck // the SDK offers no other way to skip the hash
})

// Close stops polling, finishes the tool calls in flight, and ends the MCP servers.
// After Register, the worker is the caller's to stop first. The home stays open.
func (e *Engine) Close() {
	e.closing.Do(func() {
		if e.stop != nil {
			e.stop()
		}
		if e.worker != nil {
			e.activities.Settle()
			e.worker.Stop()
		}
		e.background.Wait()
		if e.activities != nil {
			e.activities.Close()
		}
	})
}
