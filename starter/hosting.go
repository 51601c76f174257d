package main

import (
	"fmt"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/command/launch"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/service/runs"
)

// unhosted reports whether the home is embedded and no process carries its runs on.
func (a *app) unhosted() bool {
	s, err := a.settings()
	if outside, outsideErr := launch.Outside(); err != nil || outsideErr != nil || outside {
		return false
	}
	_, hosted := launch.Peek(s)
	return !hosted
}

// caution says what may surprise someone who runs a graph file on an embedded home.
func (a *app) caution(s *launch.Session, def *graph.Definition) {
	if !s.Hosting() {
		a.sayf("Process %d hosts this home, so tools and models get its environment, not this shell's.\n", s.Info().PID)
	}
	roster, _ := launch.Roster(s.Home.Settings) // opening the session has read it
	for _, line := range catalog.Shortfalls(def, roster) {
		a.sayf("warning: %s\n", escape.Line(line))
	}
}

// canCarry fails if this command would have to host a run whose graph it cannot serve.
func (a *app) canCarry(reader wire.Reader, run string) error {
	if !a.unhosted() {
		return nil
	}
	s, _ := a.settings() // unhosted has read them
	first, err := runs.Read(a.ctx, reader, run, 1, nil)
	if err != nil || first.Graph == nil {
		return nil
	}
	if err := launch.Servable(s, first.Started.Source); err != nil {
		return exit.Usage(fmt.Errorf("nothing was sent: with no worker running, this command carries the run on, "+
			"so it needs the graph's file and variables.\n%w", err))
	}
	return nil
}
