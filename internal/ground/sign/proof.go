package sign

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"github.com/paraph-go/paraph/approval"
)

// A signature made for one purpose fits no other.
const (
	decisionNamespace = "paraph-decision/1"
	vouchNamespace    = "paraph-vouch/1"
	startNamespace    = "paraph-start/1"
)

// Proofs are recorded unmasked, so they are bounded. The largest RSA key needs 6 KiB.
const maxProof = 16 << 10

// proof is a statement and an SSH signature that claims to be over it.
type proof struct {
	statement []byte
	signature *sshsig.Signature
}

func sign(statement []byte, key ssh.Signer, namespace string) (proof, error) {
	signature, err := sshsig.Sign(bytes.NewReader(statement), key, sshsig.HashSHA512, namespace)
	if err != nil {
		return proof{}, fmt.Errorf("cannot sign with the key %s: %w", ssh.FingerprintSHA256(key.PublicKey()), err)
	}
	p := proof{statement, signature}
	// Finds a key or an agent that can only make signatures a worker would refuse.
	return p, p.verify(namespace)
}

func parseProof(text string) (proof, error) {
	if len(text) > maxProof {
		return proof{}, malformed("the statement and its signature are over the limit of %d KiB", maxProof>>10)
	}
	first, second, ok := strings.Cut(text, ".")
	statement, err1 := base64.StdEncoding.DecodeString(first)
	blob, err2 := base64.StdEncoding.DecodeString(second)
	if !ok || err1 != nil || err2 != nil {
		return proof{}, malformed("a signed statement is base64, a dot, and the signature in base64; copy it whole")
	}
	signature, err := sshsig.ParseSignature(blob)
	if err != nil {
		return proof{}, malformed("the signature is not one that ssh-keygen -Y sign makes; it may be cut short, or use SHA-1")
	}
	return proof{statement, signature}, nil
}

func (p proof) String() string {
	return base64.StdEncoding.EncodeToString(p.statement) + "." + base64.StdEncoding.EncodeToString(p.signature.Marshal())
}

func (p proof) fingerprint() string { return ssh.FingerprintSHA256(p.signature.PublicKey) }

// verify shows only that the key inside the signature made it. Whether that key
// is trusted is for madeBy to say.
func (p proof) verify(namespace string) error {
	s := p.signature
	switch {
	case s.Signature.Format == ssh.KeyAlgoRSA || s.Signature.Format == "ssh-dss":
		return notAllowed("the signature uses SHA-1; sign with an Ed25519, ECDSA or RSA key and a current OpenSSH")
	case s.Namespace != namespace:
		return notAllowed("the signature was made for another purpose; sign with the namespace %s", namespace)
	case sshsig.Verify(bytes.NewReader(p.statement), s, s.PublicKey, s.HashAlgorithm, namespace) != nil:
		return notAllowed("the signature does not fit the statement; sign again, and touch the key if it is a FIDO key")
	}
	return nil
}

func (p proof) madeBy(keys []ssh.PublicKey) bool {
	signer := p.signature.PublicKey.Marshal()
	return slices.ContainsFunc(keys, func(key ssh.PublicKey) bool { return bytes.Equal(key.Marshal(), signer) })
}

// signer finds the member who made p under the given name.
func (p proof) signer(name string, roster *approval.Roster) (approval.Member, error) {
	m, err := member(name, roster)
	if err == nil && !p.madeBy(m.Keys) {
		err = notAllowed("the key %s is not one of %s's keys on the roster", p.fingerprint(), m.Name)
	}
	return m, err
}

func member(name string, roster *approval.Roster) (approval.Member, error) {
	m, ok := roster.Lookup(name)
	if !ok {
		return m, notAllowed("%s is not on the roster", name)
	}
	return m, nil
}
