package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/runs"
)

func eventsCommand(a *app) *cobra.Command {
	var follow bool
	cmd := &cobra.Command{
		Use:   "events RUN",
		Short: "List a run's events, masked",
		Long:  "List a run's events, one a line and always masked. --json gives each event's whole contents.",
		RunE:  func(_ *cobra.Command, args []string) error { return a.events(args[0], follow) },
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "keep listing until the run ends")
	return cmd
}

func (a *app) events(run string, follow bool) error {
	l, _, err := a.readRun(run)
	if err != nil {
		return err
	}
	var state runstate.Run
	p, width := a.stdout, 0
	each := func(r record.Record) error {
		if a.json {
			return a.printJSON(wire.EventOf(r))
		}
		step, _ := state.Take(r) // what cannot be read is shown as it is
		if r.Seq == 0 {
			width = nodeWidth(state.Graph)
		}
		p.printf("%4d  %s  %-14s  %-*s  %s\n", r.Seq, p.paint(faint, r.Time.Local().Format(time.TimeOnly+".000")),
			escape.Line(string(r.Kind)), width, escape.Line(r.Node()), escape.Brief(narrate.Tell(step).Line, 160))
		return nil
	}
	if follow {
		return runs.Follow(a.ctx, l.reader, wire.Position{Run: run}, each)
	}
	_, err = runs.Walk(a.ctx, l.reader, wire.Position{Run: run}, runs.End, each)
	return err
}
