package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/runs"
)

func cancelCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "cancel RUN",
		Short: "Stop a run",
		Long:  "Stop a run. Its open requests are withdrawn, calls in flight are recorded, and its evidence is sealed.",
		RunE:  func(_ *cobra.Command, args []string) error { return a.cancel(args[0]) },
	}
}

func (a *app) cancel(run string) error {
	l, summary, err := a.readRun(run)
	if err != nil {
		return err
	}
	if !summary.Sealed {
		if err := a.stop(run); err != nil {
			return err
		}
	}
	v, err := l.view(a.ctx, run)
	switch {
	case err != nil:
		return err
	case a.json:
		err = a.printJSON(v)
	case v.Status == record.Cancelled:
		a.stdout.standing(v)
	}
	if err == nil && v.Status != record.Cancelled {
		err = fmt.Errorf("run %s had already ended as %s", run, v.Status)
	}
	return err
}

// stop returns once the run is sealed.
func (a *app) stop(run string) error {
	s, err := a.site.Open(a.ctx)
	if err != nil {
		return err
	}
	if err := s.Client.Cancel(a.ctx, run); err != nil && !errors.Is(err, runs.ErrEnded) {
		return err
	}
	// Only a worker can end the run, so waiting without one would never end.
	if _, err := s.Client.Describe(a.ctx, ""); err != nil {
		return fmt.Errorf("the run will be cancelled when a worker is back: %w", err)
	}
	go s.Client.SealIfLost(a.ctx, run)
	_, err = s.Client.Wait(a.ctx, run)
	return err
}
