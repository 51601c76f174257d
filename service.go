package paraph

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/edge/guard"
	"github.com/paraph-go/paraph/internal/service/engine"
	"github.com/paraph-go/paraph/internal/service/home"
)

// Service is an [App] that is being served.
type Service struct {
	client *Client
	key    ed25519.PublicKey
	close  func() error
}

// Register adds the app to a worker of yours, beside your own workflows and
// activities, whose names must not begin with "paraph.". Call it once for a
// worker, before starting it. c is the worker's client, and o.TaskQueue its queue.
//
// The home, with its ledger and keys, is made on first use. A mistake in a graph
// or a setting is an error here, before any run starts. ctx bounds only this call.
func Register(ctx context.Context, w worker.Registry, c client.Client, app App, o Options) (*Service, error) {
	return open(ctx, c, app, o, func(e *engine.Engine) error { return e.Register(ctx, guest{w}, c, o.namespace()) })
}

// Serve is [Register] on a worker of the app's own, which runs until [Service.Close].
func Serve(ctx context.Context, c client.Client, app App, o Options) (*Service, error) {
	return open(ctx, c, app, o, func(e *engine.Engine) error { return e.Start(ctx, c, o.namespace()) })
}

func open(ctx context.Context, c client.Client, app App, o Options, serve func(*engine.Engine) error) (*Service, error) {
	if c == nil {
		return nil, errNoTemporal
	}
	where, err := o.resolve()
	if err := errors.Join(err,
		clash(app.Analyzer != nil, "App.Analyzer", where.PresidioURL, "PARAPH_PRESIDIO_URL"),
		clash(app.Rewriter != nil, "App.Rewriter", where.RedactorURL, "PARAPH_PII_REDACTOR_URL"),
	); err != nil {
		return nil, err
	}
	roster, err := catalog.RosterIn(where.Home, where.Approvers)
	if err != nil {
		return nil, err
	}
	served, err := app.catalog(roster)
	if err == nil && roster == "" && !where.TrustNames {
		err = needEmbedded(ctx, c)
	}
	if err != nil {
		return nil, err
	}
	h, err := home.Create(ctx, where)
	if err != nil {
		return nil, err
	}
	attestor, err := h.Attestor()
	if err != nil {
		return nil, errors.Join(err, h.Close())
	}
	e, err := engine.New(engine.Options{
		Home: h, Catalog: served, Analyzer: app.Analyzer, Rewriter: app.Rewriter, Logger: cmp.Or(o.Logger, slog.Default()),
	})
	if err != nil {
		return nil, errors.Join(err, h.Close())
	}
	s := &Service{
		key:    attestor.PublicKey(),
		client: &Client{temporal: c, namespace: o.namespace(), where: where, home: h, borrowed: true},
		close:  sync.OnceValue(func() error { e.Close(); return h.Close() }),
	}
	if err := serve(e); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// needEmbedded passes only a server that this process runs, which no other user can reach.
func needEmbedded(ctx context.Context, c client.Client) error {
	switch inside, err := guard.Inside(ctx, c.WorkflowService()); {
	case err != nil:
		return fmt.Errorf("ask the Temporal server what it is: %w", err)
	case !inside:
		return fmt.Errorf("%w (in Go, Options.Approvers takes a file or paraph.NoRoster)", home.ErrNoRoster)
	}
	return nil
}

// Client returns a client that shares the service's ledger, and lasts as long as the service.
func (s *Service) Client() *Client { return s.client }

// PublicKey returns the attestor's key, which an auditor needs to verify a capsule.
func (s *Service) PublicKey() ed25519.PublicKey { return s.key }

// Close lets tool calls in flight finish, and closes the ledger. After [Register],
// stop your worker first. Open runs carry on with the next worker.
func (s *Service) Close() error { return s.close() }
