package attest

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// FormatKey returns key in OpenSSH form, "ssh-ed25519 AAAA…", with no newline.
// It returns "" for a key of the wrong length.
func FormatKey(key ed25519.PublicKey) string {
	pub, err := ssh.NewPublicKey(key)
	if err != nil {
		return ""
	}
	return string(bytes.TrimSpace(ssh.MarshalAuthorizedKey(pub)))
}

// KeyID returns key's OpenSSH fingerprint, "SHA256:…", as ssh-keygen -l prints
// it. It returns "" for a key of the wrong length.
func KeyID(key ed25519.PublicKey) string {
	pub, err := ssh.NewPublicKey(key)
	if err != nil {
		return ""
	}
	return ssh.FingerprintSHA256(pub)
}

// ParseKeys reads one or more Ed25519 public keys in OpenSSH form, one a line.
// Blank lines and # comments are skipped; any other line is an error.
func ParseKeys(text []byte) ([]ed25519.PublicKey, error) {
	decoded, _, err := transform.String(textDecoder(), string(text))
	if err != nil {
		return nil, fmt.Errorf("read public keys: %w", err)
	}
	var keys []ed25519.PublicKey
	for i, line := range strings.Split(decoded, "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		key, err := parseKey(line)
		if err != nil {
			return nil, fmt.Errorf(`line %d: %w; give the "ssh-ed25519 AAAA…" line that "starter key" prints`, i+1, err)
		}
		keys = append(keys, key)
	}
	if len(keys) == 0 {
		return nil, fmt.Errorf(`%w: found no "ssh-ed25519 AAAA…" line`, ErrNoKey)
	}
	return keys, nil
}

func parseKey(line string) (ed25519.PublicKey, error) {
	if strings.HasPrefix(line, "-----BEGIN") && strings.Contains(line, "PRIVATE KEY") {
		return nil, errors.New("this is a private key")
	}
	pub, _, options, _, err := ssh.ParseAuthorizedKey([]byte(line))
	// Options such as expiry-time restrict a key, and nothing here honours them.
	if err != nil || len(options) > 0 {
		return nil, errors.New("not a plain OpenSSH public key")
	}
	if plain, ok := pub.(ssh.CryptoPublicKey); ok && pub.Type() == ssh.KeyAlgoED25519 {
		if key, ok := plain.CryptoPublicKey().(ed25519.PublicKey); ok {
			return key, nil
		}
	}
	return nil, fmt.Errorf("the key's type is %s", pub.Type())
}

// textDecoder follows a byte order mark, and otherwise leaves bytes alone.
func textDecoder() transform.Transformer {
	return unicode.BOMOverride(transform.Nop)
}

// A keyring holds the caller's trusted keys by KeyID.
type keyring map[string]ed25519.PublicKey

func newKeyring(trusted []ed25519.PublicKey) (keyring, error) {
	if len(trusted) == 0 {
		return nil, fmt.Errorf("%w: give the attestor's public key", ErrNoKey)
	}
	keys := make(keyring, len(trusted))
	for i, key := range trusted {
		if len(key) != ed25519.PublicKeySize {
			return nil, fmt.Errorf("%w: key %d has %d bytes, not %d", ErrNoKey, i+1, len(key), ed25519.PublicKeySize)
		}
		keys[KeyID(key)] = key
	}
	return keys, nil
}

func (k keyring) verify(message, id, signature string) error {
	key, ok := k[id]
	if !ok {
		return fmt.Errorf("signed by %.60q, which is not a trusted key", id)
	}
	sig, ok := decodeBase64(signature)
	if !ok {
		return errors.New("the signature is not in canonical base64")
	}
	if !ed25519.Verify(key, []byte(message), sig) {
		return errors.New("the signature does not match: the record or its signature was changed")
	}
	return nil
}

// decodeBase64 accepts one spelling of each value. Even the strict decoder
// skips line breaks, so this compares instead.
func decodeBase64(s string) ([]byte, bool) {
	b, err := base64.StdEncoding.DecodeString(s)
	return b, err == nil && base64.StdEncoding.EncodeToString(b) == s
}
