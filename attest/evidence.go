package attest

import (
	"crypto/ed25519"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
)

// Evidence is a run that has passed the checks of [Open] or [OpenChain].
type Evidence struct {
	Run      string
	Records  []Record
	Contents map[string]Content // by digest; empty if Erased
	Values   map[string]Content // by placeholder: those that the capsule discloses

	// Signed counts the leading records that a signature covers. From Open
	// that is all of them.
	Signed int64

	Sealed, Erased bool
	Seal           Seal       // if Sealed; only its Status if Erased
	Checkpoint     Checkpoint // from Open, if Sealed: the log that holds the seal
	LogIndex       int64      // and the seal's place in it
}

// Content returns the content of one of the records, or the zero Content if
// the run is erased.
func (e *Evidence) Content(r Record) Content {
	return e.Contents[r.Content]
}

// OpenChain checks a run as a ledger stores it: the records, their signatures
// and their contents, by the same rules as [Open]. contents[i] belongs to
// records[i]; for an erased run contents is empty, or all zero.
//
// An open run may end in records that no signature covers yet: see
// [Evidence.Signed]. Vault values and the Merkle log are not checked.
func OpenChain(records []Record, contents []Content, trusted ...ed25519.PublicKey) (*Evidence, error) {
	keys, err := newKeyring(trusted)
	if err != nil {
		return nil, err
	}
	if len(contents) > len(records) {
		return nil, badRecord(len(records), "missing: there are %d contents for %d records", len(contents), len(records))
	}
	byDigest := make(map[string]Content, len(contents))
	for i, c := range contents {
		if c != (Content{}) {
			byDigest[records[i].Content] = c
		}
	}
	return chain{records: records, keys: keys}.open(byDigest, func(i int) (Content, error) {
		if i >= len(contents) || contents[i] == (Content{}) {
			return Content{}, errNoContent
		}
		return contents[i], nil
	})
}

var errNoContent = errors.New("its content is missing")

// open checks the chain and each record's content, and reports whichever fault
// comes first. contentOf gives the source's own copy for a record, or says
// what is wrong with it.
func (c chain) open(contents map[string]Content, contentOf func(i int) (Content, error)) (*Evidence, error) {
	sound := c.records
	broken := c.check()
	if broken != nil {
		// With no contents at all this is likely an erased run, and to report
		// the first content as missing would mislead.
		if len(contents) == 0 {
			return nil, broken
		}
		sound = sound[:broken.Seq]
	}

	e := &Evidence{Records: c.records, Contents: contents, Signed: int64(c.signed())}
	last := len(c.records) - 1
	e.Erased = last >= 0 && c.records[last].Kind == KindErased
	for i, r := range sound {
		if r.Kind == KindSeal {
			e.Sealed, e.Seal.Status = true, r.Labels["status"]
		}
		if e.Erased {
			continue
		}
		content, err := contentOf(i)
		if err == nil && content.Digest() != r.Content {
			err = errors.New("its content was changed: the digest does not match")
		}
		if err == nil && r.Kind == KindSeal {
			e.Seal, err = parseSeal(r, content)
		}
		if err != nil {
			return nil, badRecord(i, "%v", err)
		}
	}
	if broken != nil {
		return nil, broken
	}
	if e.Erased && len(contents) > 0 {
		return nil, badRecord(last, "the run is erased, yet contents are present")
	}
	e.Run = c.records[0].Run
	return e, nil
}

// parseSeal passes over members it does not know: they are under the seal's
// signature, so only the attestor can have put them there.
func parseSeal(r Record, c Content) (Seal, error) {
	var s Seal
	if json.Unmarshal([]byte(c.Data), &s) != nil || s.Status == "" {
		return Seal{}, errors.New("its content is not a seal")
	}
	if label := r.Labels["status"]; label != s.Status {
		return Seal{}, fmt.Errorf("its status label is %.40q, but its content says %.40q", label, s.Status)
	}
	return s, nil
}
