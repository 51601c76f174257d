package audit

import (
	"crypto/ed25519"
	"encoding/json"
	"slices"

	"github.com/paraph-go/paraph/attest"
)

// Unsigned takes a capsule as a test case, not as evidence. Its hashes show damage, and nothing shows forgery.
func Unsigned(c *attest.Capsule) (*attest.Evidence, error) {
	last := c.Records[len(c.Records)-1]
	e := &attest.Evidence{
		Run: last.Run, Records: c.Records, Contents: c.Contents,
		Erased: last.Kind == attest.KindErased, Sealed: last.Kind == attest.KindSeal || last.Kind == attest.KindErased,
	}
	prev := ""
	for i, r := range c.Records {
		if r.Seq != int64(i) || r.Prev != prev || !e.Erased && e.Content(r).Digest() != r.Content {
			return nil, &attest.RecordError{Seq: int64(i), Reason: "its hashes do not hold: the capsule was changed"}
		}
		prev = r.Hash()
	}
	switch {
	case !e.Sealed && (c.Head == nil || c.Head.Seq != last.Seq):
		return nil, &attest.RecordError{Seq: last.Seq + 1, Reason: "missing: the capsule was cut short"}
	case last.Kind == attest.KindSeal && json.Unmarshal([]byte(e.Content(last).Data), &e.Seal) != nil:
		return nil, &attest.RecordError{Seq: last.Seq, Reason: "its content is not a seal"}
	}
	return e, nil
}

// Claims reports whether a capsule says that any of these keys signed it.
func Claims(c *attest.Capsule, keys []ed25519.PublicKey) bool {
	return slices.ContainsFunc(keys, func(key ed25519.PublicKey) bool {
		id := attest.KeyID(key)
		return c.Head != nil && c.Head.Key == id || slices.ContainsFunc(c.Records, func(r attest.Record) bool { return r.Key == id })
	})
}
