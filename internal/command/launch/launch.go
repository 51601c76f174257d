// Package launch is how a command reaches Temporal. With an address configured
// it connects there. Otherwise it hosts the embedded server, a worker and the
// inbox for its home, or joins the process that already does.
package launch

import (
	"context"
	"log/slog"
	"runtime/debug"
	"slices"
	"sync"

	sdkclient "go.temporal.io/sdk/client"
	"go.temporal.io/sdk/interceptor"

	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/service/engine"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/internal/service/runs"
)

// The ports that tctl and the temporal CLI expect.
const (
	DefaultPort   = 7233
	DefaultUIPort = 8233
)

// Options says what a command needs.
type Options struct {
	Settings home.Settings
	Graphs   []catalog.Origin
	// Port and UIPort are preferred for the embedded server: zero or a taken one
	// gives a free one, unless Exact or ExactUI makes a taken one an error.
	Port, UIPort   int
	Exact, ExactUI bool
	Logger         *slog.Logger
	// Ask gets a key file's passphrase. It may be nil.
	Ask func(prompt string) ([]byte, error)

	// Engine is the base of the options of any worker that this process runs.
	// Its Home, Catalog, Logger, Inbox and OnFatal are filled in.
	Engine       engine.Options
	Interceptors []interceptor.WorkerInterceptor
}

func (o Options) home() home.Options { return home.Options{Settings: o.Settings, Ask: o.Ask} }

// Session is a command's connection, and whatever it runs to have one.
type Session struct {
	Client   *runs.Client
	Temporal sdkclient.Client
	// Home is nil outside, on a machine that has no ledger.
	Home *home.Home
	// Sources are the names to start Options.Graphs by.
	Sources  []string
	Embedded bool

	host *home.Seat // nil outside
	info home.Host  // outside only

	failed chan error

	closing sync.Once
	undo    []func()
}

// Serve is Site.Open for a process that serves o.Graphs until it closes the session.
// Embedded, if another process hosts the home, that one serves them until it leaves.
func Serve(ctx context.Context, o Options) (*Session, error) {
	return open(ctx, o, true)
}

func open(ctx context.Context, o Options, serving bool) (*Session, error) {
	server, err := loadServer()
	if err != nil {
		return nil, err
	}
	s := &Session{Embedded: server.HostPort == "", failed: make(chan error, 1)}
	o.Engine.OnFatal = s.fail
	switch {
	case s.Embedded:
		err = s.join(ctx, o, serving)
	case serving:
		err = s.serveOutside(ctx, o, server)
	default:
		err = s.connectOutside(ctx, o, server)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Info describes the server. Outside, only a worker has an Inbox.
func (s *Session) Info() home.Host {
	if s.host == nil {
		return s.info
	}
	return s.host.Info()
}

// Hosting reports whether this process runs the embedded server now.
func (s *Session) Hosting() bool { return s.host != nil && s.host.Hosting() }

// Failed delivers an error if this process's worker, or the embedded server, has gone for good.
func (s *Session) Failed() <-chan error { return s.failed }

// Outlasts reports whether the server will still be there once this process has gone.
func (s *Session) Outlasts() bool { return !s.Embedded || s.Info().Worker }

func (s *Session) fail(err error) {
	select {
	case s.failed <- err:
	default: // the first is the cause
	}
}

// Close finishes the tool calls in flight, hands the embedded server to any
// process that still needs it, and disconnects.
func (s *Session) Close() {
	s.closing.Do(func() {
		// First, since a server that has taken over uses the session's other parts.
		if s.host != nil {
			s.host.Close()
		}
		for _, undo := range slices.Backward(s.undo) {
			undo()
		}
	})
}

func (s *Session) onClose(f func()) { s.undo = append(s.undo, f) }

func (s *Session) keep(h *home.Home) {
	s.Home = h
	s.onClose(func() { _ = h.Close() }) // every write was durable when it returned
}

// Version is that of the running program.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
