// Package embedded runs the real Temporal server and its web UI inside the
// calling process, on SQLite files.
//
// Everything listens on 127.0.0.1. The server and its UI ask for no credentials:
// they admit this process's OS user, the owner of their folder, and root. Only Linux
// can name a connection's owner. Elsewhere they admit everyone, and Start logs a warning.
//
// Temporal's own worker service is left out, so batch operations and deleting a
// namespace are not available. Schedules fire while the server runs. Temporal supports SQLite for development
// only and cannot migrate such a file, so work that must outlive an upgrade belongs
// on a cluster.
//
// The server contacts nothing outside the machine, unless OTEL_TRACES_EXPORTER
// is set: Temporal reads that itself, and accepts only "none" or "otlp" over gRPC.
package embedded

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"slices"
	"sync"

	"go.temporal.io/sdk/client"
	sdklog "go.temporal.io/sdk/log"

	"github.com/paraph-go/paraph/internal/edge/guard"
)

const namespace = "default"

// Options configures a Server. The zero value gives a throwaway server on free ports.
type Options struct {
	// Dir holds the server's state and is created if need be. Only one server
	// can use it at a time. Empty means a temporary folder that Stop removes.
	Dir string
	// Port is the gRPC port and UIPort the web UI's. Zero picks a free one.
	Port, UIPort int
	// NoUI leaves the web UI out.
	NoUI bool
	// Logger receives the server's and the client's logs. Nil discards them,
	// and leaves a warning that the server is unguarded to slog.Default.
	Logger *slog.Logger
}

// Server is a running Temporal server.
type Server struct {
	address string
	ui      string
	client  client.Client

	stop sync.Once
	undo []func() error
}

// Start starts a server and returns once it answers. The context bounds only
// the start: the server runs until Stop.
func Start(ctx context.Context, o Options) (*Server, error) {
	switch guarded, err := guard.Guarded(); {
	case err != nil:
		return nil, fmt.Errorf("embedded Temporal: %w", err)
	case !guarded:
		cmp.Or(o.Logger, slog.Default()).Warn(guard.Unguarded)
	}
	if o.Logger == nil {
		o.Logger = slog.New(slog.DiscardHandler)
	}
	s := new(Server)
	if err := s.start(ctx, o); err != nil {
		return nil, fmt.Errorf("embedded Temporal: %w", errors.Join(err, s.Stop()))
	}
	return s, nil
}

func (s *Server) start(ctx context.Context, o Options) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if o.Dir == "" {
		dir, err := os.MkdirTemp("", "paraph-temporal-")
		if err != nil {
			return err
		}
		o.Dir = dir
		s.onStop(func() error { return os.RemoveAll(dir) })
	}
	store, err := openStore(o.Dir)
	if err != nil {
		return err
	}
	s.onStop(store.close)

	entrance, err := guard.For(o.Dir)
	if err != nil {
		return err
	}
	// Our ports are bound first so that Temporal cannot pick them.
	public, err := listen(o.Port)
	if err != nil {
		return err
	}
	closePublic := sync.OnceValue(public.Close)
	s.onStop(closePublic)
	s.address = public.Addr().String()
	var ui net.Listener
	if !o.NoUI {
		if ui, err = listen(o.UIPort); err != nil {
			return fmt.Errorf("web UI: %w", err)
		}
		s.onStop(func() error { _ = ui.Close(); return nil }) // its server closes it first, if that starts
	}

	services, err := startServices(store, o.Logger)
	if err != nil {
		return err
	}
	s.onStop(services.stop)
	s.onStop(closePublic) // before the services, so that nobody joins a server that is stopping
	go relay(entrance.Guard(public), services.address, services.identity)

	s.client, err = client.DialContext(ctx, client.Options{
		HostPort:  services.address,
		Namespace: namespace,
		Logger:    sdklog.NewStructuredLogger(o.Logger),
		// On loopback, compression only costs time.
		ConnectionOptions: client.ConnectionOptions{TLS: services.identity, GrpcCompression: &client.GrpcCompressionNone{}},
	})
	if err != nil {
		return err
	}
	s.onStop(func() error { s.client.Close(); return nil })

	if ui != nil {
		return s.serveUI(entrance.Guard(ui), services, o.Logger)
	}
	return nil
}

func (s *Server) onStop(f func() error) { s.undo = append(s.undo, f) }

// Address returns the host:port that Temporal clients connect to.
func (s *Server) Address() string { return s.address }

// Namespace returns the namespace that the server comes with, "default".
// It keeps closed workflows for 30 days.
func (s *Server) Namespace() string { return namespace }

// UI returns the web UI's URL, with no trailing slash, or "" under Options.NoUI.
func (s *Server) UI() string { return s.ui }

// Client returns a client connected to the namespace. Stop closes it.
func (s *Server) Client() client.Client { return s.client }

// Stop shuts the server down and frees its ports and its folder. Callers that
// are waiting on it get an Unavailable error, which Temporal's SDKs retry.
// Later calls do nothing.
func (s *Server) Stop() (err error) {
	s.stop.Do(func() {
		for _, undo := range slices.Backward(s.undo) {
			err = errors.Join(err, undo())
		}
	})
	return err
}
