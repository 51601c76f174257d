package main

import (
	"github.com/spf13/cobra"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/service/home"
)

func rotateCommand(a *app) *cobra.Command {
	var add, use bool
	cmd := &cobra.Command{
		Use:   "rotate attestor|data",
		Short: "Replace the attestor key or the data key; old and running runs stay valid",
		Long: `Replace a key. Old runs, and runs in flight, stay valid.

attestor  Makes a new signing key in the home, in place of the old one. With PARAPH_ATTESTOR_KEY
          set, point that at your new key first. Workers take it up when they restart.
data      Adds a key to the data key's file, and wraps every run's key with it. Workers need no
          restart. With a shared ledger: --add, give the file to every worker, then --use.`,
		Args:      cobra.MatchAll(operands, cobra.OnlyValidArgs),
		ValidArgs: []string{"attestor", "data"},
		RunE: func(_ *cobra.Command, args []string) error {
			if args[0] == "attestor" && (add || use) {
				return exit.Usagef("--add and --use are for the data key")
			}
			l, err := a.site.Ledger(a.ctx)
			if err != nil {
				return err
			}
			if args[0] == "attestor" {
				return a.rotateAttestor(l.Home)
			}
			return a.rotateData(l.Home, add, use)
		},
	}
	cmd.Flags().BoolVar(&add, "add", false, "add a data key to the file")
	cmd.Flags().BoolVar(&use, "use", false, "switch to the file's newest data key, or finish a rotation that was interrupted")
	return cmd
}

func (a *app) rotateAttestor(h *home.Home) error {
	key, err := h.RotateAttestor(a.ctx)
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(describeKey(key))
	}
	a.printf("%s\n", attest.FormatKey(key))
	a.sayf("That is the attestor's new public key. Back up %s, and restart the workers with it: until then they sign with the old key.\n"+
		"Auditors need the old and the new: %s key --all\n", escape.Line(h.AttestorPath()), a.self())
	return nil
}

func (a *app) rotateData(h *home.Home, add, use bool) error {
	if !add && !use {
		if h.Ledger != "" {
			return exit.Usagef("a worker that lacks the new key could open no run: first use --add, then give %s to every worker, then use --use", h.DataKeyPath())
		}
		add, use = true, true
	}
	id, err := h.RotateData(a.ctx, add, use)
	file := escape.Line(h.DataKeyPath())
	switch {
	case err != nil:
		return err
	case a.json:
		return a.printJSON(struct {
			InUse string `json:"inUse"`
			File  string `json:"file"`
		}{id, h.DataKeyPath()})
	case use:
		a.printf("Every run's key is now wrapped by data key %s.\n", escape.Line(id))
		a.sayf("Back up %s again: an older copy opens no run.\n", file)
	default:
		a.printf("Added a data key to %s.\n", file)
		a.sayf("Back that file up and give it to every worker. Then: %s rotate data --use\n", a.self())
	}
	return nil
}
