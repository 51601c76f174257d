package wire

import (
	"context"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/service/inspect"
)

// Directory is what a worker tells clients that ask.
type Directory interface {
	// Describe with no name gives only the key.
	Describe(ctx context.Context, graph string) (Description, error)
	// SameInput opens an Envelope with a Digest, and says whether its run had that input.
	// Where the answer would confirm a guess at a masked value, it gives ErrRunExists instead.
	SameInput(ctx context.Context, sealed []byte) (bool, error)
	inspect.Reader
}

// Description is what a client needs to start a run or to send a decision.
type Description struct {
	PublicKey []byte `json:"publicKey"`
	// Source is the name to start the graph by.
	Source string `json:"source,omitempty"`
	Name   string `json:"name,omitempty"`
	// Channels come without their defaults, which may be noLog.
	Channels map[string]graph.Channel `json:"channels,omitempty"`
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
