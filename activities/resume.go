package activities

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.temporal.io/sdk/activity"

	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/ledger"
)

// resume hands a run to the execution that continues it. Anyone can start a workflow
// with state of their own, so the state must be what the chain's last record commits
// to, and Temporal must name the run's owner as the execution before.
func (c *chain) resume(ctx context.Context, in wire.Resuming) (wire.Resumed, error) {
	execution := activity.GetInfo(ctx).WorkflowExecution
	forged := fmt.Errorf("%w: its state does not come from the run's last handover", wire.ErrForeign)
	if in.From == "" || in.Head.Next < 1 {
		return wire.Resumed{}, forged
	}
	if _, err := c.Store.Run(ctx, execution.ID); errors.Is(err, ledger.ErrNotFound) {
		return wire.Resumed{}, errWrongLedger
	}
	entries, err := c.Store.Entries(ctx, execution.ID, ledger.EntryFilter{From: in.Head.Next - 1, Limit: 2})
	if err != nil {
		return wire.Resumed{}, err
	}
	var handover record.Handover
	if len(entries) != 1 || record.Kind(entries[0].Record.Kind) != record.KindHandover || entries[0].Record.Hash() != in.Head.Hash ||
		json.Unmarshal([]byte(entries[0].Content.Data), &handover) != nil || handover.State != in.State {
		return wire.Resumed{}, forged
	}
	err = c.Store.Handover(ctx, execution.ID, wire.Owner(c.Namespace, in.From), wire.Owner(c.Namespace, execution.RunID))
	return wire.Resumed{Execution: execution.RunID, Notify: c.NotifyURL != ""}, err
}

// park stores a state that is too large to hand on.
func (c *chain) park(ctx context.Context, state []byte) (wire.Parked, error) {
	parked := wire.Parked{Digest: wire.Digest(state)}
	r, err := c.runs.own(ctx)
	for part := range slices.Chunk(state, wire.PartSize) {
		if err == nil {
			err = r.vault.PutNote(ctx, parked.Note(parked.Parts), part)
		}
		parked.Parts++
	}
	return parked, err
}

// unpark reads one part of it.
func (c *chain) unpark(ctx context.Context, note string) ([]byte, error) {
	r, err := c.runs.own(ctx)
	if err != nil {
		return nil, err
	}
	parts, err := r.vault.Notes(ctx, note)
	// Anyone who can write to Temporal could ask for this activity, so it reads nothing else.
	if err == nil && (len(parts) != 1 || !strings.HasPrefix(note, "state/")) {
		return nil, errors.New("the ledger lacks a part of the run's state")
	}
	return slices.Concat(parts...), err
}
