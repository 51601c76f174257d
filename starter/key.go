package main

import (
	"crypto/ed25519"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/command/launch"
	"github.com/paraph-go/paraph/internal/service/home"
)

func init() { register(groupEvidence, keyCommand) }

func keyCommand(a *app) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "key",
		Short: "Print the attestor's public key, for auditors",
		Long: `Print the attestor's public key, in OpenSSH form. An auditor needs it to verify capsules,
and should get it from you directly, not along with a capsule.`,
		Args: operands,
		RunE: func(*cobra.Command, []string) error { return a.printKey(all) },
	}
	cmd.Flags().BoolVar(&all, "all", false, "also print the keys from before each rotation, which older runs need")
	return cmd
}

type publicKey struct {
	Key string `json:"key"`
	ID  string `json:"id"`
}

func describeKey(key ed25519.PublicKey) publicKey {
	return publicKey{attest.FormatKey(key), attest.KeyID(key)}
}

func (a *app) printKey(all bool) error {
	h, err := a.keyHome()
	if err != nil {
		return err
	}
	keys, err := h.KnownKeys(a.ctx)
	if err != nil {
		return err
	}
	if a.json {
		earlier := make([]publicKey, len(keys)-1)
		for i, key := range keys[1:] {
			earlier[i] = describeKey(key)
		}
		return a.printJSON(struct {
			publicKey
			Earlier []publicKey `json:"earlier"`
		}{describeKey(keys[0]), earlier})
	}
	if !all && len(keys) > 1 {
		a.sayf("Older runs were signed by other keys. --all prints those too.\n")
		keys = keys[:1]
	}
	for _, key := range keys {
		a.printf("%s\n", attest.FormatKey(key))
	}
	return nil
}

// keyHome opens the home, and makes it if nothing has run yet, so that an auditor can have
// the key beforehand. With an outside server a new key would be nobody's, so none is made.
func (a *app) keyHome() (*home.Home, error) {
	h, err := a.readHome()
	if !errors.Is(err, home.ErrNoLedger) {
		return h, err
	}
	if outside, fault := launch.Outside(); outside || fault != nil {
		return nil, errors.Join(fmt.Errorf("%w: run this with the workers' PARAPH_HOME or PARAPH_LEDGER", err), fault)
	}
	s, _ := a.settings() // readHome has read them
	a.home, err = home.Create(a.ctx, home.Options{Settings: s, Ask: a.passphrase})
	return a.home, exit.Usage(err)
}
