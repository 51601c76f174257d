package main

import (
	"crypto/ed25519"

	"github.com/spf13/cobra"

	"github.com/paraph-go/paraph/attest"
)

func keyCommand(a *app) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "key",
		Short: "Print the attestor's public key, for auditors",
		Long: `Print the attestor's public key, in OpenSSH form. An auditor needs it to verify capsules,
and should get it from you directly, not along with a capsule.`,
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
	keys, err := a.site.AttestorKeys(a.ctx)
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
