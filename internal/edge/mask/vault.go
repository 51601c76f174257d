package mask

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash"

	"github.com/paraph-go/paraph/ledger"
)

// A Vault is one run's values and keys. It serves one activity, and is not safe for concurrent use.
type Vault struct {
	store Store
	run   string

	derived, lasting, names, salts hasher
	payloads, values               locker

	known   map[string]held // by name: what was read, and what was put
	pending []string        // the names that were put and are not yet in the ledger

	announced []string // the names for the log's next entry
	logged    int      // no entry before this one is free
}

// Store is the part of a ledger that a Vault needs.
type Store interface {
	PutValues(ctx context.Context, run string, vs []ledger.Value) (taken []string, err error)
	Values(ctx context.Context, run string, f ledger.ValueFilter) ([]ledger.Value, error)
}

// Vault opens a run's vault, without reading the store. An erased run gives [ledger.ErrErased].
func (k *Keys) Vault(s Store, r ledger.Run) (*Vault, error) {
	secret, _, err := k.unwrap(r)
	if err != nil {
		return nil, err
	}
	return NewVault(s, r.ID, secret), nil
}

// NewVault is Keys.Vault for a run's own key, which is 32 random bytes. If the run
// goes on from others, the first one's key follows, and gives what must stay the same.
func NewVault(s Store, run string, key []byte) *Vault {
	secret, first := key[:keySize], key[len(key)-keySize:]
	return &Vault{
		store:    s,
		run:      run,
		derived:  newHasher(secret, "derived"),
		names:    newHasher(first, "names"),
		lasting:  newHasher(first, "derived"),
		salts:    newHasher(secret, "salts"),
		payloads: newLocker(secret, "payloads"),
		values:   newLocker(secret, "values"),
		known:    map[string]held{},
	}
}

// String keeps the keys and values out of logs.
func (v *Vault) String() string { return fmt.Sprintf("vault of run %q", v.run) }

// Derive returns 64 hex digits that depend on the run, purpose and data, and that nobody without the run's key can foresee.
func (v *Vault) Derive(purpose string, data []byte) string { return v.derived.sum(purpose, data) }

// Fingerprint keys the digest of a run's input, so that the ledger confirms no guess at the input.
func (v *Vault) Fingerprint(digest string) string { return v.Derive("input", []byte(digest)) }

// Encrypt returns a box that opens only in this run, and for this purpose.
func (v *Vault) Encrypt(purpose string, plain []byte) []byte { return v.payloads.lock(purpose, plain) }

// Decrypt opens what Encrypt made.
func (v *Vault) Decrypt(purpose string, box []byte) ([]byte, error) {
	plain, err := v.payloads.open(purpose, box)
	if err != nil {
		return nil, fmt.Errorf("run %q: cannot decrypt its %s: %w", v.run, purpose, err)
	}
	return plain, nil
}

// A hasher is HMAC-SHA256 under the key of one use.
type hasher struct{ mac hash.Hash }

func newHasher(secret []byte, use string) hasher {
	return hasher{hmac.New(sha256.New, subkey(secret, use))}
}

// sum puts the label's length first, so that no two pairs run together into the same bytes.
func (h hasher) sum(label string, data []byte) string {
	h.mac.Reset()
	h.mac.Write(append(binary.BigEndian.AppendUint64(make([]byte, 0, 8+len(label)), uint64(len(label))), label...))
	h.mac.Write(data)
	return hex.EncodeToString(h.mac.Sum(nil))
}
