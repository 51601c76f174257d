package e2etest

import (
	"crypto/ed25519"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
)

// Person is someone with a fresh SSH key.
type Person struct {
	Name  string
	Roles []string
	// StartsOnly is "decides: false" on the roster.
	StartsOnly bool
	// KeyFile is the private key's path. The public key is beside it, as KeyFile.pub.
	KeyFile string
	// PublicKey is in OpenSSH's one-line form.
	PublicKey string
	Signer    ssh.Signer
}

// NewPerson generates an Ed25519 key, in files of its own.
func NewPerson(t testing.TB, name string, roles ...string) Person {
	t.Helper()
	_, private, err := ed25519.GenerateKey(nil)
	Must(t, err)
	block, err := ssh.MarshalPrivateKey(private, name)
	Must(t, err)
	p := Person{Name: name, Roles: roles}
	p.Signer, err = ssh.NewSignerFromKey(private)
	Must(t, err)
	p.PublicKey = strings.TrimSpace(string(ssh.MarshalAuthorizedKey(p.Signer.PublicKey())))
	folder := NewHome(t)
	p.KeyFile = folder.Write(t, "id_ed25519", string(pem.EncodeToMemory(block)))
	folder.Write(t, "id_ed25519.pub", p.PublicKey+"\n")
	return p
}

// As returns args followed by the flags that sign as this person.
func (p Person) As(args ...string) []string {
	return append(args[:len(args):len(args)], "--as", p.Name, "--key", p.KeyFile)
}

// Roster writes the home's roster, points PARAPH_APPROVERS at it and returns its
// path. Calling it again replaces the file under a running worker.
func (h *Home) Roster(t testing.TB, people ...Person) string {
	t.Helper()
	var text strings.Builder
	for _, p := range people {
		roles, err := json.Marshal(append([]string{}, p.Roles...))
		Must(t, err)
		fmt.Fprintf(&text, "%q: {roles: %s, keys: [%q], decides: %t}\n", p.Name, roles, p.PublicKey, !p.StartsOnly)
	}
	path := h.Write(t, "approvers.yaml", text.String())
	if h.env["PARAPH_APPROVERS"] != path {
		h.Setenv("PARAPH_APPROVERS", path)
	}
	return path
}
