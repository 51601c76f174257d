package paraph

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/ledger"
)

// Result is how a run ended. It holds real values, secrets included, so keep it out of logs.
type Result struct {
	Run string
	// Status is completed, rejected, expired, failed or cancelled.
	Status   string
	Channels map[string]json.RawMessage
	// Decisions lists those that were taken, in order.
	Decisions []approval.Vote
	// Masked is set if placeholders remain in Channels, because the client lacks
	// the ledger or the data key, because a channel holds over 256 MiB, or because its personal data was erased.
	Masked bool
}

// Decode fills a struct or map from the channels, keeping numbers exact.
func (r *Result) Decode(into any) error {
	raw, err := json.Marshal(r.Channels)
	if err != nil {
		return err
	}
	return decode(raw, into)
}

// Wait waits for a run's end, through restarts of its workers. A run that did
// not complete gives its Result and a *[RunError]. An erased one gives ledger.ErrErased.
func (c *Client) Wait(ctx context.Context, run string) (*Result, error) {
	r, err := c.connect(ctx)
	if err != nil {
		return nil, err
	}
	masked, err := r.Wait(ctx, run)
	if err != nil {
		return nil, err
	}
	if masked.Erased {
		return nil, fmt.Errorf("run %s was %s, and has no result any more: %w", run, masked.Status, ledger.ErrErased)
	}
	restorer := r.Ledger().Restorer(ctx, run, mask.Program)
	view := restorer.View(masked)
	if err := restorer.Err(); err != nil {
		return nil, fmt.Errorf("the result of run %s: %w", run, err)
	}
	result := &Result{Run: run, Status: string(view.Status), Channels: view.Channels, Decisions: view.Decisions, Masked: len(restorer.Shut) > 0}
	if !r.Ledger().CanRestore() || masked.Forgotten {
		for _, value := range view.Channels {
			result.Masked = result.Masked || placeholder.In(value)
		}
	}
	if view.Status != record.Completed {
		// Errors get logged, so this one stays masked.
		return result, &RunError{Run: run, Status: string(view.Status), Code: view.Code, Message: masked.Error, retriable: view.Retriable()}
	}
	return result, nil
}
