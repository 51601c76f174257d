package attest

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"unicode/utf8"
)

// VerifyChain checks that records are one unbroken chain from record 0, and
// that trusted keys have signed all of it: an unsigned tail is an error.
// A failure is a [*RecordError].
//
// Only a seal shows that a chain is complete. Without one, a chain cut short
// at a decision still passes; [Open] has no such gap.
func VerifyChain(records []Record, trusted ...ed25519.PublicKey) error {
	keys, err := newKeyring(trusted)
	if err != nil {
		return err
	}
	c := chain{records: records, keys: keys}
	if bad := c.check(); bad != nil {
		return bad
	}
	if n := c.signed(); n < len(records) {
		return badRecord(n, "no signature covers it: the chain must end in a decision or a seal")
	}
	return nil
}

// A chain is a run's records under check.
type chain struct {
	records []Record
	keys    keyring
	head    *SignedHead  // from an open run's capsule; here it only helps to place blame
	next    *RecordError // set if the record after these could not be parsed
}

// check returns the first fault in the records, their links or their signatures.
func (c chain) check() *RecordError {
	if len(c.records) == 0 && c.next == nil {
		return badRecord(0, "missing: there are no records")
	}
	prev := ""
	for i, r := range c.records {
		if r.Seq != int64(i) {
			return badRecord(i, "it is numbered %d: a record was dropped, repeated or moved", r.Seq)
		}
		if err := checkFields(r); err != nil {
			return badRecord(i, "%v", err)
		}
		if r.Prev != prev {
			return c.brokenLink(i)
		}
		if err := c.checkPlace(i); err != nil {
			return badRecord(i, "%v", err)
		}
		prev = r.Hash()
		if err := c.checkSignature(r, prev); err != nil {
			return badRecord(i, "%v", err)
		}
	}
	return c.next
}

// checkFields applies the rules that concern one record alone.
func checkFields(r Record) error {
	switch {
	case r.Run == "" || r.Kind == "":
		return errors.New("its run or kind is empty")
	case r.At().Format(timeLayout) != r.Time:
		return fmt.Errorf("its time is not of the form %s", timeLayout)
	case !isDigest(r.Content):
		return errors.New("its content digest is not 64 lower-case hex digits")
	case len(r.Labels) > maxLabels:
		return fmt.Errorf("it has more than %d labels", maxLabels)
	}
	valid := utf8.ValidString(r.Run) && utf8.ValidString(r.Kind)
	for name, value := range r.Labels {
		valid = valid && utf8.ValidString(name) && utf8.ValidString(value)
	}
	if !valid {
		return errors.New("its run, kind or labels are not UTF-8")
	}
	return nil
}

// checkPlace applies the rules on what may follow what.
func (c chain) checkPlace(i int) error {
	r, before := c.records[i], Record{}
	if i > 0 {
		before = c.records[i-1]
	}
	switch {
	case i > 0 && r.Run != before.Run:
		return fmt.Errorf("it belongs to run %.80q, not %.80q", r.Run, before.Run)
	case r.Time < before.Time:
		return fmt.Errorf("its time is before that of record %d", i-1)
	case r.Kind == KindErased && before.Kind != KindSeal:
		return errors.New("a tombstone must directly follow the seal")
	case r.Kind != KindErased && before.closesRun():
		return errors.New("it comes after the run was sealed")
	}
	return nil
}

func (c chain) checkSignature(r Record, hash string) error {
	switch {
	case !r.NeedsSignature() && r.Key == "" && r.Sig == "":
		return nil
	case !r.NeedsSignature():
		return fmt.Errorf("a %.40q record must not carry a signature", r.Kind)
	case r.Key == "" || r.Sig == "":
		return fmt.Errorf("a %q record must be signed", r.Kind)
	}
	return c.keys.verify(domainSignature+hash, r.Key, r.Sig)
}

// brokenLink says which side of a broken link is at fault. A changed record
// shows only at the next one, so the blame moves back if that one is intact.
func (c chain) brokenLink(i int) *RecordError {
	if i == 0 {
		return badRecord(0, "the first record must not name a previous one")
	}
	r, before := c.records[i], c.records[i-1]
	switch {
	case i > 1 && r.Run != before.Run:
		return badRecord(i, "it belongs to run %.80q, not %.80q", r.Run, before.Run)
	case !before.NeedsSignature() && c.vouchedFor(i):
		return badRecord(i-1, "it was changed or replaced: its hash is not the one in record %d", i)
	}
	return badRecord(i, "it does not follow record %d: its prev is not that record's hash", i-1)
}

// vouchedFor reports whether what comes after record i agrees with its hash.
func (c chain) vouchedFor(i int) bool {
	r := c.records[i]
	switch {
	case r.NeedsSignature():
		return c.checkSignature(r, r.Hash()) == nil
	case i+1 < len(c.records):
		return c.records[i+1].Prev == r.Hash()
	}
	return c.head != nil && c.keys.verify(domainHead+r.Hash(), c.head.Key, c.head.Sig) == nil
}

// signed counts the records up to and including the last signed one.
func (c chain) signed() int {
	n := len(c.records)
	for n > 0 && !c.records[n-1].NeedsSignature() {
		n--
	}
	return n
}
