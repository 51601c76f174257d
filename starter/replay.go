package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/service/audit"
	"github.com/paraph-go/paraph/replay"
)

func init() { register(groupEvidence, replayCommand) }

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
		Args:    operands,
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

// replayed is the result of the replay command.
type replayed struct {
	OK         bool              `json:"ok"`
	Mismatches []replay.Mismatch `json:"mismatches"`
	Run        string            `json:"run"`
	Status     string            `json:"status"`
	Steps      audit.Steps       `json:"steps"`
	Signatures keySource         `json:"signatures"`
}

func (a *app) replay(source string, keys []string, def *graph.Definition, file string) error {
	rec, err := a.recording(source, keys)
	if err != nil {
		return err
	}
	result := replayed{Mismatches: []replay.Mismatch{}, Signatures: rec.checkedBy}
	if rec.fault != nil {
		result.Mismatches = append(result.Mismatches, audit.Fault(rec.fault))
	} else {
		result.Run = rec.Run
		switch report, err := replay.Against(rec.Evidence, def); {
		case errors.Is(err, replay.ErrErased):
			result.Mismatches = append(result.Mismatches, audit.Fault(err))
		case err != nil:
			return err
		default:
			result.OK, result.Status = report.OK(), report.Status
			result.Mismatches = append(result.Mismatches, report.Mismatches...)
			result.Steps = audit.Steps{Rederived: report.Steps - report.Attested, Attested: report.Attested}
		}
	}
	if a.json {
		err = a.printJSON(result)
	} else {
		a.printReplay(result, rec, source, file)
	}
	if rec.checkedBy == unchecked {
		a.sayf("Note: the capsule's signatures were NOT checked, since no key of this home made them. Anyone could have written it. Give --key, or use verify.\n")
	}
	if err == nil && !result.OK {
		return exit.Silent(exit.Failed)
	}
	return err
}

func (a *app) printReplay(r replayed, rec recording, source, file string) {
	on := "its own graph"
	if file != "" {
		on = escape.Line(file)
	}
	switch {
	case r.OK:
		a.printf("Run %s replays on %s, and is %s. Steps: %d re-derived, %d only attested. No model or tool was called.\n",
			escape.Line(r.Run), on, escape.Line(r.Status), r.Steps.Rederived, r.Steps.Attested)
	case rec.fault != nil || rec.Erased:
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
	if rec.checkedBy == homeKeys && rec.fromFile {
		a.sayf("Note: signatures were checked against this home's keys.\n")
	}
}
