package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/service/runs"
	"github.com/paraph-go/paraph/ledger"
)

// completeOperand completes a first argument that the Use line calls a RUN or a GRAPH.
func (a *app) completeOperand(cmd *cobra.Command) {
	switch optional(strings.Fields(cmd.Use)[1:]) {
	case "RUN", "[RUN]":
		cmd.ValidArgsFunction = a.completeRuns
	case "GRAPH":
		cmd.ValidArgsFunction = completeGraphFiles
	}
}

// completeRuns offers the ledger's newest runs as a command's first argument.
func (a *app) completeRuns(_ *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	return a.complete(args, func(l runs.Ledger) (found []string) {
		newest, _ := l.Runs(a.ctx, ledger.RunFilter{Search: prefix})
		for _, r := range newest {
			if strings.HasPrefix(r.ID, prefix) {
				found = append(found, cobra.CompletionWithDesc(r.ID, escape.Line(r.Graph+", "+string(r.Status))))
			}
		}
		return found
	})
}

// completeRequests offers the open requests that a command can answer.
func (a *app) completeRequests(command string) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		return a.complete(args, func(l runs.Ledger) (found []string) {
			requests, _ := runs.Pending(a.ctx, l, "")
			for _, r := range requests {
				if t := r.Kind.Terms(); strings.HasPrefix(r.ID, prefix) && (narrate.Answers[t.Yes].Command == command || narrate.Answers[t.No].Command == command) {
					found = append(found, cobra.CompletionWithDesc(r.ID, escape.Brief(r.Subject, 60)))
				}
			}
			return found
		})
	}
}

// complete drops errors, since a Tab key has nowhere to show them.
func (a *app) complete(args []string, find func(runs.Ledger) []string) ([]string, cobra.ShellCompDirective) {
	const directive = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	if len(args) > 0 {
		return nil, directive
	}
	l, err := a.site.Ledger(a.ctx)
	if err != nil {
		return nil, directive
	}
	return find(l), directive
}

func completeGraphFiles(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return []string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt
}
