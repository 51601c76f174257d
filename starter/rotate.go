package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/sign"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/internal/service/inspect"
	"github.com/paraph-go/paraph/ledger"
)

func init() { register(groupEvidence, rotateCommand) }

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
			h, err := a.readHome()
			if err != nil {
				return err
			}
			defer func() { _ = h.Close() }() // every write is durable by itself
			if args[0] == "attestor" {
				return a.rotateAttestor(h)
			}
			return a.rotateData(h, add, use)
		},
	}
	cmd.Flags().BoolVar(&add, "add", false, "add a data key to the file")
	cmd.Flags().BoolVar(&use, "use", false, "switch to the file's newest data key, or finish a rotation that was interrupted")
	return cmd
}

func (a *app) rotateAttestor(h *home.Home) error {
	listed, err := h.AttestorKeys(a.ctx)
	if err != nil && !errors.Is(err, attest.ErrNoKey) {
		return err
	}
	if h.AttestorKey == "" {
		// The key that goes must be listed first, since it may have signed exports.
		if err := a.enrol(); err != nil {
			return err
		}
		if err := replaceAttestor(h.AttestorPath()); err != nil {
			return fmt.Errorf("cannot replace the attestor key: %w", err)
		}
	}
	attestor, err := h.Attestor()
	if err != nil {
		return exit.Usage(err)
	}
	key := attestor.PublicKey()
	if slices.ContainsFunc(listed, func(old ed25519.PublicKey) bool { return old.Equal(key) }) {
		return exit.Usagef("PARAPH_ATTESTOR_KEY names a key that has served this ledger already; make another with ssh-keygen -t ed25519, and point the variable at it")
	}
	if err := a.enrol(); err != nil {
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

// enrol lists the present attestor key in the ledger.
func (a *app) enrol() error {
	h, err := a.createHome()
	if err != nil {
		return err
	}
	return h.Close()
}

// replaceAttestor swaps the file in one step. Nothing ever needs the old private key again.
func replaceAttestor(path string) error {
	next := path + "." + rand.Text()
	if err := sign.GenerateKey(next); err != nil {
		return err
	}
	if err := os.Rename(next, path); err != nil {
		return errors.Join(err, os.Remove(next))
	}
	return nil
}

func (a *app) rotateData(h *home.Home, add, use bool) error {
	if h.Keys == nil {
		return inspect.ErrNoDataKey
	}
	if !add && !use {
		if h.Ledger != "" {
			return exit.Usagef("a worker that lacks the new key could open no run: first use --add, then give %s to every worker, then use --use", h.DataKeyPath())
		}
		add, use = true, true
	}
	// A file that is not this ledger's must be refused before it is changed.
	if err := h.Keys.Bind(a.ctx, h.Store); err != nil {
		return exit.Usage(err)
	}
	if add {
		if err := mask.AddKey(h.DataKeyPath()); err != nil {
			return err
		}
	}
	if use {
		if err := h.Keys.Rotate(a.ctx, h.Store); err != nil {
			return fmt.Errorf("%w; to go on: %s rotate data --use", err, a.self())
		}
	}
	id, err := h.Store.Setting(a.ctx, ledger.SettingDataKey)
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
