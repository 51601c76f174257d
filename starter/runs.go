package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/internal/service/inspect"
	"github.com/paraph-go/paraph/ledger"
)

var statuses = []string{record.Running, record.Waiting, record.Completed, record.Rejected, record.Expired, record.Failed, record.Cancelled}

func init() { register(groupLook, runsCommand) }

func runsCommand(a *app) *cobra.Command {
	var filter ledger.RunFilter
	cmd := &cobra.Command{
		Use:               "runs",
		Short:             "List runs, newest first",
		Args:              operands,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	limit := a.limitFlag(cmd, 50)
	cmd.Flags().StringVar(&filter.Status, "status", "", "list only runs with this `STATUS`")
	cmd.Flags().StringVar(&filter.Search, "search", "", "list only runs with this `TEXT` in their ID, graph or starter")
	_ = cmd.RegisterFlagCompletionFunc("status", cobra.FixedCompletions(statuses, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	cmd.RunE = func(*cobra.Command, []string) error { return a.runs(filter, limit()) }
	return cmd
}

func (a *app) runs(filter ledger.RunFilter, limit int) error {
	if filter.Status != "" && !slices.Contains(statuses, filter.Status) {
		return exit.Usagef("--status takes one of: %s", strings.Join(statuses, ", "))
	}
	r, err := a.read()
	if errors.Is(err, home.ErrNoLedger) {
		return a.nothing("No runs: " + err.Error() + " yet.")
	}
	if err != nil {
		return err
	}
	defer r.Close()
	var runs []inspect.Summary
	for limit == 0 || len(runs) <= limit {
		page, err := r.Reader.Runs(a.ctx, filter)
		if err != nil {
			return err
		}
		if len(page) == 0 {
			break
		}
		runs, filter.After = append(runs, page...), page[len(page)-1].ID
	}
	more := limit > 0 && len(runs) > limit
	if more {
		runs = runs[:limit]
	}
	if err := a.markExpired(r.Reader, runs); err != nil {
		return err
	}
	switch {
	case len(runs) == 0:
		return a.nothing("No runs.")
	case a.json:
		return a.printJSON(runs)
	}
	rows := [][]string{{"RUN", "GRAPH", "STATUS", "STARTED", "BY"}}
	for _, s := range runs {
		if s.Erased {
			s.Status += ", erased"
		}
		if len(s.Expired) > 0 {
			s.Status = "request expired"
		}
		rows = append(rows, []string{s.ID, s.Graph, s.Status, stamp(s.StartedAt), s.StartedBy})
	}
	pageOf(a.stdout).table("", rows)
	if more {
		a.sayf("\nThese are the newest %d. --limit 0 lists all.\n", limit)
	}
	return nil
}

// markExpired reads the open requests once, and only if some run may have one.
func (a *app) markExpired(reader inspect.Reader, runs []inspect.Summary) error {
	if !slices.ContainsFunc(runs, func(s inspect.Summary) bool { return !s.Sealed }) {
		return nil
	}
	_, expired, err := inspect.Unclosed(a.ctx, reader, "")
	byRun := map[string][]string{}
	for _, q := range expired {
		byRun[q.Run] = append(byRun[q.Run], q.ID)
	}
	for i, s := range runs {
		runs[i].Expired = byRun[s.ID]
	}
	return err
}
