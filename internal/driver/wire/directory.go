package wire

import (
	"context"
	"encoding/json"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/ledger"
)

// Directory is what a worker tells clients that ask.
type Directory interface {
	// Describe with no name gives only the key.
	Describe(ctx context.Context, graph string) (Description, error)
	// SameInput opens an Envelope with a Digest, and says whether its run had that input.
	// Where the answer would confirm a guess at a masked value, it gives ErrRunExists instead.
	SameInput(ctx context.Context, sealed []byte) (bool, error)
	// Reconcile seals a run if Temporal says that its execution is dead. Anyone may ask, since the worker checks.
	Reconcile(ctx context.Context, run string) error
	// Open puts the large values back into a run's text, which stays masked.
	Open(ctx context.Context, text Text) (string, error)
	Reader
}

// Text is masked text of a run.
type Text struct {
	Run  string `json:"run"`
	Text string `json:"text"`
}

// Reader reads runs, masked: from a ledger, or through a worker that has one.
type Reader interface {
	Run(ctx context.Context, id string) (runstate.Summary, error)
	View(ctx context.Context, id string) (runstate.View, error)
	Runs(ctx context.Context, f ledger.RunFilter) ([]runstate.Summary, error)
	// Requests and Records return one page, which is empty only at the end.
	Requests(ctx context.Context, f ledger.RequestFilter) ([]approval.Request, error)
	Records(ctx context.Context, from Position) ([]record.Record, error)
}

// Position is a place in a run's chain.
type Position struct {
	Run string `json:"run"`
	Seq int64  `json:"seq"`
}

// Event is the published JSON form of a record, which clients and scripts read.
type Event struct {
	Run     string          `json:"run"`
	Seq     int64           `json:"seq"`
	Time    time.Time       `json:"time"`
	Kind    string          `json:"kind"`
	Node    string          `json:"node,omitempty"`
	Request string          `json:"request,omitempty"`
	Data    json.RawMessage `json:"data,omitempty"`
}

// EventOf returns a record's published form.
func EventOf(r record.Record) Event {
	return Event{r.Run, r.Seq, r.Time, string(r.Kind), r.Node(), r.Request(), r.Data}
}

// Record undoes EventOf, but for the labels that that leaves out.
func (e Event) Record() record.Record {
	labels := map[string]string{record.LabelNode: e.Node, record.LabelRequest: e.Request}
	return record.Record{Kind: record.Kind(e.Kind), Labels: labels, Data: e.Data, Time: e.Time, Seq: e.Seq, Run: e.Run}
}

// Description is what a client needs to start a run or to send a decision.
type Description struct {
	PublicKey []byte `json:"publicKey"`
	// Source is the name to start the graph by.
	Source string `json:"source,omitempty"`
	Name   string `json:"name,omitempty"`
	// Channels come without their defaults, which may be noLog.
	Channels map[string]graph.Channel `json:"channels,omitempty"`
	// Serves is set if the graph has a serve node.
	Serves bool `json:"serves,omitempty"`
	// Roster is set if decisions must be signed.
	Roster bool `json:"roster,omitempty"`
	// Inbox is the address of the approvers' page, if there is one.
	Inbox string `json:"inbox,omitempty"`
}

// Reply is the answer to a query of the directory.
type Reply[T any] struct {
	Value T      `json:"value"`
	Fault *Fault `json:"fault,omitempty"`
}
