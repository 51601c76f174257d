package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/internal/service/runs"
	"github.com/paraph-go/paraph/ledger"
)

var statuses = strings.Fields(strings.Trim(fmt.Sprint(record.Statuses), "[]"))

func runsCommand(a *app) *cobra.Command {
	var filter ledger.RunFilter
	cmd := &cobra.Command{
		Use:               "runs",
		Short:             "List runs, newest first",
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	selection, limit := selectFlags(cmd, "runs that started"), a.limitFlag(cmd, 50)
	cmd.Flags().StringVar(&filter.Status, "status", "", "list only runs with this `STATUS`")
	cmd.Flags().StringVar(&filter.Search, "search", "", "list only runs with all these `WORDS` in their ID, graph or starter")
	_ = cmd.RegisterFlagCompletionFunc("status", cobra.FixedCompletions(statuses, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	cmd.RunE = func(*cobra.Command, []string) error {
		s, err := selection()
		if err != nil {
			return err
		}
		return a.runs(s.Narrow(filter), limit())
	}
	return cmd
}

func (a *app) runs(filter ledger.RunFilter, limit int) error {
	if filter.Status != "" && !slices.Contains(statuses, filter.Status) {
		return exit.Usagef("--status takes one of: %s", strings.Join(statuses, ", "))
	}
	l, err := a.read()
	if errors.Is(err, home.ErrNoLedger) {
		return a.nothing("No runs: " + err.Error() + " yet.")
	}
	if err != nil {
		return err
	}
	listed, more, err := runs.List(a.ctx, l.reader, filter, limit)
	switch {
	case err != nil:
		return err
	case len(listed) == 0:
		return a.nothing("No runs.")
	case a.json:
		return a.printJSON(listed)
	}
	rows := [][]string{{"RUN", "GRAPH", "STATUS", "STARTED", "BY"}}
	for _, s := range listed {
		if s.Erased {
			s.Status += ", erased"
		} else if s.Forgotten {
			s.Status += ", personal data erased"
		}
		if len(s.Expired) > 0 {
			s.Status = "request expired"
		}
		rows = append(rows, []string{s.ID, s.Graph, string(s.Status), stamp(s.StartedAt), s.StartedBy})
	}
	a.stdout.table("", rows)
	if more {
		a.sayf("\nThese are the newest %d. --limit 0 lists all.\n", limit)
	}
	return nil
}
