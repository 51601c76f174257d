package sign

import (
	"crypto/ed25519"
	"slices"

	"golang.org/x/crypto/ssh"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// Start is what someone signs to show that they started a run.
type Start struct {
	Run   string `json:"run"`
	Graph string `json:"graph"`
	By    string `json:"by"`
	// Input is a digest of the run's input. Anyone who holds the proof can read it.
	Input string `json:"input"`
	// Issuer is set where a worker signs for someone: it is that of their sign-in, or TokenIssuer.
	Issuer string `json:"issuer,omitempty"`
}

// TokenIssuer is the issuer of a start or an answer that a worker vouches for, having seen an API token. No sign-in has it.
const TokenIssuer = "paraph:token"

// VerifyVouched is VerifyStart for a start that may have an Issuer, and then must be signed by one of the workers' keys.
func VerifyVouched(proof string, s Start, t Trust) (keyFingerprint string, err error) {
	if s.Issuer == "" {
		return VerifyStart(proof, s, t.Roster)
	}
	key, err := VerifyStart(proof, s, nil)
	switch {
	case err != nil:
	case !isWorker(key, t.Workers):
		err = notAllowed("the key %s vouches for a start, but is not a worker's key", key)
	case s.Issuer != TokenIssuer && t.Roster != nil:
		_, err = SignedIn(s.By, t.Roster)
	}
	return key, err
}

func isWorker(fingerprint string, workers []ed25519.PublicKey) bool {
	return slices.ContainsFunc(workers, func(key ed25519.PublicKey) bool { return attest.KeyID(key) == fingerprint })
}

// ProveStart returns a proof of s: the statement and its signature.
func ProveStart(s Start, key ssh.Signer) (string, error) {
	if err := CheckName(s.By); err != nil {
		return "", err
	}
	p, err := sign(jsonv.Encode(s), key, startNamespace)
	if err != nil {
		return "", err
	}
	return p.String(), nil
}

// VerifyStart checks that proof is a signature over s by one of s.By's keys, and
// returns that key's fingerprint. With a nil roster any key will do.
func VerifyStart(proof string, s Start, r *approval.Roster) (keyFingerprint string, err error) {
	if proof == "" {
		return "", notAllowed(`there is a roster, so a start must be signed with a key that it lists: use "starter run --as NAME --key SSHKEY", ` +
			`or Start.Key in Go. A name that only starts runs is listed with "decides: false"`)
	}
	if err := CheckName(s.By); err != nil {
		return "", malformed("%w", err)
	}
	p, err := parseProof(proof)
	if err != nil {
		return "", err
	}
	if err := p.verify(startNamespace); err != nil {
		return "", err
	}
	signed, err := strict[Start]("the signed start", p.statement, "run, graph, by, input, issuer")
	if err != nil {
		return "", err
	}
	if signed.Run != s.Run || signed.Graph != s.Graph || signed.Input != s.Input || signed.Issuer != s.Issuer || !approval.SameName(signed.By, s.By) {
		return "", notAllowed("the signature is for another run, graph, name or input")
	}
	if r != nil {
		if _, err := p.signer(s.By, r); err != nil {
			return "", err
		}
	}
	return p.fingerprint(), nil
}
