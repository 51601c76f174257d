package attest

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
	"golang.org/x/text/transform"
)

// A Checkpoint is the head of a ledger's Merkle log of seals.
type Checkpoint struct {
	Origin string // names the log; no spaces, control characters or "+"
	Size   int64
	Root   tlog.Hash
}

func (c Checkpoint) text() string {
	return fmt.Sprintf("%s\n%d\n%s\n", c.Origin, c.Size, c.Root)
}

// SignCheckpoint returns c as a signed note in the C2SP checkpoint format,
// with the origin as the key's name.
func (a *Attestor) SignCheckpoint(c Checkpoint) (string, error) {
	if c.Size < 0 || c.Size > maxInteger {
		return "", fmt.Errorf("sign a checkpoint: size %d is out of range", c.Size)
	}
	verifier, err := noteVerifier(c.Origin, a.key)
	if err != nil {
		return "", fmt.Errorf("sign a checkpoint: %w", err)
	}
	signed, err := note.Sign(&note.Note{Text: c.text()}, noteSigner{verifier, a})
	if err != nil {
		return "", fmt.Errorf("sign a checkpoint: %w", err)
	}
	return string(signed), nil
}

// OpenCheckpoint returns the checkpoint in a signed note, which must have one
// signature, by a trusted key. Auditors keep checkpoints in files, so a byte
// order mark, CRLF line ends and surrounding space are accepted. Text that is
// not a checkpoint is [ErrUnreadable].
func OpenCheckpoint(text []byte, trusted ...ed25519.PublicKey) (Checkpoint, error) {
	keys, err := newKeyring(trusted)
	if err != nil {
		return Checkpoint{}, err
	}
	if len(text) > maxCheckpoint {
		return Checkpoint{}, unreadable("a checkpoint is at most %d bytes", maxCheckpoint)
	}
	signed, _, err := transform.String(textDecoder(), string(text))
	if err != nil {
		return Checkpoint{}, unreadable("%w", err)
	}
	c, err := keys.openCheckpoint(strings.TrimSpace(strings.ReplaceAll(signed, "\r\n", "\n")) + "\n")
	if errors.Is(err, errNotCheckpoint) {
		return Checkpoint{}, unreadable("%w", err)
	}
	return c, err
}

var errNotCheckpoint = errors.New("not a checkpoint: want lines for the origin, size and root hash, a blank line and a signature")

func (k keyring) openCheckpoint(signed string) (Checkpoint, error) {
	lines := strings.SplitN(signed, "\n", 5)
	if len(lines) < 5 {
		return Checkpoint{}, errNotCheckpoint
	}
	size, isSize := parseInteger(lines[1])
	root, err := tlog.ParseHash(lines[2])
	c := Checkpoint{Origin: lines[0], Size: size, Root: root}
	if !isSize || err != nil || !strings.HasPrefix(signed, c.text()+"\n") {
		return Checkpoint{}, errNotCheckpoint
	}

	var verifiers []note.Verifier
	for _, key := range k {
		v, err := noteVerifier(c.Origin, key)
		if err != nil {
			return Checkpoint{}, errNotCheckpoint
		}
		verifiers = append(verifiers, v)
	}
	n, err := note.Open([]byte(signed), note.VerifierList(verifiers...))
	if _, ok := errors.AsType[*note.UnverifiedNoteError](err); ok {
		return Checkpoint{}, errors.New("the checkpoint is not signed by a trusted key")
	}
	if err != nil {
		return Checkpoint{}, errors.New("the checkpoint's signature does not match: the checkpoint was changed")
	}
	// note.Open passes over unknown and repeated signatures, and loose base64.
	sig := n.Sigs[0].Base64
	if _, ok := decodeBase64(sig); !ok || lines[4] != "— "+c.Origin+" "+sig+"\n" {
		return Checkpoint{}, errors.New("the checkpoint must have exactly one signature, in canonical base64")
	}
	return c, nil
}

func noteVerifier(origin string, key ed25519.PublicKey) (note.Verifier, error) {
	encoded, err := note.NewEd25519VerifierKey(origin, key)
	if err != nil {
		return nil, err
	}
	v, err := note.NewVerifier(encoded)
	if err != nil || v.Name() != origin || strings.ContainsFunc(origin, unicode.IsControl) {
		return nil, fmt.Errorf(`origin %.80q must be non-empty, with no spaces, control characters or "+"`, origin)
	}
	return v, nil
}

// noteSigner lets any crypto.Signer sign notes; note.NewSigner needs the seed.
type noteSigner struct {
	note.Verifier
	attestor *Attestor
}

func (s noteSigner) Sign(message []byte) ([]byte, error) {
	return s.attestor.sign(message)
}

// parseInteger accepts one spelling of each number from 0 to maxInteger.
func parseInteger(s string) (int64, bool) {
	n, err := strconv.ParseInt(s, 10, 64)
	return n, err == nil && n >= 0 && n <= maxInteger && strconv.FormatInt(n, 10) == s
}
