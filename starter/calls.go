package main

import (
	"bufio"
	"encoding/csv"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/service/runs"
)

func callsCommand(a *app) *cobra.Command {
	var q runs.CallQuery
	var asCSV bool
	cmd := &cobra.Command{
		Use:   "calls",
		Short: "List the calls of tools across runs, with who approved each",
		Long: `List the calls of tools across runs, newest run first: those that were made, and those that were denied, rejected or expired.

--where is a CEL condition on run, graph, node, tool, args, status, by (a list) and at.`,
		Example:           "  starter calls --tool pay --where 'args.amount > 10000' --since 2026-01-01 --until 2026-03-31 --csv",
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	selection, limit := selectFlags(cmd, "calls"), a.limitFlag(cmd, 50)
	a.revealFlag(cmd)
	cmd.Flags().StringVar(&q.Tool, "tool", "", "only calls of this `TOOL`, or of any tool of this MCP server")
	cmd.Flags().StringVar(&q.Where, "where", "", "only calls for which this `CEL` condition holds")
	cmd.Flags().BoolVar(&asCSV, "csv", false, "write all rows as CSV")
	cmd.RunE = func(*cobra.Command, []string) (err error) {
		if q.Selection, err = selection(); err != nil {
			return err
		}
		if err := q.Check(); err != nil {
			return exit.Usagef("--where: %w", err)
		}
		switch {
		case asCSV && a.json:
			return exit.Usagef("give --csv or --json, not both")
		case asCSV && !cmd.Flags().Changed("limit"):
			return a.calls(q, 0, a.callsAsCSV())
		case asCSV:
			return a.calls(q, limit(), a.callsAsCSV())
		case a.json:
			return a.calls(q, limit(), a.callsAsJSON())
		}
		return a.calls(q, limit(), a.callsAsTable())
	}
	return cmd
}

// callWriter takes rows as they are found, and then writes what it has held back.
type callWriter struct {
	row func(runs.Call) error
	end func() error
}

var errEnough = errors.New("the limit is reached")

func (a *app) calls(q runs.CallQuery, limit int, w callWriter) error {
	ledger, err := a.site.Ledger(a.ctx)
	l := lens{a, ledger, ledger}
	if err == nil {
		err = l.canReveal()
	}
	if err != nil {
		return err
	}
	rows := 0
	q.To = l.audience()
	passed, err := ledger.Calls(a.ctx, q, func(c runs.Call) error {
		if rows++; limit > 0 && rows > limit {
			return errEnough
		}
		return w.row(c)
	})
	if err != nil && !errors.Is(err, errEnough) {
		return err
	}
	if err := w.end(); err != nil {
		return err
	}
	if limit > 0 && rows > limit {
		a.sayf("\nThese are the first %d. --limit 0 lists all.\n", limit)
	}
	if passed.Undecided > 0 {
		a.sayf("Note: %s left out, on which --where cannot be evaluated: %s\n", narrate.Counted(passed.Undecided, "call"), escape.Line(passed.Cause.Error()))
	}
	if a.noteErased(passed.Erased); rows == 0 && q.Tool+q.Where+q.Graph != "" {
		return a.noteOthers(ledger, q.Selection)
	}
	return nil
}

// noteOthers says what a period does have, so that a misspelt filter is not taken for a clean quarter.
func (a *app) noteOthers(l runs.Ledger, period runs.Selection) error {
	var graphs, tools, statuses []string
	period.Graph = ""
	_, err := l.Calls(a.ctx, runs.CallQuery{Selection: period}, func(c runs.Call) error {
		for list, name := range map[*[]string]string{&graphs: c.Graph, &tools: c.Tool, &statuses: string(c.Status)} {
			if i, known := slices.BinarySearch(*list, name); !known {
				*list = slices.Insert(*list, i, name)
			}
		}
		return nil
	})
	if words := func(names []string) string { return escape.Brief(strings.Join(names, ", "), 200) }; err == nil && len(tools) > 0 {
		a.sayf("Note: no call matches. The period's calls have the tools %s; the graphs %s; and the statuses %s.\n", words(tools), words(graphs), words(statuses))
	}
	return err
}

func (a *app) noteErased(runs int) {
	if runs > 0 {
		a.sayf("Note: this leaves out %s.\n", narrate.Counted(runs, "erased run"))
	}
}

func (a *app) callsAsTable() callWriter {
	rows := [][]string{{"AT", "RUN", "TOOL", "STATUS", "BY", "ARGS"}}
	return callWriter{func(c runs.Call) error {
		rows = append(rows, []string{stamp(c.At), c.Run, c.Tool, string(c.Status), strings.Join(c.By, ", "), escape.Brief(jsonv.Text(c.Args), 120)})
		return nil
	}, func() error {
		if len(rows) == 1 {
			return a.nothing("No calls.")
		}
		a.stdout.table("", rows)
		return nil
	}}
}

func (a *app) callsAsJSON() callWriter {
	out, before := bufio.NewWriterSize(a.stdout, 64<<10), "["
	return callWriter{func(c runs.Call) error {
		_, err := out.WriteString(before + escape.JSONLine(jsonv.Encode(c)))
		before = ","
		return err
	}, func() error {
		_, _ = out.WriteString(strings.TrimSuffix(before, ",") + "]\n") // Flush repeats an error
		return out.Flush()
	}}
}

func (a *app) callsAsCSV() callWriter {
	out := csv.NewWriter(a.stdout)
	_ = out.Write([]string{"run", "tool", "args", "status", "by", "at", "graph", "node", "why"}) // it is held back, and Error repeats an error
	return callWriter{func(c runs.Call) error {
		row := []string{c.Run, c.Tool, "", string(c.Status), strings.Join(c.By, ", "), c.At.UTC().Format(time.RFC3339), c.Graph, c.Node, c.Why}
		for i, text := range row {
			row[i] = escape.Cell(text)
		}
		row[2] = escape.JSONCell(c.Args)
		return out.Write(row)
	}, func() error {
		out.Flush()
		return out.Error()
	}}
}
