// Package paraphtest runs a graph inside a test, in milliseconds, with a scripted
// model and scripted decisions.
//
// The run goes through the same workflow, gates, redaction and chain as on a
// worker. Only Temporal is replaced, by its SDK's test environment, where time
// skips ahead. Each run has a home of its own and reads no PARAPH_* variable, so
// it cannot reach a real ledger or page anyone.
package paraphtest

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"

	"github.com/paraph-go/paraph"
	"github.com/paraph-go/paraph/internal/service/engine"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/internal/service/runs"
)

// Case is one run of a graph.
type Case struct {
	// Graph may be left out if the app has only one.
	Graph string
	// Input is a map or struct whose JSON keys are channels.
	Input any
	// As names who starts the run. Default: "starter".
	As string

	// Script gives each agent node its replies, in order. It replaces all of the
	// graph's models. Without it they are called as they are.
	Script Script
	// Stubs stand in for tools, by the names that graphs give them. A stubbed tool
	// keeps its schema and policy. Any other tool is really called.
	Stubs map[string]paraph.Tool

	// Decisions are sent in order, each when the run can go no further without
	// one. If they run out, the run is returned as it waits.
	Decisions []Decision
	// Approvers is a roster: each name with its roles. The kit makes their keys
	// and signs their decisions. It signs the start too, and if As is not among them,
	// lists that name as one that decides nothing.
	Approvers map[string][]string

	// BlockSecrets is PARAPH_SECRETS_POLICY=block.
	BlockSecrets bool
}

// Run runs a case until the run ends or has no decision left for a request.
//
// A run that is rejected or fails is a Result, for the test to judge. The test
// fails here if the run cannot start, if a decision finds no request, or if the
// run's evidence does not verify and replay.
func Run(t testing.TB, app paraph.App, c Case) *Result {
	t.Helper()
	result, err := run(t.Context(), t.TempDir(), slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelError})), app, c)
	if err != nil {
		t.Fatalf("paraphtest: %v", err)
	}
	return result
}

const taskQueue = "paraphtest"

func run(ctx context.Context, dir string, logger *slog.Logger, app paraph.App, c Case) (_ *Result, err error) {
	c.As = cmp.Or(c.As, "starter")
	people, err := newRoster(dir, c.Approvers, c.As)
	if err != nil {
		return nil, err
	}
	served, name, err := serve(dir, app, c, people.file)
	if err != nil {
		return nil, err
	}
	h, err := home.Create(ctx, home.Options{Settings: home.Settings{
		Home: dir, TaskQueue: taskQueue, Approvers: people.file, BlockSecrets: c.BlockSecrets,
	}})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, h.Close()) }()
	e, err := engine.New(engine.Options{Home: h, Catalog: served, Analyzer: app.Analyzer, Rewriter: app.Rewriter, Logger: logger})
	if err != nil {
		return nil, err
	}
	defer e.Close()

	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(logger)
	env := suite.NewTestWorkflowEnvironment()
	// A busy machine, or a debugger, is not a deadlock.
	env.SetWorkerOptions(worker.Options{DeadlockDetectionTimeout: time.Hour}).SetTestTimeout(time.Hour)
	if err := e.Register(ctx, env, nil, client.DefaultNamespace); err != nil {
		return nil, err
	}
	described, err := e.Directory().Describe(ctx, name)
	if err != nil {
		return nil, err
	}
	input, err := runs.Channels(c.Input)
	if err != nil {
		return nil, err
	}
	start, err := runs.Start{As: c.As, Input: input, Key: people.key(c.As)}.Prepare(described)
	if err != nil {
		return nil, err
	}
	env.SetStartWorkflowOptions(client.StartWorkflowOptions{ID: start.Run, TaskQueue: taskQueue})
	p := &player{ctx: ctx, env: env, ledger: runs.Ledger{Home: h}, run: start.Run, key: described.PublicKey, people: people, decisions: c.Decisions}
	return p.play(start)
}
