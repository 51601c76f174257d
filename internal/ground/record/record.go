// Package record is the account of a run: the one type of its entries, their kinds,
// and the contents of each kind. These shapes are stored in ledgers, capsules and
// workflow history, so a field is only ever added. docs/records.md describes them for auditors.
package record

import (
	"encoding/json"
	"fmt"
	"iter"
	"time"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// Version names the Machine's behaviour. The first record of a run holds it.
// docs/records.md says when it must change, and how the earlier ones differ.
const Version = 2

// Record is one entry in the account of a run. The Machine gives it its kind, labels and
// data, the workflow its time, and the chain its place.
type Record struct {
	Kind   Kind              `json:"kind"`
	Labels map[string]string `json:"labels,omitempty"`
	// Data is empty once the run has been erased.
	Data json.RawMessage `json:"data"`
	Time time.Time       `json:"time,omitzero"`
	Seq  int64           `json:"seq,omitempty"`
	Run  string          `json:"run,omitempty"`
}

// Labels are the facts that a record shows without its contents.
const (
	LabelGraph        = "graph"
	LabelMachine      = "machine"
	LabelNode         = "node"
	LabelRequest      = "request"
	LabelConversation = "conversation"
	LabelCode         = "code"
	LabelStatus       = "status"
	LabelBy           = "by"
)

// Node is the path of the node that the record belongs to, if any.
func (r Record) Node() string { return r.Labels[LabelNode] }

// Request is the ID of the request that the record belongs to, if any.
func (r Record) Request() string { return r.Labels[LabelRequest] }

// New makes a record with no labels.
func New[T any](kind Kind, content T) Record { return Record{Kind: kind, Data: jsonv.Encode(content)} }

// Of joins a link of a chain to the content that it commits to.
func Of(link attest.Record, content attest.Content) Record {
	r := Record{Kind: Kind(link.Kind), Labels: link.Labels, Time: link.At(), Seq: link.Seq, Run: link.Run}
	if content.Data != "" {
		r.Data = json.RawMessage(content.Data)
	}
	return r
}

// All yields the records of checked evidence.
func All(e *attest.Evidence) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		for _, link := range e.Records {
			if !yield(Of(link, e.Content(link))) {
				return
			}
		}
	}
}

// Content decodes the record's data into the type that its kind has. That is nil if
// the record was erased, or is of a kind that this build does not know.
func (r Record) Content() (any, error) {
	if k, ok := kinds[r.Kind]; ok && len(r.Data) > 0 {
		return k.decode(r.Data)
	}
	return nil, nil
}

// Read decodes a record that the Machine wrote. Failure is a bug.
func Read[T any](r Record) (content T) {
	if err := json.Unmarshal(r.Data, &content); err != nil {
		panic(fmt.Sprintf("the Machine wrote an unreadable %s record: %v", r.Kind, err))
	}
	return content
}

const (
	// MaxRecord is in bytes, and keeps every record well inside Temporal's payload limit.
	MaxRecord = 1 << 20
	// MaxChannel is the most bytes that a channel's value takes once restored, and MaxNesting how deeply it nests.
	MaxChannel = 1 << 30
	// MaxNesting is how deeply its value may nest.
	MaxNesting = 1000
	// LongWrite is the most bytes of a value that are not worth a reference.
	LongWrite = 256
	// MaxItems is the most elements that one each node takes.
	MaxItems = 10_000
	// MaxCalls is the most tool calls in one reply of a model.
	MaxCalls = 256
)

// Seal makes the last record of a run. code types the error of one that failed before its first.
func Seal(seal attest.Seal, code string, at time.Time) Record {
	r := New(KindSeal, seal)
	if r.Time, r.Labels = at, map[string]string{LabelStatus: seal.Status}; code != "" {
		r.Labels[LabelCode] = code
	}
	return r
}
