package attest

import (
	"maps"
	"time"
)

// The kinds of record that carry a signature. To this package every other
// kind is only a link in the chain.
const (
	KindDecision = "decision" // a person's answer to a request
	KindSeal     = "seal"     // the end of a run; its content is a Seal
	KindErased   = "erased"   // follows the seal once the contents are gone
)

// timeLayout has a fixed width, so times order as their text does.
const timeLayout = "2006-01-02T15:04:05.000Z"

// A Record is one link in a run's chain.
type Record struct {
	Run  string `json:"run"`
	Seq  int64  `json:"seq"`  // from 0
	Time string `json:"time"` // RFC 3339, UTC, milliseconds
	Kind string `json:"kind"`
	// Labels are small public facts. They outlive erasure.
	Labels  map[string]string `json:"labels,omitempty"`
	Prev    string            `json:"prev,omitempty"` // the previous record's Hash
	Content string            `json:"content"`        // the Digest of its Content

	// Key, a KeyID, and Sig are outside the hash, so a step that is retried
	// after a change of key still makes the same chain.
	Key string `json:"key,omitempty"`
	Sig string `json:"sig,omitempty"`
}

// Content is what a record or a seal commits to. The salt keeps a guessable
// value from being confirmed by its digest.
type Content struct {
	Salt string `json:"salt"`
	Data string `json:"data"` // JSON text, hashed as its bytes
}

// A Seal is the content of a run's seal record, whose "status" label repeats Status.
type Seal struct {
	Status string `json:"status"`
	Error  string `json:"error,omitempty"`
	// Values maps each placeholder in the run to the Digest of its value.
	Values map[string]string `json:"values,omitempty"`
	// Attached names the values that every capsule of the run must carry.
	Attached []string `json:"attached,omitempty"`
}

// At returns the record's time, or the zero time if it is malformed.
func (r Record) At() time.Time {
	t, _ := time.Parse(timeLayout, r.Time)
	return t
}

// NeedsSignature reports whether records of this kind are signed.
func (r Record) NeedsSignature() bool {
	return r.Kind == KindDecision || r.closesRun()
}

func (r Record) closesRun() bool {
	return r.Kind == KindSeal || r.Kind == KindErased
}

// Head returns the head of the chain that ends in r.
func (r Record) Head() Head {
	return Head{Run: r.Run, Next: r.Seq + 1, Hash: r.Hash(), Time: r.Time}
}

// A Head is the growing end of a chain. With only Run set, the chain is empty.
// To carry on a stored chain, use [Record.Head].
type Head struct {
	Run  string `json:"run"`
	Next int64  `json:"next"`
	Hash string `json:"hash,omitempty"` // of the last record
	Time string `json:"time,omitempty"` // of the last record
}

// Append returns the next record, unsigned, and moves the head past it. A time
// before the last record's is raised to it, since clocks differ between
// machines and a chain whose times go backwards does not verify.
func (h *Head) Append(at time.Time, kind string, labels map[string]string, c Content) Record {
	r := Record{
		Run:     h.Run,
		Seq:     h.Next,
		Time:    max(at.UTC().Format(timeLayout), h.Time),
		Kind:    kind,
		Prev:    h.Hash,
		Content: c.Digest(),
	}
	if len(labels) > 0 {
		r.Labels = maps.Clone(labels)
	}
	*h = r.Head()
	return r
}
