package mask

import (
	"bytes"
	"crypto/rand"
	"fmt"

	"golang.org/x/crypto/nacl/box"
)

// PublicKey returns the key that clients [Seal] to: that of the ledger's data key, which every worker holds.
func (k *Keys) PublicKey() []byte { return bytes.Clone(k.inUse().public[:]) }

// Seal encrypts msg so that only the holders of the data key can read it. It does not identify the sender.
func Seal(publicKey, msg []byte) ([]byte, error) {
	if len(publicKey) != keySize {
		return nil, fmt.Errorf("the worker's public key has %d bytes, not %d", len(publicKey), keySize)
	}
	public := [keySize]byte(publicKey)
	return box.SealAnonymous(header(public), msg, &public, rand.Reader)
}

// Sealer is Seal to one key.
func Sealer(publicKey []byte) func(msg []byte) ([]byte, error) {
	return func(msg []byte) ([]byte, error) { return Seal(publicKey, msg) }
}

// Unseal opens what [Seal] made for any of the keys, old or new.
func (k *Keys) Unseal(sealed []byte) ([]byte, error) {
	msg, err := k.unseal(sealed)
	if err != nil {
		return nil, fmt.Errorf("cannot open the sealed payload: %w", err)
	}
	return msg, nil
}

func (k *Keys) unseal(sealed []byte) ([]byte, error) {
	id, rest, err := cutHeader(sealed)
	if err != nil {
		return nil, err
	}
	key, err := k.find(id)
	if err != nil {
		return nil, err
	}
	msg, ok := box.OpenAnonymous(nil, rest, &key.public, &key.private)
	if !ok {
		return nil, errOpen
	}
	return msg, nil
}
