package main

import (
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/runs"
)

func usageCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:               "usage",
		Short:             "Sum the tokens and cost of models across runs",
		Long:              "Sum the tokens of models across runs, and their cost by the price that each model had when it replied.",
		Example:           "  starter usage --since 2026-01-01 --by model",
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	selection := selectFlags(cmd, "runs that started")
	by := cmd.Flags().StringSlice("by", []string{"graph", "model"}, "divide by these `KEYS`: "+strings.Join(runs.UsageBy, ", "))
	cmd.RunE = func(*cobra.Command, []string) error {
		s, err := selection()
		if err != nil {
			return err
		}
		for i, key := range *by {
			(*by)[i] = strings.ToLower(strings.TrimSpace(key))
		}
		if err := runs.CheckUsageBy(*by); err != nil {
			return exit.Usagef("--by: %w", err)
		}
		return a.usage(s, *by)
	}
	return cmd
}

func (a *app) usage(s runs.Selection, by []string) error {
	l, err := a.site.Ledger(a.ctx)
	if err != nil {
		return err
	}
	sums, erased, err := l.Usage(a.ctx, s, by)
	if err != nil {
		return err
	}
	defer a.noteErased(erased)
	switch {
	case len(sums) == 0:
		return a.nothing("No model replied in those runs.")
	case a.json:
		return a.printJSON(sums)
	}
	var total runs.UsageRow
	rows := [][]string{strings.Fields(strings.ToUpper(strings.Join(by, " ")) + " RUNS CALLS INPUT CACHED OUTPUT REASONING COST")}
	for _, u := range sums {
		var row []string
		for _, key := range by {
			row = append(row, []string{u.Graph, u.Node, u.Model}[slices.Index(runs.UsageBy, key)])
		}
		for _, n := range []int{u.Runs, u.Calls, u.Input, u.Cached, u.Output, u.Reasoning} {
			row = append(row, strconv.Itoa(n))
		}
		rows = append(rows, append(row, cost(u.Cost)))
		total.Input, total.Output, total.Cost, total.Unpriced = total.Input+u.Input, total.Output+u.Output, record.AddCost(total.Cost, u.Cost), total.Unpriced+u.Unpriced
	}
	if a.stdout.table("", rows); len(sums) > 1 {
		a.printf("\nIn all: %s in and %d out%s.\n", narrate.Counted(total.Input, "token"), total.Output, strings.TrimSuffix(", at a cost of "+cost(total.Cost), ", at a cost of -"))
	}
	if total.Cost > 0 && total.Unpriced > 0 {
		a.sayf("Note: the cost leaves out %s of models that had no price.\n", narrate.Counted(total.Unpriced, "token"))
	}
	return nil
}

func cost(amount float64) string {
	if amount == 0 {
		return "-"
	}
	return strconv.FormatFloat(amount, 'f', -1, 64)
}
