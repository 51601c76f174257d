package audit

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/textfile"
	"github.com/paraph-go/paraph/replay"
)

const maxCapsuleFile = 2 << 30

// KeySource says what a recording's signatures were checked against.
type KeySource string

// The keys that were given, the home's, or none.
const (
	GivenKeys KeySource = "key"
	HomeKeys  KeySource = "home"
	Unchecked KeySource = "unchecked"
)

// A Recording is a run to replay, or the fault for which its evidence did not open.
type Recording struct {
	Evidence  *attest.Evidence
	Fault     error
	CheckedBy KeySource
}

// ReadRecording opens a capsule file with keys. With none it takes those that homeKeys
// gives, if the capsule claims a signature by any of them, and otherwise checks no signature.
func ReadRecording(file string, keys []ed25519.PublicKey, homeKeys func() ([]ed25519.PublicKey, error)) (Recording, error) {
	data, err := textfile.Read(file, maxCapsuleFile)
	if err != nil {
		return Recording{}, fmt.Errorf("cannot read the capsule: %w", err)
	}
	rec := Recording{CheckedBy: GivenKeys}
	if len(keys) == 0 {
		var c attest.Capsule
		if err := json.Unmarshal(data, &c); err != nil || c.Format != attest.Format || len(c.Records) == 0 {
			return rec, fmt.Errorf(`%s is not a %s file, such as "starter export" writes`, file, attest.Format)
		}
		if keys, err = homeKeys(); err != nil {
			return rec, err
		}
		if rec.CheckedBy = HomeKeys; !claims(&c, keys) {
			rec.CheckedBy = Unchecked
			rec.Evidence, rec.Fault = unsigned(&c)
			return rec, nil
		}
	}
	if rec.Evidence, rec.Fault = attest.Open(bytes.NewReader(data), keys...); errors.Is(rec.Fault, attest.ErrUnreadable) {
		return rec, fmt.Errorf("%s: %w", file, rec.Fault)
	}
	return rec, nil
}

// Replayed is how a recording fared on a graph.
type Replayed struct {
	OK         bool              `json:"ok"`
	Mismatches []replay.Mismatch `json:"mismatches"`
	Run        string            `json:"run"`
	Status     string            `json:"status"`
	Steps      Steps             `json:"steps"`
	Signatures KeySource         `json:"signatures"`
	Changes    []replay.Change   `json:"changes,omitempty"`
}

// Replay replays the run on def or, if that is nil, on the graph that it pinned.
func (rec Recording) Replay(def *graph.Definition) (Replayed, error) {
	if rec.Fault != nil {
		return Replayed{Mismatches: []replay.Mismatch{mismatchOf(rec.Fault)}, Signatures: rec.CheckedBy}, nil
	}
	r := Replayed{Mismatches: []replay.Mismatch{}, Run: rec.Evidence.Run, Signatures: rec.CheckedBy}
	switch report, err := replay.Against(rec.Evidence, def); {
	case errors.Is(err, replay.ErrErased):
		r.Mismatches = append(r.Mismatches, mismatchOf(err))
	case err != nil:
		return r, err
	default:
		r.OK, r.Status, r.Changes = report.OK(), report.Status, report.Changes
		r.Mismatches = append(r.Mismatches, report.Mismatches...)
		r.Steps = Steps{Rederived: report.Steps - report.Attested, Attested: report.Attested}
	}
	return r, nil
}

// unsigned takes a capsule as a test case, not as evidence. Its hashes show damage, and nothing shows forgery.
func unsigned(c *attest.Capsule) (*attest.Evidence, error) {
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

// claims reports whether a capsule says that any of these keys signed it.
func claims(c *attest.Capsule, keys []ed25519.PublicKey) bool {
	return slices.ContainsFunc(keys, func(key ed25519.PublicKey) bool {
		id := attest.KeyID(key)
		return c.Head != nil && c.Head.Key == id || slices.ContainsFunc(c.Records, func(r attest.Record) bool { return r.Key == id })
	})
}
