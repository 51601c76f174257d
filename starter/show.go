package main

import (
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/runs"
)

func showCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show RUN",
		Short: "Show a run's state, decisions and model usage",
		RunE:  func(_ *cobra.Command, args []string) error { return a.show(args[0]) },
	}
	a.revealFlag(cmd)
	return cmd
}

func (a *app) show(run string) error {
	l, _, err := a.revealRun(run)
	if err != nil {
		return err
	}
	v, err := l.view(a.ctx, run)
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(v)
	}
	p := a.stdout
	p.standing(v)
	p.printf("Graph %s, started by %s at %s; last change %s.\n", escape.Line(v.Graph), escape.Line(v.StartedBy), stamp(v.StartedAt), stamp(v.UpdatedAt))
	if v.Forgotten && !v.Erased {
		p.printf("Its personal data was erased, so only placeholders are left of that.\n")
	}
	a.lineage(p, v)
	if len(v.Channels) > 0 {
		p.heading("Channels")
		p.channels(v.Channels)
	}
	if len(v.Pending) == 0 { // a request lists them itself
		if err := l.filesAfter(p, v, v.Channels); err != nil {
			return err
		}
	}
	p.usage(v)
	p.decisions(v.Decisions, v.Uncounted)
	p.refusals(v.Refused)
	if v.Sealed {
		return nil
	}
	// These are still masked, so that what stays so can be flagged.
	pending, expired, err := runs.Unclosed(a.ctx, l.reader, run)
	if a.noteExpired(expired); err != nil || len(pending) == 0 {
		return err
	}
	for i := range pending {
		pending[i].Refused = nil // listed above
	}
	p.printf("\n")
	return l.listRequests(pending)
}

func (p page) heading(title string) { p.printf("\n%s\n", p.paint(bold, title)) }

func (p page) usage(v runstate.View) {
	if len(v.Usage) == 0 {
		return
	}
	if v.Scripted {
		p.heading("Model usage (scripted: fixed replies stood in for a model)")
	} else {
		p.heading("Model usage")
	}
	tokens := func(n int, way string, part int, partName string) string {
		if part > 0 {
			way += fmt.Sprintf(" (%d %s)", part, partName)
		}
		return narrate.Counted(n, "token") + " " + way
	}
	row := func(node, model string, u record.Usage) []string {
		return []string{node, narrate.Counted(u.Calls, "call"), tokens(u.Input, "in", u.Cached, "cached"), tokens(u.Output, "out", u.Reasoning, "reasoning"), model}
	}
	var rows [][]string
	var total record.Usage
	for _, node := range slices.Sorted(maps.Keys(v.Usage)) {
		u := v.Usage[node]
		for _, model := range slices.Sorted(maps.Keys(u.Models)) {
			rows = append(rows, row(node, model, u.Models[model]))
		}
		total = total.Plus(u)
	}
	if len(rows) > 1 {
		rows = append(rows, row("(all)", "", total))
	}
	p.table("  ", rows)
}

func (p page) decisions(votes []approval.Vote, uncounted []int) {
	if len(votes) > 0 {
		p.heading("Decisions")
	}
	for i, v := range votes {
		e := narrate.Decision(v)
		if slices.Contains(uncounted, i) {
			e.Tone, e.Line = narrate.Plain, "(did not count) "+e.Line
		}
		p.printf("  %s  %s\n", stamp(v.At), p.paint(styles[e.Tone], escape.Line(e.Line)))
		details := []string{"request " + v.Request}
		if v.Key != "" && v.Assurance == approval.Signed {
			details = append(details, "key "+v.Key)
		}
		if len(v.Args) > 0 {
			details = append(details, "arguments "+jsonv.Text(v.Args))
		}
		if len(v.Result) > 0 {
			details = append(details, "result "+jsonv.Text(v.Result))
		}
		for _, detail := range details {
			p.printf("    %s\n", p.paint(faint, escape.Line(detail)))
		}
	}
}

func (p page) refusals(refused []approval.Refusal) {
	if len(refused) > 0 {
		p.heading("Refused signals")
	}
	for _, r := range refused {
		p.printf("  %s  %s\n", stamp(r.At), escape.Line(narrate.Refusal(r)))
	}
}
