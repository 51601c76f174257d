package paraph

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"time"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/runs"
)

// Event is one record of a run. It is always masked. docs/records.md lists the
// kinds and their data.
type Event struct {
	Run     string          `json:"run"`
	Seq     int64           `json:"seq"`
	Time    time.Time       `json:"time"`
	Kind    string          `json:"kind"`
	Node    string          `json:"node,omitempty"`
	Request string          `json:"request,omitempty"`
	Data    json.RawMessage `json:"data,omitempty"`
}

var errEnough = errors.New("the loop has ended")

// Events yields a run's events from the first, as they are recorded, and ends
// with the seal. It misses none, however late it is called. An error is the last
// thing that it yields.
func (c *Client) Events(ctx context.Context, run string) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		r, err := c.connect(ctx)
		if err == nil {
			err = runs.Follow(ctx, r.Reader(), wire.Position{Run: run}, func(e record.Record) error {
				if !yield(Event(wire.EventOf(e)), nil) {
					return errEnough
				}
				return nil
			})
		}
		if err != nil && !errors.Is(err, errEnough) {
			yield(Event{}, err)
		}
	}
}

// Export returns a run's capsule, masked, for attest.Open or the verify command.
// It needs the workers' ledger and an attestor key.
func (c *Client) Export(ctx context.Context, run string) (*attest.Capsule, error) {
	_, l, err := c.ledger(ctx)
	if err != nil {
		return nil, err
	}
	capsule, err := l.Export(ctx, run, false)
	if err == nil {
		err = capsule.Load()
	}
	if err != nil {
		return nil, err
	}
	return capsule, nil
}
