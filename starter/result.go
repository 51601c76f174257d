package main

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// follow reports a run until it ends, or with noWait until it needs a person,
// and returns the command's outcome.
func (w *watcher) follow(fresh, noWait bool) error {
	err := w.join(fresh)
	switch {
	case err != nil:
	case noWait:
		err = w.untilIdle()
	default:
		err = w.untilSealed()
	}
	if w.ctx.Err() != nil {
		return w.interrupted()
	}
	if w.endLine(); err != nil {
		return err
	}
	v, err := w.conclude()
	if err == nil && w.json {
		err = w.printJSON(v)
	}
	switch {
	case err != nil:
		return err
	case v.Status == record.Completed:
		return nil
	case v.Status.Over():
		return exit.Silent(exit.Failed)
	}
	return exit.Silent(exit.Waiting)
}

// conclude says where the run stands as this process leaves it. That is the
// command's result, unless JSON is.
func (w *watcher) conclude() (runstate.View, error) {
	v, err := w.view(w.ctx, w.state.Next.Run)
	if err != nil {
		return v, err
	}
	p := w.prose()
	w.sayf("\n")
	if !v.Status.Over() {
		if err := w.requests(p, w.pending, w.ways(false)); err != nil {
			return v, err
		}
		p.standing(v)
		w.sayf("To follow it: %s wait %s\n", w.self(), v.ID)
		return v, nil
	}
	p.standing(v)
	if !w.json {
		written := maps.Clone(v.Channels)
		maps.DeleteFunc(written, func(name string, _ json.RawMessage) bool { return !w.state.Written[name] })
		p.channels(written)
		if err := w.filesAfter(p, v, written); err != nil {
			return v, err
		}
	}
	if v.Status == record.Failed {
		w.lineage(p, v)
	}
	if w.stderr.terminal && !v.Erased && w.ledger.Home != nil {
		w.sayf("\n%s\n", w.stderr.paint(faint, "For its signed evidence: "+w.self()+" export "+v.ID))
	}
	return v, nil
}

// farewell says how to carry on after Ctrl-C.
func (w *watcher) farewell() {
	w.sayf("\nStopped watching, and nothing is lost. To carry on:\n  %s wait %s\n", w.self(), w.state.Next.Run)
	if w.session != nil && w.session.Hosting() && w.summary.Status == record.Running && slices.ContainsFunc(slices.Collect(maps.Values(w.state.Calls)), func(c *runstate.Call) bool { return c.Name != "" }) {
		w.sayf("Letting tool calls in flight finish. A second Ctrl-C leaves their outcome for a person to settle.\n")
	}
}

func (w *watcher) interrupted() error {
	if w.farewell(); w.json {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(w.ctx), 2*time.Second)
		defer cancel()
		if v, err := w.view(ctx, w.state.Next.Run); err == nil {
			_ = w.printJSON(v) // the exit code matters more
		}
	}
	if len(w.pending) > 0 {
		return exit.Silent(exit.Waiting)
	}
	return exit.Silent(exit.Interrupted)
}

// standing writes the run's status, and why it did not complete.
func (p page) standing(v runstate.View) {
	status := p.paint(bold+";"+styles[narrate.ToneOf(v.Status)], string(v.Status))
	switch v.Status {
	case record.Running, record.Waiting:
		status = "is " + status
	case record.Rejected, record.Cancelled:
		status = "was " + status
	}
	p.printf("Run %s %s.\n", v.ID, status)
	if v.Error != "" {
		p.quote(v.Error)
	}
	for _, node := range slices.Sorted(maps.Keys(v.Outages)) {
		p.printf("  %s\n", p.paint(yellow, escape.Brief(node+": "+narrate.Outage(v.Outages[node]), 400)))
	}
	if !v.Until.IsZero() {
		p.printf("It waits until %s.\n", stamp(v.Until))
	}
	if v.Erased {
		p.printf("Its contents have been erased.\n")
	}
}

// channels writes short values beside their names, and others below.
func (p page) channels(values record.Values) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		value := values[name]
		text, isText := jsonv.AsString(value)
		if text = strings.TrimRight(text, "\r\n"); !isText || text == "" {
			if text = string(value); len(text) > 72 {
				text = escape.JSON(value)
			} else if !isText {
				text = jsonv.Text(value)
			}
		}
		if !strings.Contains(text, "\n") {
			p.printf("  %s %s\n", p.paint(bold, escape.Line(name)+":"), escape.Line(text))
			continue
		}
		p.printf("  %s\n", p.paint(bold, escape.Line(name)+":"))
		p.quote(text)
	}
}
