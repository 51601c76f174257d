package mask

import (
	"crypto/ecdh"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/paraph-go/paraph/ledger"
)

// ErrUnknownKey means that this process lacks a data key that the ledger, a run or a sealed box needs.
var ErrUnknownKey = errors.New("wrong data key")

const idSize = 8

// A dataKey is one generation of the installation's key.
type dataKey struct {
	id              string // hex
	secret          []byte
	wrapper         locker
	public, private [keySize]byte
}

func newDataKey(secret []byte) *dataKey {
	pair := must(ecdh.X25519().NewPrivateKey(subkey(secret, "sealed boxes")))
	k := &dataKey{
		secret:  secret,
		wrapper: newLocker(secret, "run keys"),
		public:  [keySize]byte(pair.PublicKey().Bytes()),
		private: [keySize]byte(pair.Bytes()),
	}
	k.id = hex.EncodeToString(header(k.public)[1:])
	return k
}

// header opens whatever is encrypted to a data key. The key's ID comes from its public half, so a sender can write it.
func header(public [keySize]byte) []byte {
	sum := sha256.Sum256(append([]byte("paraph/1 key ID"), public[:]...))
	return append([]byte{version}, sum[:idSize]...)
}

// cutHeader splits a wrapped key or a sealed box.
func cutHeader(data []byte) (id string, rest []byte, err error) {
	if len(data) < 1+idSize || data[0] != version {
		return "", nil, errVersion
	}
	return hex.EncodeToString(data[1 : 1+idSize]), data[1+idSize:], nil
}

// Keys holds an installation's data keys. It is safe for concurrent use.
type Keys struct {
	path string // "" for keys that live only in memory

	mu      sync.Mutex
	all     []*dataKey   // newest first
	current *dataKey     // the bound ledger's key; the newest before Bind
	bound   ledger.Store // nil before Bind
}

func holding(path string, keys []*dataKey) *Keys {
	return &Keys{path: path, all: keys, current: keys[0]}
}

// String keeps the keys out of logs.
func (k *Keys) String() string { return "data key " + k.inUse().id }

func (k *Keys) inUse() *dataKey {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.current
}

func findKey(keys []*dataKey, id string) *dataKey {
	if i := slices.IndexFunc(keys, func(key *dataKey) bool { return key.id == id }); i >= 0 {
		return keys[i]
	}
	return nil
}

// find returns the key with that ID. An ID that it does not know may come from a rotation, so it reads the file again.
func (k *Keys) find(id string) (*dataKey, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if key := findKey(k.all, id); key != nil {
		return key, nil
	}
	if err := k.reload(); err != nil {
		return nil, fmt.Errorf("%w: key %s is needed, and looking for it failed: %w", ErrUnknownKey, id, err)
	}
	if key := findKey(k.all, id); key != nil {
		return key, nil
	}
	holder := "this process"
	if k.path != "" {
		holder = k.path
	}
	return nil, fmt.Errorf("%w: key %s is needed, and %s does not hold it; use the ledger's current key file", ErrUnknownKey, id, holder)
}

// newest returns the first key of the file as it is now.
func (k *Keys) newest() (*dataKey, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if err := k.reload(); err != nil {
		return nil, err
	}
	return k.all[0], nil
}

// reload takes in the file's keys and forgets none. The caller holds k.mu.
func (k *Keys) reload() error {
	if k.path == "" {
		return nil
	}
	keys, err := readKeyFile(k.path)
	if err != nil {
		return err
	}
	for _, key := range k.all {
		if findKey(keys, key.id) == nil {
			keys = append(keys, key)
		}
	}
	k.all = keys
	return nil
}
