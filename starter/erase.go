package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"
	"os/user"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/sign"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/internal/service/inspect"
	"github.com/paraph-go/paraph/ledger"
)

func init() { register(groupEvidence, eraseCommand) }

func eraseCommand(a *app) *cobra.Command {
	var yes bool
	var by string
	cmd := &cobra.Command{
		Use:   "erase RUN",
		Short: "Destroy an ended run's contents, and leave a signed tombstone",
		Long: `Destroy an ended run's contents, its masked values and its Temporal history, for good.

Its chain of records stays, with a signed tombstone, and still verifies as intact.
If the command is interrupted, run it again.`,
		Args:              operands,
		ValidArgsFunction: a.completeRuns,
		RunE:              func(_ *cobra.Command, args []string) error { return a.erase(args[0], by, yes) },
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask for confirmation")
	cmd.Flags().StringVar(&by, "as", "", "the `NAME` that the tombstone records (default: the OS user)")
	return cmd
}

func (a *app) erase(run, by string, yes bool) error {
	if u, err := user.Current(); by == "" && err == nil {
		by = u.Username
	}
	if err := sign.CheckName(by); err != nil {
		return exit.Usagef("--as: %w", err)
	}
	h, err := a.readHome()
	if err != nil {
		return err
	}
	defer func() { _ = h.Close() }() // every write is durable by itself
	summary, err := inspect.Ledger{Home: h}.Run(a.ctx, run)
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
	row, err := a.eraseContents(h, run, by)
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

func (a *app) confirmErasure(s inspect.Summary) error {
	if !a.interactive() {
		return exit.Usagef("erasing run %s cannot be undone; add --yes to go ahead", s.ID)
	}
	sure, err := a.confirm(escape.Line(fmt.Sprintf("Erase run %s (%s, %s, started by %s)? This cannot be undone.", s.ID, s.Graph, s.Status, s.StartedBy)))
	if err == nil && !sure {
		err = errors.New("nothing was erased")
	}
	return err
}

// eraseContents appends the tombstone. On an erased run it gives the ledger the same one again, which finishes any scrubbing.
func (a *app) eraseContents(h *home.Home, run, by string) (ledger.Run, error) {
	row, err := h.Store.Run(a.ctx, run)
	if err != nil {
		return row, err
	}
	last, err := h.Store.Entries(a.ctx, run, ledger.EntryFilter{From: row.Next - 1, Limit: 1})
	if err != nil || len(last) == 0 {
		return row, errors.Join(fmt.Errorf("cannot read the last record of run %s", run), err)
	}
	tombstone := last[0].Record
	if !row.Erased {
		attestor, err := a.listedAttestor(h)
		if err != nil {
			return row, err
		}
		head := tombstone.Head()
		tombstone = head.Append(time.Now(), attest.KindErased, map[string]string{"by": by}, attest.Content{Salt: rand.Text(), Data: "{}"})
		if err := attestor.Sign(&tombstone); err != nil {
			return row, err
		}
	}
	if err := h.Store.Erase(a.ctx, tombstone); !errors.Is(err, ledger.ErrErased) {
		return row, err
	}
	return row, nil // another command got there first
}

// listedAttestor refuses a key that the ledger does not know: its tombstone would spoil the chain for good.
func (a *app) listedAttestor(h *home.Home) (*attest.Attestor, error) {
	attestor, err := h.Attestor()
	if err != nil {
		return nil, exit.Usage(err)
	}
	keys, err := h.AttestorKeys(a.ctx)
	if err == nil && !slices.ContainsFunc(keys, func(key ed25519.PublicKey) bool { return key.Equal(attestor.PublicKey()) }) {
		err = exit.Usagef(`the attestor key %s has never served this ledger; use the workers' key, or take this one into use with "starter rotate attestor"`, h.AttestorPath())
	}
	return attestor, err
}
