package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/internal/service/runs"
)

func pendingCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pending [RUN]",
		Short: "List the requests that wait for a person",
		Long:  "List the requests that wait for a person, oldest first: those of one run, or of all.",
	}
	limit := a.limitFlag(cmd, 20)
	a.revealFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error { return a.pending(optional(args), limit()) }
	return cmd
}

// limitFlag adds --limit. Its default is for people: a program that asks for JSON gets all.
func (a *app) limitFlag(cmd *cobra.Command, usual uint) func() int {
	limit := cmd.Flags().Uint("limit", usual, "list at most `N`; 0, or --json without this flag, lists all")
	return func() int {
		if a.json && !cmd.Flags().Changed("limit") {
			return 0
		}
		return int(min(*limit, 1<<30))
	}
}

func (a *app) pending(run string, limit int) (err error) {
	var l lens
	var summary runstate.Summary
	if run != "" {
		l, summary, err = a.readRun(run)
	} else if l, err = a.read(); errors.Is(err, home.ErrNoLedger) {
		return a.nothing("Nothing is waiting: " + err.Error() + " yet.")
	}
	if err := cmp.Or(err, l.canReveal()); err != nil {
		return err
	}
	all, expired, err := runs.Unclosed(a.ctx, l.reader, run)
	if err != nil {
		return err
	}
	a.noteExpired(expired)
	if len(all) == 0 && run != "" && !summary.Sealed && a.site.Unhosted() {
		return a.nothing("Nothing is waiting for a person, but no process hosts the run. To carry it on: " + a.self() + " wait " + run)
	}
	if len(all) == 0 {
		return a.nothing("Nothing is waiting for a person.")
	}
	listed := all
	if limit > 0 {
		listed = all[:min(limit, len(all))]
	}
	if a.json {
		if failed, err := l.ledger.RestoreRequests(a.ctx, listed, l.audience()|mask.Files); err != nil {
			return fmt.Errorf("run %s: %w", failed.Run, err)
		}
		return a.printJSON(listed)
	}
	if err := l.listRequests(listed); err != nil {
		return err
	}
	if len(listed) < len(all) {
		a.sayf("\nThese are the oldest %d of %d requests. --limit 0 lists all.\n", len(listed), len(all))
	}
	return nil
}

// shownExpired is the most expired requests that are named.
const shownExpired = 10

// noteExpired tells of requests that no worker has closed yet. They are left out of lists, since nobody can decide them.
func (a *app) noteExpired(expired []approval.Request) {
	p := a.prose()
	for _, q := range expired[:min(len(expired), shownExpired)] {
		p.printf("Request %s expired at %s. To carry its run on: %s wait %s\n", escape.Line(q.ID), stamp(*q.ExpiresAt), a.self(), escape.Line(q.Run))
	}
	if more := len(expired) - shownExpired; more > 0 {
		p.printf("And %d more have expired.\n", more)
	}
}

// nothing is an empty list.
func (a *app) nothing(note string) error {
	if a.json {
		return a.printJSON([]struct{}{})
	}
	a.sayf("%s\n", escape.Line(note))
	return nil
}

// listRequests gives a lone request every way to answer it, and each of several the shortest.
func (l lens) listRequests(requests []approval.Request) error {
	p, how := l.stdout, l.waysNow(requests[0].Run)
	if len(requests) > 1 {
		how = how.shortest()
	}
	for i, r := range requests {
		if i > 0 {
			p.printf("\n")
		}
		if err := l.request(p, r); err != nil {
			return err
		}
		p.answers(r, how)
	}
	return nil
}

// waysNow is what a command that only reads can tell of how to answer. It errs
// towards fewer ways, and a refusal would say what is missing.
func (l lens) waysNow(run string) ways {
	first, _ := runs.Read(l.ctx, l.reader, run, 1, nil)
	host, roster := l.site.Peek()
	summary, _ := l.reader.Run(l.ctx, run)
	summary.ID = run
	return ways{self: l.self(), signed: first.Started.Roster || roster != nil, server: host, run: summary}
}
