package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/service/home"
)

func explainCommand(a *app) *cobra.Command {
	var args string
	cmd := &cobra.Command{
		Use:   "explain GRAPH TOOL",
		Short: "Say which of a tool's approval rules would hold for a call",
		Long: `Say which of a tool's approval rules would hold for a call, without making it.

The call is taken as the first of a new run. Totals count the calls in this home's ledger.`,
		Example: `  starter explain pay.yaml pay --args '{"vendor": "Acme", "amount": 900}'`,
		RunE:    func(_ *cobra.Command, operands []string) error { return a.explain(operands[0], operands[1], args) },
	}
	cmd.Flags().StringVar(&args, "args", "{}", "the call's arguments, as a `JSON` object")
	return cmd
}

func (a *app) explain(file, tool, args string) error {
	def, err := graph.Load(file)
	if err != nil {
		return exit.Usage(err)
	}
	l, err := a.site.Ledger(a.ctx)
	if err != nil && !errors.Is(err, home.ErrNoLedger) {
		return err
	}
	e, err := l.Explain(a.ctx, def, tool, []byte(args))
	switch {
	case err != nil:
		return exit.Usage(err)
	case a.json:
		return a.printJSON(e)
	}
	a.printf("%s\n", map[string]string{
		"free": "The call would run unasked, since no rule holds.",
		"ask":  "The call would wait for " + escape.Line(e.Needs) + ".",
		"deny": "The call would be denied.",
	}[e.Outcome])
	for _, r := range e.Rules {
		does := "needs " + r.Needs
		if r.Deny != "" {
			does = "denies: " + r.Deny
		}
		a.printf("  Rule %d: %s\n    %s\n", r.Rule, escape.Line(strings.TrimSuffix(r.Why, ".")+"."+narrate.SoFar(r.Total)), escape.Line(does))
	}
	return nil
}
