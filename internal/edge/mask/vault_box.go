package mask

import (
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"errors"

	"golang.org/x/crypto/chacha20poly1305"
)

// An installation has data keys. Each run has a random key of its own, which the ledger stores
// wrapped by a data key, so rotation rewraps one small key a run and erasure drops it. HKDF-SHA256
// gives each use its own key. Every stored form begins with the version byte 1:
//
//	box         = 1 | nonce (24) | XChaCha20-Poly1305 ciphertext; associated data: 1 | label
//	wrapped key = 1 | key ID (8) | box of the run's key, labelled with the run's ID
//	value       = box of (secret flag (1) | JSON), labelled with its placeholder
//	sealed box  = 1 | key ID (8) | NaCl anonymous box

const (
	version = 1
	keySize = 32
)

var (
	errVersion = errors.New("it is damaged, or a later release wrote it")
	errOpen    = errors.New("it is damaged, or was encrypted for something else")
)

func randomKey() []byte {
	key := make([]byte, keySize)
	_, _ = rand.Read(key) // never fails
	return key
}

// subkey derives the key for one use from a uniformly random secret.
func subkey(secret []byte, use string) []byte {
	return must(hkdf.Expand(sha256.New, secret, "paraph/1 "+use, keySize))
}

// must is for calls that fail only on a wrong key size, which is a constant here.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A locker makes and opens the boxes of one use.
type locker struct{ aead cipher.AEAD }

func newLocker(secret []byte, use string) locker {
	return locker{must(chacha20poly1305.NewX(subkey(secret, use)))}
}

const boxHeader = 1 + chacha20poly1305.NonceSizeX

func (l locker) lock(label string, plain []byte) []byte {
	box := make([]byte, boxHeader, boxHeader+len(plain)+chacha20poly1305.Overhead)
	box[0] = version
	_, _ = rand.Read(box[1:]) // never fails
	return l.aead.Seal(box, box[1:], plain, append([]byte{version}, label...))
}

func (l locker) open(label string, box []byte) ([]byte, error) {
	if len(box) < boxHeader || box[0] != version {
		return nil, errVersion
	}
	plain, err := l.aead.Open(nil, box[1:boxHeader], box[boxHeader:], append([]byte{version}, label...))
	if err != nil {
		return nil, errOpen
	}
	return plain, nil
}
