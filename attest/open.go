package attest

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
)

// Open reads a capsule and checks all of it against the trusted keys.
//
// [ErrNoKey] and [ErrUnreadable] mean that there is no verdict. Any other error
// means that the capsule does not verify, and is a [*RecordError] if a record
// is at fault. The run may be intact but open or erased: see [Evidence.Sealed]
// and [Evidence.Erased].
//
// A capsule holds at most 2 GiB and 2,000,000 records.
func Open(r io.Reader, trusted ...ed25519.PublicKey) (*Evidence, error) {
	return OpenSome(r, func(string, Content) bool { return true }, trusted...)
}

// OpenSome checks all that [Open] does, and holds only the values that keep accepts.
func OpenSome(r io.Reader, keep func(name string, value Content) bool, trusted ...ed25519.PublicKey) (*Evidence, error) {
	keys, err := newKeyring(trusted)
	if err != nil {
		return nil, err
	}
	c, err := parse(r, keep)
	if err != nil {
		return nil, err
	}
	if c.fault != nil {
		return nil, c.fault
	}
	e, err := chain{records: c.Records, keys: keys, head: c.Head, next: c.recordFault}.open(c.Contents, c.contentOf)
	if err != nil {
		return nil, err
	}
	if e.Sealed {
		err = c.checkSealed(e, keys)
	} else {
		err = c.checkOpen(keys)
	}
	if err != nil {
		return nil, err
	}
	if err := c.checkStrays(); err != nil {
		return nil, err
	}
	e.Values, e.Signed = c.Values, int64(len(c.Records))
	return e, nil
}

func (c *parsed) contentOf(i int) (Content, error) {
	digest := c.Records[i].Content
	if fault := c.contentFaults[digest]; fault != nil {
		return Content{}, fault
	}
	content, ok := c.Contents[digest]
	if !ok {
		return Content{}, errNoContent
	}
	return content, nil
}

func (c *parsed) checkOpen(keys keyring) error {
	last := len(c.Records) - 1
	switch {
	case c.Head == nil:
		return badRecord(last+1, "missing: the capsule ends with neither a seal nor a signed head, so it was cut short")
	case c.Head.Seq > int64(last):
		return badRecord(last+1, "missing: the signed head is for record %d, so the capsule was cut short", c.Head.Seq)
	case c.Head.Seq < int64(last):
		return badRecord(int(c.Head.Seq)+1, "it comes after the signed head")
	}
	if err := keys.verify(domainHead+c.Records[last].Hash(), c.Head.Key, c.Head.Sig); err != nil {
		return badRecord(last, "its signed head: %v", err)
	}
	if c.Proof != nil || len(c.digests) > 0 {
		return errors.New("the run is not sealed, so its capsule must hold neither a proof nor values")
	}
	return nil
}

func (c *parsed) checkSealed(e *Evidence, keys keyring) error {
	at := len(c.Records) - 1
	if e.Erased {
		at--
	}
	if c.Head != nil {
		return badRecord(at, "the run is sealed, so its capsule must not hold a signed head")
	}
	if c.Proof == nil {
		return badRecord(at, "the seal's inclusion proof is missing")
	}
	var err error
	if e.Checkpoint, err = c.Proof.check(c.Records[at], keys); err != nil {
		return badRecord(at, "the seal's inclusion proof fails: %v", err)
	}
	if e.LogIndex = c.Proof.Index; e.Erased && len(c.digests) > 0 {
		return badRecord(at+1, "the run is erased, yet values are present")
	}
	for _, name := range slices.Sorted(maps.Keys(c.digests)) {
		digest, ok := e.Seal.Values[name]
		if !ok {
			return badRecord(at, "value %.60q is not one that the seal commits to", name)
		}
		if c.digests[name] != digest {
			return badRecord(at, "value %.60q was changed: its digest is not the one in the seal", name)
		}
	}
	for _, name := range e.Seal.Attached {
		if _, ok := c.digests[name]; !ok {
			return badRecord(at, "value %.60q is missing, and the seal requires it", name)
		}
	}
	return nil
}

// checkStrays refuses contents that no record names, since nothing vouches for them.
func (c *parsed) checkStrays() error {
	named := make(map[string]struct{}, len(c.Contents))
	for _, r := range c.Records {
		named[r.Content] = struct{}{}
	}
	var strays []string
	for digest := range c.Contents {
		if _, ok := named[digest]; !ok {
			strays = append(strays, digest)
		}
	}
	if len(strays) > 0 {
		return fmt.Errorf("content %.64q belongs to no record", slices.Min(strays))
	}
	return nil
}
