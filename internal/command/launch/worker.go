package launch

import (
	"context"
	"sync/atomic"

	sdkclient "go.temporal.io/sdk/client"

	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/service/engine"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/internal/service/runs"
	"github.com/paraph-go/paraph/internal/web/api"
	"github.com/paraph-go/paraph/internal/web/inbox"
)

// A worker is the engine, with the inbox and the API beside it.
type worker struct {
	options  Options
	home     *home.Home
	catalog  *catalog.Catalog
	embedded bool

	engine *engine.Engine
	client *runs.Client
	api    *api.Server
	inbox  atomic.Pointer[inbox.Server]
}

func newWorker(o Options, h *home.Home, served *catalog.Catalog, embedded bool) (_ *worker, err error) {
	w := &worker{options: o, home: h, catalog: served, embedded: embedded}
	e := o.Engine
	e.Home, e.Catalog, e.Logger, e.Inbox = h, served, o.Logger, w.url
	if w.engine, err = engine.New(e); err != nil {
		return nil, exit.Usage(err)
	}
	return w, nil
}

// start polls the server and serves the inbox and the API.
func (w *worker) start(ctx context.Context, c sdkclient.Client, server home.Host) (err error) {
	if err := w.engine.Start(ctx, c, server.Namespace, w.options.Interceptors...); err != nil {
		return err
	}
	w.client, err = runs.New(ctx, runs.Options{Temporal: c, Namespace: server.Namespace, TaskQueue: w.home.TaskQueue, Home: w.home})
	if err != nil {
		return err
	}
	if w.api, err = api.New(api.Options{Client: w.client, Home: w.home, Roster: w.catalog.Roster, Serves: w.catalog.Serves, Logger: w.options.Logger}); err != nil {
		return err
	}
	page, err := inbox.Start(inbox.Options{
		API: w.api, Client: w.client, Home: w.home, Roster: w.catalog.Roster,
		Embedded: w.embedded, TemporalUI: server.UI, Namespace: server.Namespace, Logger: w.options.Logger,
	})
	w.inbox.Store(page)
	return exit.Usage(err)
}

func (w *worker) url() string {
	if page := w.inbox.Load(); page != nil {
		return page.URL()
	}
	return w.home.InboxURL
}

// links returns the inbox's, to print, and the API's base.
func (w *worker) links() (entry, base string) {
	page := w.inbox.Load()
	return page.Entry(), page.API()
}

func (w *worker) stop() {
	if w.api != nil {
		w.api.Close()
	}
	if page := w.inbox.Load(); page != nil {
		page.Close()
	}
	w.engine.Close()
}
