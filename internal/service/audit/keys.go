package audit

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/ground/textfile"
)

const maxKeyFile = 1 << 20

// Keys reads the values of --key flags. Each is public keys in OpenSSH form, or a file of them.
func Keys(given []string) ([]ed25519.PublicKey, error) {
	var all []ed25519.PublicKey
	for _, value := range given {
		text, source := []byte(value), "--key"
		switch start := strings.TrimSpace(value); {
		case start == "":
			return nil, errors.New(`--key is empty; give the line that "starter key" prints, or a file that holds it`)
		case start == "ssh-ed25519":
			return nil, errors.New(`--key got only the key's first word; put the key in quotes: --key "ssh-ed25519 AAAA…"`)
		// A pasted private key must not be taken for a file's name, which an error would repeat.
		case strings.HasPrefix(start, "ssh-ed25519 "), strings.HasPrefix(start, "-----"), strings.Contains(start, "\n"):
		default:
			var err error
			if text, err = textfile.Read(value, maxKeyFile); errors.Is(err, fs.ErrNotExist) {
				return nil, fmt.Errorf(`--key %.60q is neither a file nor an "ssh-ed25519 AAAA…" line`, value)
			} else if err != nil {
				return nil, fmt.Errorf("--key: %w", err)
			}
			source = value
		}
		keys, err := attest.ParseKeys(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", source, err)
		}
		all = append(all, keys...)
	}
	return all, nil
}
