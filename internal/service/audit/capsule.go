// Package audit reaches verdicts on evidence: on one capsule, for the verify command,
// and on a whole ledger. Trust is always an argument. It links no Temporal or SQL code.
package audit

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/replay"
)

// Trust is what an auditor brings.
type Trust struct {
	Keys []ed25519.PublicKey
	// Roster, if set, is who could decide and start. Signatures, roles and quorums are checked against it.
	Roster *approval.Roster
	// RequireSigned fails every decision that its author did not sign.
	RequireSigned bool
}

// The verdicts on a capsule.
const (
	Verified = "verified"
	Open     = "open"   // intact, and the run had not ended
	Erased   = "erased" // intact, and its contents are gone
	Failed   = "failed"
)

// Finding is what a capsule shows. Its JSON form is the output of verify --json.
type Finding struct {
	// OK is set if nothing is wrong, which includes a run that is open or erased.
	OK      bool   `json:"ok"`
	Verdict string `json:"verdict"`
	// Mismatches are in the order of their records. Seq is -1 where no record is at fault.
	Mismatches []replay.Mismatch `json:"mismatches"`
	Facts
	Steps Steps `json:"steps"`

	// Evidence is nil if the chain or a signature failed, and Facts is then empty.
	Evidence *attest.Evidence `json:"-"`
}

// Steps counts the nodes that ran, by how the replay came to their results.
type Steps struct {
	Rederived int `json:"rederived"`
	Attested  int `json:"attested"`
}

// shownLarge is how many bytes of large values a Finding holds, to show them. The rest are only checked.
const shownLarge = 32 << 20

// isLarge reports whether a value only travelled by reference, and hides nothing.
func isLarge(name string) bool { return strings.HasPrefix(name, "["+placeholder.Large+"_") }

// Capsule checks a capsule's signatures and completeness, replays it, and checks who
// decided. An error means that there is no verdict.
func Capsule(r io.Reader, t Trust) (*Finding, error) {
	f := &Finding{Mismatches: []replay.Mismatch{}, Facts: noFacts()}
	room := shownLarge
	e, err := attest.OpenSome(r, func(name string, value attest.Content) bool {
		if !isLarge(name) {
			return true
		} else if len(value.Data) > room {
			return false
		}
		room -= len(value.Data)
		return true
	}, t.Keys...)
	switch {
	case errors.Is(err, attest.ErrUnreadable), errors.Is(err, attest.ErrNoKey):
		return nil, err
	case err != nil:
		f.Mismatches = append(f.Mismatches, mismatchOf(err))
	default:
		if err := f.examine(e, t); err != nil {
			return nil, err
		}
	}
	switch f.OK = len(f.Mismatches) == 0; {
	case !f.OK:
		f.Verdict = Failed
	case e.Erased:
		f.Verdict = Erased
	case !e.Sealed:
		f.Verdict = Open
	default:
		f.Verdict = Verified
	}
	return f, nil
}

// mismatchOf states as a mismatch why evidence did not open.
func mismatchOf(err error) replay.Mismatch {
	if bad, ok := errors.AsType[*attest.RecordError](err); ok {
		return replay.Mismatch{Seq: bad.Seq, Reason: bad.Reason}
	}
	return replay.Mismatch{Seq: -1, Reason: err.Error()}
}

func (f *Finding) examine(e *attest.Evidence, t Trust) error {
	f.Evidence = e
	f.outline(e)
	if e.Erased {
		return nil
	}
	if v, err := strconv.Atoi(e.Records[0].Labels[record.LabelMachine]); err == nil && v > record.Version {
		return fmt.Errorf("the signatures hold, but replaying the run needs machine version %d and this build has %d: use a later verify", v, record.Version)
	}
	replayed, err := replay.Run(e)
	if err != nil {
		return err
	}
	f.Steps = Steps{replayed.Steps - replayed.Attested, replayed.Attested}
	if !e.Sealed {
		f.Status = replayed.Status
	}
	f.Mismatches = append(append(f.Mismatches, replayed.Mismatches...), f.read(e, t)...)
	slices.SortStableFunc(f.Mismatches, func(a, b replay.Mismatch) int { return int(a.Seq - b.Seq) })
	return nil
}
