package main

import (
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/command/launch"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/service/home"
)

func (a *app) launchOptions() (launch.Options, error) {
	s, err := a.settings()
	return launch.Options{
		Settings: s, Port: launch.DefaultPort, UIPort: launch.DefaultUIPort, Ask: a.passphrase,
		Logger: slog.New(warnings{app: a, said: new(sync.Map)}),
	}, err
}

// open reaches Temporal, and hosts it if no address is set and nobody else does.
func (a *app) open(graphs ...catalog.Origin) (*launch.Session, error) {
	o, err := a.launchOptions()
	if err != nil {
		return nil, err
	}
	o.Graphs = graphs
	return launch.Open(a.ctx, o)
}

// read is for commands that only read. It starts nothing and creates nothing.
func (a *app) read() (*launch.Reading, error) {
	o, err := a.launchOptions()
	if err != nil {
		return nil, err
	}
	return launch.Read(a.ctx, o)
}

// readHome opens the ledger and whatever keys are at hand. It needs no Temporal
// and creates nothing. The home is closed as the command ends.
func (a *app) readHome() (*home.Home, error) {
	s, err := a.settings()
	if err != nil {
		return nil, err
	}
	if a.home == nil {
		a.home, err = home.Read(a.ctx, home.Options{Settings: s, Ask: a.passphrase})
	}
	return a.home, exit.Usage(err)
}

// readRun opens a reading in which the run exists. Commands that act on a run
// call it first, so that a mistyped ID starts no server.
func (a *app) readRun(run string) (*launch.Reading, runstate.Summary, error) {
	r, err := a.read()
	if errors.Is(err, home.ErrNoLedger) {
		err = fmt.Errorf("%w: %s (%w; is this the right folder or PARAPH_HOME?)", wire.ErrUnknownRun, run, err)
	}
	if err != nil {
		return nil, runstate.Summary{}, err
	}
	s, err := r.Reader.Run(a.ctx, run)
	if errors.Is(err, wire.ErrUnknownRun) {
		err = fmt.Errorf("%w; to list them: %s runs", err, a.self())
	}
	if err != nil {
		r.Close()
		return nil, s, err
	}
	return r, s, nil
}

// outlasts reports whether the server will still be there once this process has gone.
func outlasts(s *launch.Session) bool { return !s.Embedded || s.Info().Worker }

// classify marks the errors that are faults in what a command was given.
func classify(err error) error {
	for _, usage := range []error{
		home.ErrKey, mask.ErrValue, home.ErrNoLedger, wire.ErrUnknownRun, home.ErrNoDataKey,
		catalog.ErrUnknownGraph, catalog.ErrBadGraph, wire.ErrBadStart, wire.ErrRunExists,
	} {
		if errors.Is(err, usage) {
			return exit.Usage(err)
		}
	}
	return err
}
