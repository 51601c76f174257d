package main

import (
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/ssh"
)

// hire makes a roster for the invoices example, with new keys. It goes in a home of its own,
// since a home remembers its roster, and the invoices that it has paid.
func (d *demo) hire() error {
	d.office = filepath.Join(home(), "invoices", filepath.Base(d.run))
	if err := os.MkdirAll(d.office, 0o700); err != nil {
		return err
	}
	var roster strings.Builder
	for _, p := range []struct{ name, terms string }{
		{d.flag("--as"), "decides: false"},
		{approver, "roles: [finance, treasury]"},
		{"demo-second@example.com", "roles: [finance]"},
		{"demo-cfo@example.com", "roles: [cfo]"},
	} {
		public, err := newKey(d.keyOf(p.name))
		if err != nil {
			return err
		}
		fmt.Fprintf(&roster, "%q: {%s, keys: [%q]}\n", p.name, p.terms, public)
	}
	d.flags = append(d.flags, d.signed(d.flag("--as"))...)
	d.say("The policy names roles, so the demo makes a roster with new keys, in a home of its own.",
		"Decide as "+approver+", with the key "+d.keyOf(approver))
	d.prompt(commandLine([]string{"export", "PARAPH_HOME=" + d.office, "PARAPH_APPROVERS=" + d.roster()}))
	return errors.Join(os.WriteFile(d.roster(), []byte(roster.String()), 0o600),
		os.Setenv("PARAPH_HOME", d.office), os.Setenv("PARAPH_APPROVERS", d.roster()))
}

func (d *demo) roster() string { return filepath.Join(d.office, "approvers.yaml") }

func (d *demo) keyOf(name string) string {
	return filepath.Join(d.office, filepath.Base(name)+".key")
}

// signed gives the flags that sign for a name, if the demo has made a roster.
func (d *demo) signed(name string) []string {
	if d.office == "" {
		return nil
	}
	return []string{"--key", d.keyOf(name)}
}

// newKey writes a private SSH key, and returns the public one.
func newKey(file string) (string, error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return "", err
	}
	block, err := ssh.MarshalPrivateKey(private, "")
	if err != nil {
		return "", err
	}
	key, err := ssh.NewPublicKey(public)
	if err != nil {
		return "", err
	}
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key))), os.WriteFile(file, pem.EncodeToMemory(block), 0o600)
}
