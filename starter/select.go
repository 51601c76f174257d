package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/service/runs"
)

// selectFlags adds --since, --until and --graph. what completes "only", as in "runs that started".
func selectFlags(cmd *cobra.Command, what string) func() (runs.Selection, error) {
	since := cmd.Flags().String("since", "", "only "+what+" on or after this `DATE`, or from this RFC 3339 time")
	until := cmd.Flags().String("until", "", "only "+what+" on or before this `DATE`, or before this RFC 3339 time")
	graph := cmd.Flags().String("graph", "", "only runs of the graph with this `NAME`")
	cmd.Args = filled("since", "until", "graph", "tool", "where", "output")
	return func() (runs.Selection, error) {
		s, err := runs.ParseSelection(*since, *until, *graph, time.Local)
		if err != nil {
			return s, exit.Usagef("--%w", err)
		}
		return s, nil
	}
}
