package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/service/inspect"
	"github.com/paraph-go/paraph/ledger"
)

// completeRuns offers the ledger's newest runs as a command's first argument.
func (a *app) completeRuns(_ *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	return a.complete(args, func(l inspect.Ledger) (found []string) {
		runs, _ := l.Runs(a.ctx, ledger.RunFilter{Search: prefix})
		for _, r := range runs {
			if strings.HasPrefix(r.ID, prefix) {
				found = append(found, cobra.CompletionWithDesc(r.ID, escape.Line(r.Graph+", "+r.Status)))
			}
		}
		return found
	})
}

// completeRequests offers the open requests that are outcomes, or those that are not.
func (a *app) completeRequests(outcomes bool) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		return a.complete(args, func(l inspect.Ledger) (found []string) {
			requests, _ := inspect.Pending(a.ctx, l, "")
			for _, r := range requests {
				if strings.HasPrefix(r.ID, prefix) && (r.Kind == approval.KindOutcome) == outcomes {
					found = append(found, cobra.CompletionWithDesc(r.ID, clip(r.Subject, 60)))
				}
			}
			return found
		})
	}
}

// complete drops errors, since a Tab key has nowhere to show them.
func (a *app) complete(args []string, find func(inspect.Ledger) []string) ([]string, cobra.ShellCompDirective) {
	const directive = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	if len(args) > 0 {
		return nil, directive
	}
	h, err := a.readHome()
	if err != nil {
		return nil, directive
	}
	defer func() { _ = h.Close() }() // only read
	return find(inspect.Ledger{Home: h}), directive
}

func completeGraphFiles(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return []string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt
}
