package paraph_test

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/paraph-go/paraph"
	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/ledger"
	"github.com/paraph-go/paraph/ledger/sqlstore"
	"github.com/paraph-go/paraph/redact"
)

// run is a user's workflow, whose Go name is also that of Paraph's own.
func run(_ workflow.Context, text string) (string, error) { return strings.ToUpper(text), nil }

func TestOwnWorkflowSharesTheWorker(t *testing.T) {
	t.Parallel()
	ctx, o := within(t), options(t)
	w := worker.New(temporal, o.TaskQueue, worker.Options{})
	service, err := paraph.Register(ctx, w, temporal, asking(t, echo()), o)
	ok(t, err)
	defer func() { ok(t, service.Close()) }()

	// The user's workflow runs a graph from an activity of its own.
	ask := func(ctx context.Context, text string) (string, error) {
		run, err := service.Client().Start(ctx, paraph.Start{Graph: "g", Input: map[string]string{"text": text}})
		if err != nil {
			return "", err
		}
		result, err := service.Client().Wait(ctx, run)
		if err != nil {
			return "", err
		}
		var out struct{ Reply string }
		err = result.Decode(&out)
		return out.Reply, err
	}
	w.RegisterActivity(ask)
	w.RegisterWorkflow(run)
	w.RegisterWorkflowWithOptions(func(ctx workflow.Context, text string) (reply string, err error) {
		if err = workflow.ExecuteActivity(workflow.WithStartToCloseTimeout(ctx, time.Minute), ask, text).Get(ctx, &reply); err == nil {
			err = workflow.ExecuteChildWorkflow(ctx, run, reply).Get(ctx, &reply)
		}
		return reply, err
	}, workflow.RegisterOptions{Name: "shout"})
	ok(t, w.Start())
	defer w.Stop()

	own, err := temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{TaskQueue: o.TaskQueue}, "shout", "hello")
	ok(t, err)
	var got string
	if ok(t, own.Get(ctx, &got)); got != "HELLO" {
		t.Errorf("got %q", got)
	}
}

func TestOwnProviderSeesMaskedText(t *testing.T) {
	t.Parallel()
	p := echo()
	c := serve(t, asking(t, p), options(t)).Client()
	wantChannel(t, c, start(t, c, map[string]string{"text": "Write to ada@example.com"}), "reply", `"Write to ada@example.com"`)
	if seen := p.requests(); len(seen) != 1 || !strings.HasPrefix(lastText(seen[0]), "Write to [EMAIL_") {
		t.Errorf("the provider saw %+v", seen)
	}
}

func TestOwnProviderSaysWhetherToRetry(t *testing.T) {
	t.Parallel()
	p := &provider{}
	p.reply = func(model.Request) (model.Reply, error) {
		if len(p.seen) == 1 {
			return model.Reply{}, &model.Error{Message: "busy", Temporary: true, RetryAfter: time.Millisecond}
		}
		return model.Reply{}, &model.Error{Message: "out of credit"}
	}
	c := serve(t, asking(t, p), options(t)).Client()
	_, err := c.Wait(within(t), start(t, c, map[string]string{"text": "hello"}))
	if !errors.Is(err, paraph.ErrFailed) || !strings.Contains(err.Error(), "out of credit") || len(p.requests()) != 2 {
		t.Errorf("got %v after %d calls", err, len(p.requests()))
	}
}

// codenames is a user's own redactor, of both kinds.
type codenames struct{ err error }

func (c codenames) Analyze(_ context.Context, text string) ([]redact.Span, error) {
	if i := strings.Index(text, "Bluebird"); i >= 0 {
		return []redact.Span{{Start: i, End: i + len("Bluebird"), Kind: "CODENAME"}}, c.err
	}
	return nil, c.err
}

func (c codenames) Rewrite(_ context.Context, texts []string) (out []string, _ error) {
	for _, text := range texts {
		out = append(out, strings.ReplaceAll(text, "Bluebird", "the project"))
	}
	return out, c.err
}

func TestAnalyzerSeesAFunctionsError(t *testing.T) {
	t.Parallel()
	app := funcApp(t, paraph.NewFunc(func(context.Context, counter) (counter, error) { return counter{}, errors.New("Bluebird is frozen") }))
	app.Analyzer = codenames{}
	c := serve(t, app, options(t)).Client()
	if _, err := c.Wait(within(t), start(t, c, counter{1})); err == nil || !strings.Contains(err.Error(), "] is frozen") {
		t.Errorf("got %v", err)
	}
}

func TestOwnRedactor(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		analyzer   redact.Analyzer
		rewriter   redact.Rewriter
		saw, reply string
		err        error
	}{
		"analyzer":        {analyzer: codenames{}, saw: "Ship [CODENAME_", reply: `"Ship Bluebird"`},
		"rewriter":        {rewriter: codenames{}, saw: "Ship the project", reply: `"Ship the project"`},
		"rewriter blocks": {rewriter: codenames{redact.ErrBlocked}, err: redact.ErrBlocked},
		"rewriter fails":  {rewriter: codenames{errors.New("down")}, err: redact.ErrServiceFailed},
		"analyzer fails":  {analyzer: codenames{errors.New("down")}, err: redact.ErrServiceFailed},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := echo()
			app := asking(t, p)
			app.Analyzer, app.Rewriter = tc.analyzer, tc.rewriter
			c := serve(t, app, options(t)).Client()
			run := start(t, c, map[string]string{"text": "Ship Bluebird"})
			if tc.err != nil {
				_, err := c.Wait(within(t), run)
				if wantIs(t, err, paraph.ErrFailed, tc.err); len(p.requests()) > 0 {
					t.Error("the model was called all the same")
				}
				return
			}
			wantChannel(t, c, run, "reply", tc.reply)
			if saw := lastText(p.requests()[0]); !strings.HasPrefix(saw, tc.saw) {
				t.Errorf("the model saw %q, want %q", saw, tc.saw)
			}
		})
	}
}

// countingStore is a user's own store.
type countingStore struct {
	ledger.Store
	appends atomic.Int64
}

func (s *countingStore) Append(ctx context.Context, b ledger.Batch) error {
	s.appends.Add(1)
	return s.Store.Append(ctx, b)
}

func TestOwnStoreAndAttestor(t *testing.T) {
	t.Parallel()
	ctx, o := within(t), options(t)
	inner, err := sqlstore.Open(ctx, filepath.Join(t.TempDir(), "mine.db"))
	ok(t, err)
	defer func() { ok(t, inner.Close()) }()
	public, private, err := ed25519.GenerateKey(nil)
	ok(t, err)
	store := &countingStore{Store: inner}
	o.Store, o.Attestor = store, private

	service := serve(t, gated(t), o)
	c := service.Client()
	run := start(t, c, map[string]string{"text": "this"})
	ok(t, c.Decide(ctx, approve(asked(t, c, run), "alice")))
	wantChannel(t, c, run, "text", `"this"`)
	capsule, err := c.Export(ctx, run)
	ok(t, err)
	var file bytes.Buffer
	_, err = capsule.WriteTo(&file)
	ok(t, err)
	_, err = attest.Open(&file, public)
	ok(t, errors.Join(err, service.Close()))

	if row, err := store.Run(ctx, run); err != nil || !row.Sealed || store.appends.Load() == 0 {
		t.Errorf("after Close, the store has %+v, %v", row, err)
	}
	for _, name := range []string{"ledger.db", "attestor.key"} {
		if _, err := os.Stat(filepath.Join(o.Home, name)); err == nil {
			t.Errorf("the home has a %s as well", name)
		}
	}
}

func TestTheEnvironmentsSecretsPolicyApplies(t *testing.T) {
	t.Setenv("PARAPH_SECRETS_POLICY", "block")
	p := echo()
	c := serve(t, asking(t, p), options(t)).Client()
	password := rand.Text()
	_, err := c.Wait(within(t), start(t, c, map[string]string{"text": "postgres://app:" + password + "@db/shop"}))
	wantIs(t, err, paraph.ErrFailed, paraph.ErrSecretBlocked)
	if len(p.requests()) > 0 || err != nil && strings.Contains(err.Error(), password) {
		t.Errorf("got %v after %d model calls", err, len(p.requests()))
	}
}

func TestMistakesAreFoundBeforeAnythingIsMade(t *testing.T) {
	for says, mistake := range map[string]func(*testing.T, *paraph.App, *paraph.Options){
		"PARAPH_SECRETS_POLICY must be": func(t *testing.T, _ *paraph.App, _ *paraph.Options) { t.Setenv("PARAPH_SECRETS_POLICY", "blok") },
		"App.Analyzer and PARAPH_PRESIDIO_URL": func(t *testing.T, a *paraph.App, _ *paraph.Options) {
			t.Setenv("PARAPH_PRESIDIO_URL", "http://presidio.invalid")
			a.Analyzer = codenames{}
		},
		"App.Rewriter and PARAPH_PII_REDACTOR_URL": func(t *testing.T, a *paraph.App, _ *paraph.Options) {
			t.Setenv("AILU_PII_REDACTOR_URL", "http://redactor.invalid")
			a.Rewriter = codenames{}
		},
		"Options.Approvers and PARAPH_APPROVERS": func(t *testing.T, _ *paraph.App, o *paraph.Options) {
			t.Setenv("PARAPH_APPROVERS", "strict.yaml")
			o.Approvers = "lax.yaml"
		},
		"Options.Store and PARAPH_LEDGER": func(t *testing.T, _ *paraph.App, o *paraph.Options) {
			t.Setenv("PARAPH_LEDGER", "postgres://ledger.invalid/db")
			o.Store = &countingStore{}
		},
		"no-roster.yaml":      func(_ *testing.T, _ *paraph.App, o *paraph.Options) { o.Approvers = "no-roster.yaml" },
		"no-graph.yaml":       func(_ *testing.T, a *paraph.App, _ *paraph.Options) { a.Files = []string{"no-graph.yaml"} },
		"has no graph":        func(_ *testing.T, a *paraph.App, _ *paraph.Options) { a.Graphs = nil },
		"is nil":              func(_ *testing.T, a *paraph.App, _ *paraph.Options) { a.Graphs = []*graph.Definition{nil} },
		"two graphs":          func(_ *testing.T, a *paraph.App, _ *paraph.Options) { a.Graphs = append(a.Graphs, a.Graphs...) },
		`no provider "mine"`:  func(_ *testing.T, a *paraph.App, _ *paraph.Options) { a.Providers = nil },
		"tool pay: it has no": func(_ *testing.T, a *paraph.App, _ *paraph.Options) { a.Tools = map[string]paraph.Tool{"pay": {}} },
	} {
		t.Run(says, func(t *testing.T) {
			app, o := asking(t, echo()), options(t)
			mistake(t, &app, &o)
			if _, err := paraph.Serve(within(t), temporal, app, o); err == nil || !strings.Contains(err.Error(), says) {
				t.Errorf("got %v", err)
			}
			if made, err := os.ReadDir(o.Home); err != nil || len(made) > 0 {
				t.Errorf("the home holds %v, %v", made, err)
			}
		})
	}
}
