package launch

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	sdkclient "go.temporal.io/sdk/client"
	"google.golang.org/grpc"

	"github.com/paraph-go/paraph/embedded"
	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/edge/guard"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/internal/service/runs"
)

// Folders in a home.
const (
	hostDir     = "host"
	temporalDir = "temporal"
)

// A member is one process's part in an embedded home.
type member struct {
	Options
	session *Session
	serving bool
	catalog *catalog.Catalog
	// last is the host that this process was last a guest of, if any.
	last *home.Host
}

func (s *Session) join(ctx context.Context, o Options, serving bool) (err error) {
	m := &member{Options: o, session: s, serving: serving, catalog: newCatalog(o.Settings)}

	// Bindings read the environment of whichever process hosts.
	current, hosted := peek(o.Settings)
	m.catalog.Unbound = hosted && !serving
	if hosted {
		// Join checks this too, but by then the home would remember a refused command's graphs.
		if err := m.accept(current); err != nil {
			return err
		}
	}
	if err := checkGraphs(m.catalog, o.Graphs); err != nil {
		return err
	}
	if err := home.MakeDir(o.Settings.Home); err != nil {
		return exit.Usage(err)
	}
	if err := guard.CheckFolder(o.Settings.Home); err != nil {
		return exit.Usagef("PARAPH_HOME: %w", err)
	}
	if s.Sources, err = addGraphs(m.catalog, o.Graphs); err != nil {
		return err
	}
	s.host, err = home.Join(ctx, home.JoinOptions{
		Dir: filepath.Join(o.Settings.Home, hostDir), Port: o.Port, UIPort: o.UIPort, Exact: o.Exact, ExactUI: o.ExactUI,
		Serve: m.serve, Reluctant: m.laxerThan,
		Accept: func(info home.Host) error {
			m.last = &info
			return m.accept(info)
		},
	})
	if errors.Is(err, home.ErrPort) {
		return exit.Usage(err)
	}
	if err != nil || s.Client != nil {
		return err
	}
	closed := make(chan struct{})
	s.onClose(func() { close(closed) })
	go func() {
		select {
		case err := <-s.host.Failed():
			s.fail(err)
		case <-closed:
		}
	}()
	return m.visit(ctx, s.host.Info())
}

// visit connects a guest, which makes no ledger and no key.
func (m *member) visit(ctx context.Context, info home.Host) (err error) {
	s := m.session
	switch h, err := home.Read(ctx, m.homeAfter(info)); {
	case errors.Is(err, home.ErrNoLedger):
		return errOtherLedger(m.Settings.Home)
	case err != nil:
		return exit.Usage(err)
	default:
		s.keep(h)
	}
	if _, _, err := tie(ctx, s.Home); err != nil {
		return err
	}
	entrance, err := guard.For(s.Home.Home)
	if err != nil {
		return err
	}
	// Lazily, since the host may be handing over at this very moment.
	s.Temporal, err = sdkclient.NewLazyClient(tuned(sdkclient.Options{
		HostPort: info.Address, Namespace: info.Namespace,
		ConnectionOptions: sdkclient.ConnectionOptions{
			GrpcCompression: &sdkclient.GrpcCompressionNone{}, DialOptions: []grpc.DialOption{grpc.WithContextDialer(entrance.Dial)},
		},
	}, m.Logger, 100*time.Millisecond))
	if err != nil {
		return err
	}
	s.onClose(s.Temporal.Close)
	s.Client, err = runs.New(ctx, runs.Options{Temporal: s.Temporal, Namespace: info.Namespace, TaskQueue: s.Home.TaskQueue, Home: s.Home})
	return err
}

// serve runs the server, a worker and the inbox: from the start, or in place of a host that left.
func (m *member) serve(ctx context.Context, port, uiPort int) (_ home.Host, _ func(), err error) {
	var parts Session // only for its undo list
	defer func() {
		if err != nil {
			parts.Close()
		}
	}()
	options := m.home()
	if m.last != nil {
		options = m.homeAfter(*m.last)
	}
	w, err := m.prepare(ctx, options, &parts)
	if err != nil {
		return home.Host{}, nil, err
	}
	// The server would read this too, and export its own spans beside Paraph's.
	_ = os.Unsetenv("OTEL_TRACES_EXPORTER")
	server, err := embedded.Start(ctx, embedded.Options{Dir: filepath.Join(w.home.Home, temporalDir), Port: port, UIPort: uiPort, Logger: quiet(m.Logger)})
	if err != nil {
		w.stop()
		return home.Host{}, nil, home.Blame(w.home.Home, err)
	}
	parts.onClose(func() {
		w.stop()
		if err := server.Stop(); err != nil {
			m.Logger.Warn("the embedded server did not stop cleanly", "error", err)
		}
	})
	info := home.Host{Address: server.Address(), Namespace: server.Namespace(), UI: server.UI(), Worker: m.serving}
	if info.Settings, err = published(w.home, w.catalog); err != nil {
		return home.Host{}, nil, err
	}
	if err := w.start(ctx, server.Client(), info); err != nil {
		return home.Host{}, nil, err
	}
	info.Inbox, info.API = w.links()
	if m.last == nil {
		// Sharing the worker's connection lets a new run's first task skip the queue.
		m.session.Home, m.session.Temporal, m.session.Client = w.home, server.Client(), w.client
	}
	return info, parts.Close, nil
}

// prepare does all that can fail for a user's reason before any server starts.
func (m *member) prepare(ctx context.Context, o home.Options, parts *Session) (*worker, error) {
	h, err := home.Create(ctx, o)
	if err != nil {
		return nil, exit.Usage(err)
	}
	parts.keep(h)
	if err := tieLedger(ctx, h); err != nil {
		return nil, err
	}
	served := m.catalog
	if served.Unbound {
		served = newCatalog(m.Settings)
	}
	if served.Approvers != "" {
		if err := served.Memory.RememberRoster(served.Approvers); err != nil {
			return nil, err
		}
	}
	return newWorker(m.Options, h, served, true)
}
