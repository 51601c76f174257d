package runs

import (
	"cmp"
	"context"
	"fmt"

	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// Retry starts a run that goes on from a failed one. Of s, it reads neither Graph nor Input.
// A used ID joins its run if that goes on from the same one.
func (c *Client) Retry(ctx context.Context, failed string, s Start) (run string, joined bool, err error) {
	summary, err := c.Reader().Run(ctx, failed)
	if err == nil && !summary.Sealed && c.ended(ctx, failed) { // it was terminated, and no worker has noticed
		c.reconcile(ctx, failed)
		summary, err = c.Reader().Run(ctx, failed)
	}
	if err != nil {
		return "", false, err
	}
	if why := runstate.Retriable(summary.Status, summary.Erased || summary.Forgotten, summary.Records); why != nil {
		return "", false, fmt.Errorf("%w: run %s cannot be retried: %w", wire.ErrBadStart, failed, why)
	}
	first, err := Read(ctx, c.Reader(), failed, 1, nil)
	if err != nil {
		return "", false, err
	}
	s.Graph, s.Input, s.retries = first.Started.Source, nil, failed
	if run, joined, err = c.Start(ctx, s); err != nil || s.ID == "" {
		return run, joined, err
	}
	if _, err = c.begun(ctx, run); err == nil {
		first, err = Read(ctx, c.Reader(), run, 1, nil)
	}
	// A run of ours that was sealed before it began has no first record to say so.
	if from := cmp.Or(first.Started.Retries, new(record.Parent)); err == nil && from.Run != failed && (joined || first.Seal == nil) {
		err = fmt.Errorf("%w: %s does not go on from %s; choose another ID", wire.ErrRunExists, run, failed)
	}
	return run, joined, err
}

// RetriedBy returns the run that has gone on from a failed one, or "".
func (l Ledger) RetriedBy(ctx context.Context, s runstate.Summary) (string, error) {
	if runstate.Retriable(s.Status, false, s.Records) != nil {
		return "", nil
	}
	return l.Home.Store.Setting(ctx, wire.RetrySetting(s.ID))
}
