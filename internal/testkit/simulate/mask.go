package simulate

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/edge/witness"
)

var ctx = context.Background()

// witness returns one for a new activity, as a worker would make it.
func (r *Run) witness() witness.Witness {
	return witness.Witness{Boundary: mask.New(r.vault, r.masking)}
}

// Real restores a value whole.
func (r *Run) Real(masked json.RawMessage) json.RawMessage {
	return must(mask.Out(ctx, r.witness().Boundary, masked, mask.Worker))
}

// Prompt returns the graph's own words as a model reads them, and with result set what a call returned.
func (r *Run) Prompt(masked string, result bool) string {
	to := mask.Model | mask.NoLog
	if result {
		to = mask.Model
	}
	return must(mask.Out(ctx, r.witness().Boundary, masked, to))
}

// must is for masking a script's values. One that cannot be masked is a bug in its test.
func must[T any](v T, err error) T {
	if err != nil {
		panic(fmt.Sprintf("simulate: %v", err))
	}
	return v
}
