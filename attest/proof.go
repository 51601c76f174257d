package attest

import (
	"crypto/ed25519"
	"fmt"

	"golang.org/x/mod/sumdb/tlog"
)

// Leaf returns the entry that stands for a sealed run in the Merkle log.
func Leaf(seal Record) []byte {
	return []byte(domainLeaf + seal.Hash())
}

// A Proof shows that a run's seal is in the Merkle log.
type Proof struct {
	Index      int64  `json:"index"`      // of the seal's Leaf, from 0
	Checkpoint string `json:"checkpoint"` // from SignCheckpoint
	// Hashes is the result of tlog.ProveRecord, each as its String.
	Hashes []string `json:"hashes,omitempty"`
}

// Check returns the checkpoint, signed by a trusted key, under which the proof puts a seal in the log.
func (p *Proof) Check(seal Record, trusted ...ed25519.PublicKey) (Checkpoint, error) {
	keys, err := newKeyring(trusted)
	if err != nil {
		return Checkpoint{}, err
	}
	return p.check(seal, keys)
}

func (p *Proof) check(seal Record, keys keyring) (Checkpoint, error) {
	c, err := keys.openCheckpoint(p.Checkpoint)
	if err != nil {
		return Checkpoint{}, err
	}
	path := make(tlog.RecordProof, len(p.Hashes))
	for i, text := range p.Hashes {
		if path[i], err = tlog.ParseHash(text); err != nil || path[i].String() != text {
			return Checkpoint{}, fmt.Errorf("hash %d is not 32 bytes in canonical base64", i)
		}
	}
	if tlog.CheckRecord(path, c.Size, c.Root, p.Index, tlog.RecordHash(Leaf(seal))) != nil {
		return Checkpoint{}, fmt.Errorf("it does not put the seal at index %d of the log of size %d", p.Index, c.Size)
	}
	return c, nil
}
