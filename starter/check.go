package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/ground/escape"
)

func checkCommand(a *app) *cobra.Command {
	var mermaid bool
	cmd := &cobra.Command{
		Use:   "check GRAPH",
		Short: "List every mistake in a graph file, or draw it",
		Long: `List every mistake in a graph file, with its line and column, and exit 2 if there is one.

What this machine lacks to run the graph (variables, programs, a roster) is listed
too, but does not make the graph invalid.`,
		RunE: func(_ *cobra.Command, args []string) error { return a.check(args[0], mermaid) },
	}
	cmd.Flags().BoolVar(&mermaid, "mermaid", false, "write the graph as a Mermaid flowchart")
	return cmd
}

type checkResult struct {
	OK      bool         `json:"ok"`
	Graph   string       `json:"graph,omitempty"`
	Errors  graph.Errors `json:"errors"`
	Lacks   []string     `json:"lacks"`
	Mermaid string       `json:"mermaid,omitempty"`
}

func (a *app) check(file string, mermaid bool) error {
	def, err := graph.Load(file)
	if mistakes, ok := errors.AsType[graph.Errors](err); ok && a.json {
		if err := a.printJSON(checkResult{Errors: mistakes, Lacks: []string{}}); err != nil {
			return err
		}
		return exit.Silent(exit.BadUsage)
	}
	if err != nil {
		return exit.Usage(err)
	}
	s, err := a.site.Settings()
	result := checkResult{OK: true, Graph: def.Name, Errors: graph.Errors{}, Lacks: catalog.Lacks(file, def, s.Approvers)}
	if err != nil {
		result.Lacks = append(strings.Split(err.Error(), "\n"), result.Lacks...)
	}
	if mermaid {
		result.Mermaid = def.Mermaid()
	}
	switch {
	case a.json:
		return a.printJSON(result)
	case mermaid:
		a.printf("%s", result.Mermaid)
		return nil
	}
	a.printf("%s: graph %s is valid.\n", escape.Line(file), def.Name)
	if len(result.Lacks) > 0 {
		a.sayf("\nTo run here, it still needs:\n")
	}
	for _, lack := range result.Lacks {
		a.sayf("  %s\n", escape.Line(lack))
	}
	return nil
}
