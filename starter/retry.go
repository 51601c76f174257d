package main

import (
	"github.com/spf13/cobra"

	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/service/runs"
)

func retryCommand(a *app) *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "retry RUN",
		Short: "Go on from a run that failed",
		Long: `Start a run that goes on from where a failed one stopped, and follow it. Only the call that
failed is made again, with a fresh approval if it needs one. The graph is the failed run's, and
where its tools and models lead is read from today's.`,
		Args: filled("id", "as", "key"),
		RunE: func(_ *cobra.Command, args []string) error { return a.retry(args[0], f) },
	}
	f.startFlags(a, cmd)
	return cmd
}

func (a *app) retry(failed string, f runFlags) (err error) {
	start := runs.Start{ID: f.id, As: f.as}
	if err = f.check(); err == nil {
		start.Key, err = a.loadKey(f.key)
	}
	if err != nil {
		return exit.Usage(err)
	}
	l, _, err := a.revealRun(failed)
	if err != nil {
		return err
	}
	s, err := a.site.Open(a.ctx)
	if err != nil {
		return err
	}
	run, joined, err := s.Client.Retry(a.ctx, failed, start)
	if err != nil {
		return err
	}
	if joined {
		a.sayf("That run exists, and goes on from the same one, so this joins it.\n")
	}
	return l.watch(s, run).started(start, joined, f)
}

// lineage says how a run is linked to others by a retry, or can be.
func (a *app) lineage(p page, v runstate.View) {
	if v.Retries != "" {
		p.printf("It goes on from run %s.\n", v.Retries)
	}
	if v.RetriedBy != "" {
		p.printf("Run %s has gone on from it.\n", v.RetriedBy)
	} else if v.Retriable() {
		p.printf("To go on from the step that failed, repeating nothing before it: %s retry %s\n", a.self(), v.ID)
	}
}
