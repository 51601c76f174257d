package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/service/audit"
)

// auditLines is the most problems, or erased runs, that an audit names without --json.
const auditLines = 50

func auditCommand(a *app) *cobra.Command {
	var since string
	var keys []string
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Check the whole ledger, and that nothing sealed by a checkpoint has changed",
		Long: `Check and replay every run in the ledger, and rebuild the log of seals from them.

With --since, also prove that no run sealed by that checkpoint was dropped or rewritten,
even by the holder of the attestor's key. It exits 1 if anything is wrong.`,
		Example: "  starter audit --since january.checkpoint --key attestor.pub",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if since == "" && cmd.Flags().Changed("since") {
				return exit.Usagef(`--since is empty; give a file that "starter checkpoint" wrote`)
			}
			return a.audit(since, keys)
		},
	}
	cmd.Flags().StringVar(&since, "since", "", "a `CHECKPOINT` file that was kept from earlier")
	cmd.Flags().StringArrayVar(&keys, "key", nil, "a public `KEY` to trust, or a file of them (default: the keys that the ledger lists)")
	return cmd
}

func (a *app) audit(since string, givenKeys []string) error {
	keys, err := audit.Keys(givenKeys)
	if err != nil {
		return exit.Usage(err)
	}
	opened, err := a.site.Ledger(a.ctx)
	if err != nil {
		return err
	}
	h := opened.Home
	l := audit.Ledger{Store: h.Store, Keys: keys, DataKeys: h.Keys}
	if len(keys) == 0 {
		if l.Keys, err = h.KnownKeys(a.ctx); err != nil {
			return err
		}
	}
	if since != "" {
		if err := l.HoldTo(since); err != nil {
			return exit.Usage(err)
		}
	}
	survey, err := l.Audit(a.ctx)
	if err != nil {
		return err
	}
	if a.json {
		err = a.printJSON(survey)
	} else {
		a.printSurvey(survey, len(keys) > 0)
	}
	if err == nil && !survey.OK {
		return exit.Silent(exit.Failed)
	}
	return err
}

func (a *app) printSurvey(s *audit.Survey, ownKeys bool) {
	counts := fmt.Sprintf("Runs checked: %d. Seals in the log: %d.", s.Runs, s.Sealed)
	switch {
	case !s.OK:
		a.printf("The ledger fails its audit. %s\n", counts)
	case s.Since != nil:
		a.printf("The ledger is intact. %s\nNothing that was sealed by the checkpoint (seals then: %d) was dropped or rewritten.\n", counts, *s.Since)
	default:
		a.printf("The ledger is consistent. %s\n", counts)
		a.sayf("Note: only --since CHECKPOINT can show that the holder of the key rewrote nothing.\n")
	}
	for _, p := range s.Problems[:min(len(s.Problems), auditLines)] {
		if p.Run != "" {
			p.Reason = "run " + p.Run + ": " + p.Reason
		}
		a.printf("  %s\n", escape.Line(p.Reason))
	}
	if len(s.Erased) > 0 {
		a.printf("Erased, with a signed tombstone: %s\n", escape.Line(strings.Join(s.Erased[:min(len(s.Erased), auditLines)], ", ")))
	}
	if len(s.Forgotten) > 0 {
		a.printf("Personal data erased, with a signed notice: %s\n", escape.Line(strings.Join(s.Forgotten[:min(len(s.Forgotten), auditLines)], ", ")))
	}
	if max(len(s.Problems), len(s.Erased), len(s.Forgotten)) > auditLines {
		a.sayf("Note: a list is cut at %d. --json has it whole.\n", auditLines)
	}
	if !ownKeys {
		a.sayf("Note: signatures were checked against the keys that the ledger lists. An auditor gives their own with --key.\n")
	}
	if !s.ValuesChecked {
		a.sayf("Note: there is no data key here, so masked values were not checked.\n")
	}
}
