package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/internal/service/runs"
)

// lens reads runs, and restores their values for the person at the terminal.
type lens struct {
	*app
	reader wire.Reader
	ledger runs.Ledger
}

// read is for commands that only read. It starts nothing and creates nothing.
func (a *app) read() (lens, error) {
	reader, ledger, err := a.site.Read(a.ctx)
	return lens{a, reader, ledger}, err
}

// readRun is read for a run that must exist. Commands that act on a run
// call it first, so that a mistyped ID starts no server.
func (a *app) readRun(run string) (l lens, s runstate.Summary, err error) {
	if l, err = a.read(); errors.Is(err, home.ErrNoLedger) {
		err = fmt.Errorf("%w: %s (%w; is this the right folder or PARAPH_HOME?)", wire.ErrUnknownRun, run, err)
	}
	if err != nil {
		return l, s, err
	}
	if s, err = l.reader.Run(a.ctx, run); errors.Is(err, wire.ErrUnknownRun) {
		err = fmt.Errorf("%w; to list them: %s runs", err, a.self())
	}
	return l, s, err
}

// revealRun is readRun for a command that must be able to honour --reveal.
func (a *app) revealRun(run string) (lens, runstate.Summary, error) {
	l, s, err := a.readRun(run)
	return l, s, cmp.Or(err, l.canReveal())
}

func (l lens) canReveal() error {
	if l.reveal && !l.ledger.CanRestore() {
		return fmt.Errorf("--reveal: %w", home.ErrNoDataKey)
	}
	return nil
}

func (l lens) audience() mask.Destination {
	if l.reveal {
		return mask.Revealing
	}
	return mask.Person
}

// view restores a run's state. Only JSON has room for the bytes of its files.
func (l lens) view(ctx context.Context, run string) (runstate.View, error) {
	v, err := l.reader.View(ctx, run)
	if err != nil {
		return v, err
	}
	audience := l.audience()
	if l.json {
		audience |= mask.Files
	}
	r := l.ledger.Restorer(ctx, run, audience)
	v = r.View(v)
	for _, name := range r.Shut {
		l.sayf("Channel %s holds over %d MiB, so it is left masked. A capsule has its parts.\n", name, mask.MaxRestored>>20)
	}
	return v, r.Err()
}
