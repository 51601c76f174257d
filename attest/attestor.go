package attest

import (
	"crypto"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"
)

// An Attestor signs evidence. It is safe for concurrent use if its signer is.
type Attestor struct {
	signer crypto.Signer
	key    ed25519.PublicKey
	id     string
}

// NewAttestor returns an attestor that signs with s, which must hold an Ed25519
// key: an [ed25519.PrivateKey], or a key in an agent, HSM or KMS.
func NewAttestor(s crypto.Signer) (*Attestor, error) {
	if private, ok := s.(ed25519.PrivateKey); s == nil || ok && len(private) != ed25519.PrivateKeySize {
		return nil, errors.New("the attestor needs an Ed25519 private key")
	}
	key, ok := s.Public().(ed25519.PublicKey)
	if !ok || len(key) != ed25519.PublicKeySize {
		return nil, fmt.Errorf("the attestor's key must be Ed25519, not %T", s.Public())
	}
	return &Attestor{signer: s, key: key, id: KeyID(key)}, nil
}

// PublicKey returns the key that checks this attestor's signatures.
func (a *Attestor) PublicKey() ed25519.PublicKey {
	return slices.Clone(a.key)
}

// Sign sets r's Key and Sig. It refuses a record whose kind is not signed.
func (a *Attestor) Sign(r *Record) error {
	if !r.NeedsSignature() {
		return fmt.Errorf("sign record %d: a %q record carries no signature", r.Seq, r.Kind)
	}
	if err := checkFields(*r); err != nil {
		return fmt.Errorf("sign record %d: %w", r.Seq, err)
	}
	sig, err := a.sign([]byte(domainSignature + r.Hash()))
	if err != nil {
		return fmt.Errorf("sign record %d: %w", r.Seq, err)
	}
	r.Key, r.Sig = a.id, base64.StdEncoding.EncodeToString(sig)
	return nil
}

// Attest returns a signed record of decision, made now, that follows prev, or
// begins run's chain if prev is nil. The content holds decision as JSON; keep
// it to show later what was decided.
func (a *Attestor) Attest(prev *Record, run string, decision any) (Record, Content, error) {
	head := Head{Run: run}
	if prev != nil {
		if prev.Run != run {
			return Record{}, Content{}, fmt.Errorf("attest in run %q: the previous record belongs to run %q", run, prev.Run)
		}
		if prev.closesRun() {
			return Record{}, Content{}, fmt.Errorf("attest in run %q: the run is sealed", run)
		}
		head = prev.Head()
	}
	data, err := json.Marshal(decision)
	if err != nil {
		return Record{}, Content{}, fmt.Errorf("attest in run %q: %w", run, err)
	}
	content := Content{Salt: rand.Text(), Data: string(data)}
	r := head.Append(time.Now(), KindDecision, nil, content)
	if err := a.Sign(&r); err != nil {
		return Record{}, Content{}, err
	}
	return r, content, nil
}

// A SignedHead vouches that an open run had reached record Seq, and no
// further, when it was exported. Its signature differs from a record's, so a
// capsule cut short at a decision cannot pass as an open run.
type SignedHead struct {
	Seq int64  `json:"seq"`
	Key string `json:"key"`
	Sig string `json:"sig"`
}

// SignHead vouches for the export of an open run that ends in last. The
// signature covers the whole chain, so check the chain first, with [OpenChain].
func (a *Attestor) SignHead(last Record) (*SignedHead, error) {
	if last.closesRun() {
		return nil, fmt.Errorf("sign the head of run %q: the run is sealed, so its capsule takes an inclusion proof", last.Run)
	}
	sig, err := a.sign([]byte(domainHead + last.Hash()))
	if err != nil {
		return nil, fmt.Errorf("sign the head of run %q: %w", last.Run, err)
	}
	return &SignedHead{Seq: last.Seq, Key: a.id, Sig: base64.StdEncoding.EncodeToString(sig)}, nil
}

// sign checks what the signer returns: a chain is append-only, so a bad
// signature from a misconfigured KMS could never be mended.
func (a *Attestor) sign(message []byte) ([]byte, error) {
	sig, err := a.signer.Sign(rand.Reader, message, crypto.Hash(0))
	if err != nil {
		return nil, err
	}
	if !ed25519.Verify(a.key, message, sig) {
		return nil, fmt.Errorf("the signer's output is not a plain Ed25519 signature by its key %s", a.id)
	}
	return sig, nil
}
