package launch

import (
	"context"
	"errors"

	sdkclient "go.temporal.io/sdk/client"

	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/internal/service/runs"
)

// connectOutside creates nothing: a laptop needs only the address.
func (s *Session) connectOutside(ctx context.Context, o Options, server sdkclient.Options) error {
	switch h, err := home.Read(ctx, o.home()); {
	case err == nil:
		s.keep(h)
	case !errors.Is(err, home.ErrNoLedger):
		return exit.Usage(err)
	}
	err := s.dial(ctx, o, server)
	if err == nil {
		s.Client, err = runs.New(ctx, runs.Options{Temporal: s.Temporal, Namespace: server.Namespace, TaskQueue: o.Settings.TaskQueue, Home: s.Home})
	}
	return err
}

func (s *Session) serveOutside(ctx context.Context, o Options, server sdkclient.Options) (err error) {
	served := new(catalog.Catalog)
	if served.Approvers, err = catalog.RosterIn(o.Settings.Home, o.Settings.Approvers); err != nil {
		return exit.Usage(err)
	}
	if err := checkGraphs(served, o.Graphs); err != nil {
		return err
	}
	if s.Sources, err = addGraphs(served, o.Graphs); err != nil {
		return err
	}
	// Before any key is made, so that a mistyped address leaves nothing behind.
	if err := s.dial(ctx, o, server); err != nil {
		return err
	}
	if served.Approvers == "" && !o.Settings.TrustNames {
		return exit.Usage(home.ErrNoRoster)
	}
	h, err := home.Create(ctx, o.home())
	if err != nil {
		return exit.Usage(err)
	}
	s.keep(h)
	w, err := newWorker(o, h, served, false)
	if err != nil {
		return err
	}
	s.onClose(w.stop)
	if err := w.start(ctx, s.Temporal, s.info); err != nil {
		return err
	}
	s.Client = w.client
	s.info.Inbox, s.info.API = w.links()
	return nil
}

func (s *Session) dial(ctx context.Context, o Options, server sdkclient.Options) (err error) {
	if s.Temporal, err = dial(ctx, server, o.Logger); err != nil {
		return err
	}
	s.onClose(s.Temporal.Close)
	s.info = home.Host{Address: server.HostPort, Namespace: server.Namespace, UI: o.Settings.TemporalUI}
	return nil
}
