package main

import (
	"errors"

	"github.com/paraph-go/paraph/internal/exit"
	"github.com/paraph-go/paraph/internal/home"
	"github.com/paraph-go/paraph/internal/inspect"
)

// readHome opens the ledger and whatever keys are at hand. It needs no Temporal
// and creates nothing. The caller closes the home.
func (a *app) readHome() (*home.Home, error) {
	s, err := a.settings()
	if err != nil {
		return nil, err
	}
	h, err := home.Read(a.ctx, home.Options{Settings: s, Ask: a.passphrase})
	return h, exit.Usage(err)
}

// classify marks the errors that are faults in what a command was given.
func classify(err error) error {
	for _, usage := range []error{home.ErrNoLedger, inspect.ErrUnknownRun, inspect.ErrNoDataKey} {
		if errors.Is(err, usage) {
			return exit.Usage(err)
		}
	}
	return err
}
