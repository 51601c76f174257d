package mask

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/paraph-go/paraph/internal/ground/textfile"
)

// A key file is this line, then one "ID SECRET" line a key, newest first.
// Blank lines and lines that begin with # are ignored.
const (
	fileFamily = "paraph-data-key/"
	fileFormat = fileFamily + "1"
	maxFile    = 1 << 20
)

// LoadKeys reads a key file. The keys read it again whenever they meet a key ID that they do not know.
func LoadKeys(path string) (*Keys, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("data key: %w", err)
	}
	keys, err := readKeyFile(path)
	if err != nil {
		return nil, err
	}
	return holding(path, keys), nil
}

func readKeyFile(path string) ([]*dataKey, error) {
	data, err := textfile.Read(path, maxFile)
	if err != nil {
		return nil, fmt.Errorf("data key: %w", err)
	}
	keys, err := parseKeyFile(string(data))
	if err != nil {
		return nil, fmt.Errorf("data key %s: %w", path, err)
	}
	return keys, nil
}

// parseKeyFile never quotes the text: it may be some other secret, named by mistake.
func parseKeyFile(text string) (keys []*dataKey, err error) {
	begun := false
	for i, line := range strings.Split(text, "\n") {
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#':
		case begun:
			key := parseKey(line)
			if key == nil {
				return nil, fmt.Errorf("line %d is damaged; restore the file from a backup", i+1)
			}
			keys = append(keys, key)
		case line == fileFormat:
			begun = true
		case strings.HasPrefix(line, fileFamily):
			return nil, fmt.Errorf("its format is not %s; if a later release wrote it, upgrade Paraph", fileFormat)
		default:
			return nil, fmt.Errorf("it is not a data key file, which begins with the line %s", fileFormat)
		}
	}
	if len(keys) == 0 {
		return nil, errors.New("it holds no key; restore the file from a backup")
	}
	return keys, nil
}

// parseKey returns nil unless the secret is whole, which its ID shows.
func parseKey(line string) *dataKey {
	fields := strings.Fields(line)
	if len(fields) != 2 {
		return nil
	}
	secret, err := base64.StdEncoding.DecodeString(fields[1])
	if err != nil || len(secret) != keySize {
		return nil
	}
	if key := newDataKey(secret); key.id == fields[0] {
		return key
	}
	return nil
}

func formatKeyFile(keys []*dataKey) string {
	var text strings.Builder
	text.WriteString(fileFormat + "\n# Secret. Back it up: without it, no run's sensitive values can be read. Newest key first.\n")
	for _, key := range keys {
		text.WriteString(key.id + " " + base64.StdEncoding.EncodeToString(key.secret) + "\n")
	}
	return text.String()
}

// GenerateKeys makes a private key file unless one is there. Of several racing
// processes the first wins, and none can see a half-written file.
func GenerateKeys(path string) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		err = changeKeyFile(path, func() ([]*dataKey, error) {
			if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
			return []*dataKey{newDataKey(randomKey())}, nil
		})
	}
	if err != nil {
		return fmt.Errorf("cannot make the data key %s: %w", path, err)
	}
	return nil
}

// AddKey puts a new key at the top of a key file. No ledger uses it until [Keys.Rotate],
// which leaves time to hand the file to every worker.
func AddKey(path string) error {
	target, err := filepath.EvalSymlinks(path)
	if err == nil {
		err = changeKeyFile(target, func() ([]*dataKey, error) {
			keys, err := readKeyFile(target)
			return append([]*dataKey{newDataKey(randomKey())}, keys...), err
		})
	}
	if err != nil {
		return fmt.Errorf("cannot add a data key: %w", err)
	}
	return nil
}

// changeKeyFile replaces the file with the keys that change returns, if any.
// It works under a lock, because a key lost to a race would take its runs with it.
func changeKeyFile(path string, change func() ([]*dataKey, error)) (err error) {
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	keys, err := change()
	if err != nil || keys == nil {
		return err
	}
	return textfile.Replace(path, []byte(formatKeyFile(keys)))
}
