package main

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/service/audit"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/internal/service/runs"
)

func replayCommand(a *app) *cobra.Command {
	var file string
	var keys []string
	cmd := &cobra.Command{
		Use:   "replay RUN|CAPSULE",
		Short: "Re-derive a run with no model or tool call, or try it on a changed graph",
		Long: `Feed a run's recorded outputs to its graph, with no model or tool call, and compare.

With --graph, show where that graph would first part from the run, so that past runs
serve as regression tests. It exits 1 if they part.`,
		Example: "  starter replay refund-1\n  starter replay refund-1.json --graph refund.yaml",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var def *graph.Definition
			if cmd.Flags().Changed("graph") {
				if def, err = graph.Load(file); err != nil {
					return exit.Usage(err)
				}
			}
			return a.replay(args[0], keys, def, file)
		},
	}
	cmd.Flags().StringVar(&file, "graph", "", "a graph `FILE` to replay on, in place of the one that the run pinned")
	cmd.Flags().StringArrayVar(&keys, "key", nil, "a public `KEY` to check signatures against, or a file of them (default: the home's)")
	return cmd
}

func (a *app) replay(source string, given []string, def *graph.Definition, file string) error {
	keys, err := audit.Keys(given)
	if err != nil {
		return exit.Usage(err)
	}
	// No run's ID has a slash, so such a source can only be a file.
	info, missing := os.Stat(source)
	fromFile := missing == nil && !info.IsDir() || strings.ContainsAny(source, `/\`)
	var rec audit.Recording
	if fromFile {
		rec, err = audit.ReadRecording(source, keys, a.homeKeys)
		err = exit.Usage(err)
	} else if rec, err = a.recordedRun(source, keys); errors.Is(err, wire.ErrUnknownRun) || errors.Is(err, home.ErrNoLedger) {
		err = fmt.Errorf("%w, and there is no file %s either", err, source)
	}
	if err != nil {
		return err
	}
	result, err := rec.Replay(def)
	if err != nil {
		return err
	}

	if a.json {
		err = a.printJSON(result)
	} else {
		a.printReplay(result, rec, source, file)
	}
	switch {
	case rec.CheckedBy == audit.HomeKeys && fromFile && !a.json:
		a.sayf("Note: signatures were checked against this home's keys.\n")
	case rec.CheckedBy == audit.Unchecked:
		a.sayf("Note: the capsule's signatures were NOT checked, since no key of this home made them. Anyone could have written it. Give --key, or use verify.\n")
	}
	if err == nil && !result.OK {
		return exit.Silent(exit.Failed)
	}
	return err
}

func (a *app) recordedRun(run string, keys []ed25519.PublicKey) (rec audit.Recording, err error) {
	l, err := a.site.Ledger(a.ctx)
	if err != nil {
		return rec, err
	}
	if rec.CheckedBy = audit.HomeKeys; len(keys) > 0 {
		rec.CheckedBy = audit.GivenKeys
	}
	if rec.Evidence, err = l.Evidence(a.ctx, run, keys...); runs.Damaged(err) {
		rec.Fault, err = err, nil
	}
	return rec, err
}

// homeKeys gives none where nothing has run.
func (a *app) homeKeys() ([]ed25519.PublicKey, error) {
	l, err := a.site.Ledger(a.ctx)
	if errors.Is(err, home.ErrNoLedger) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return l.Home.KnownKeys(a.ctx)
}

func (a *app) printReplay(r audit.Replayed, rec audit.Recording, source, file string) {
	on := "its own graph"
	if file != "" {
		on = escape.Line(file)
	}
	switch {
	case r.OK:
		a.printf("Run %s replays on %s, and is %s. Steps: %d re-derived, %d only attested. No model or tool was called.\n",
			escape.Line(r.Run), on, escape.Line(r.Status), r.Steps.Rederived, r.Steps.Attested)
	case rec.Fault != nil || rec.Evidence.Erased:
		a.printf("%s cannot be replayed:\n", escape.Line(source))
	default:
		a.printf("Run %s parts from %s at\n", escape.Line(r.Run), on)
	}
	for _, m := range r.Mismatches {
		a.printf("  %s\n", audit.Explain(m))
		if diff := audit.Diff(m); diff != "" {
			a.printf("\n%s\n", strings.TrimSuffix(diff, "\n"))
		}
	}
	if len(r.Changes) > 0 {
		a.printf("\nIts rules would have treated these calls otherwise:\n")
	}
	for _, c := range r.Changes {
		a.printf("  record %d, %s %s\n    was: %s\n    now: %s\n", c.Seq, escape.Line(c.Tool), escape.Brief(string(c.Args), 200), escape.Line(c.Was), escape.Line(c.Now))
	}
}
