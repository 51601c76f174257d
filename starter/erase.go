package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/sign"
	"github.com/paraph-go/paraph/internal/service/runs"
	"github.com/paraph-go/paraph/ledger"
)

func eraseCommand(a *app) *cobra.Command {
	var yes bool
	var by, person, reason string
	cmd := &cobra.Command{
		Use:   "erase [RUN]",
		Short: "Destroy an ended run's contents, or one person's data in all runs",
		Long: `Destroy an ended run's contents, its masked values and its Temporal history, for good.

Its chain of records stays, with a signed tombstone, and still verifies as intact.

With --person in place of RUN, it finds the runs that hold that address, name or number, and
destroys their masked values, files, stored results and Temporal history. Their amounts,
decisions and approvers stay, and verify. It exits 1 if any run still holds the value.

If the command is interrupted, run it again.`,
		Args: filled("person"),
		RunE: func(_ *cobra.Command, args []string) error {
			switch {
			case len(args) == 0 && person == "":
				return exit.Usagef("erase needs RUN, or else --person")
			case len(args) > 0 && person != "":
				return exit.Usagef("erase takes RUN or --person, and not both; put a name of several words in quotes")
			case person != "":
				return a.erasePerson(person, cmp.Or(by, runs.OSUser()), reason, yes)
			case reason != "":
				return exit.Usagef("--reason goes with --person")
			}
			return a.erase(args[0], by, yes)
		},
	}
	cmd.Flags().StringVar(&person, "person", "", "erase whoever has this `VALUE`: an address, a name or a number")
	cmd.Flags().StringVar(&reason, "reason", "", "with --person, the `TEXT` that is kept as the reason")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask for confirmation")
	cmd.Flags().StringVar(&by, "as", "", "the `NAME` that is kept as who erased (default: the OS user)")
	return cmd
}

func (a *app) erase(run, by string, yes bool) error {
	by = cmp.Or(by, runs.OSUser())
	if err := sign.CheckName(by); err != nil {
		return exit.Usagef("--as: %w", err)
	}
	l, err := a.site.Ledger(a.ctx)
	if err != nil {
		return err
	}
	summary, err := l.Run(a.ctx, run)
	if err != nil {
		return err
	}
	if !summary.Sealed {
		return fmt.Errorf("run %s is %s, and only a run that has ended can be erased; to end it: %s cancel %s", run, summary.Status, a.self(), escape.Shell(run))
	}
	if !yes && !summary.Erased {
		if err := a.confirmErasure(summary); err != nil {
			return err
		}
	}
	row, err := l.Erase(a.ctx, run, by)
	if err != nil {
		return err
	}
	deleted, err := a.eraseHistory(row)
	if err != nil {
		return fmt.Errorf("run %s is erased in the ledger, but its Temporal history may remain until you erase it again: %w", run, err)
	}
	if a.json {
		return a.printJSON(struct {
			Run        string `json:"run"`
			Erased     bool   `json:"erased"`
			Already    bool   `json:"already"`
			Executions int    `json:"executions"`
		}{run, true, summary.Erased, deleted})
	}
	if summary.Erased {
		a.printf("Run %s was already erased.", escape.Line(run))
	} else {
		a.printf("Erased run %s. Its chain stays, with a signed tombstone.", escape.Line(run))
	}
	a.printf(" Temporal executions deleted: %d.\n", deleted)
	return nil
}

func (a *app) confirmErasure(s runstate.Summary) error {
	if !a.interactive() {
		return exit.Usagef("erasing run %s cannot be undone; add --yes to go ahead", s.ID)
	}
	sure, err := a.confirm(escape.Line(fmt.Sprintf("Erase run %s (%s, %s, started by %s)? This cannot be undone.", s.ID, s.Graph, s.Status, s.StartedBy)))
	if err == nil && !sure {
		err = errors.New("nothing was erased")
	}
	return err
}

func (a *app) eraseHistory(row ledger.Run) (int, error) {
	s, err := a.site.Open(a.ctx)
	if err != nil {
		return 0, err
	}
	return s.Client.EraseHistory(a.ctx, row)
}
