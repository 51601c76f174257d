package simulate

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/edge/witness"
	"github.com/paraph-go/paraph/ledger"
)

// store keeps a run's values in memory.
type store map[string]ledger.Value

func (s store) PutValues(_ context.Context, _ string, values []ledger.Value) (taken []string, _ error) {
	for _, v := range values {
		if held, ok := s[v.Name]; !ok {
			s[v.Name] = v
		} else if held.Digest != v.Digest {
			taken = append(taken, v.Name)
		}
	}
	return taken, nil
}

func (s store) Values(_ context.Context, _ string, f ledger.ValueFilter) (values []ledger.Value, _ error) {
	names := f.Names
	if len(names) == 0 {
		names = slices.Collect(maps.Keys(s))
	}
	for _, name := range names {
		if v, ok := s[name]; ok && (f.Kind == "" || f.Kind == v.Kind) {
			values = append(values, v)
		}
	}
	return values, nil
}

var ctx = context.Background()

// witness returns one for a new activity, as a worker would make it.
func (r *Run) witness() witness.Witness {
	return witness.Witness{Boundary: mask.New(r.vault, r.masking)}
}

// Real restores a value whole.
func (r *Run) Real(masked json.RawMessage) json.RawMessage {
	return must(mask.Out(ctx, r.witness().Boundary, masked, mask.Worker))
}

// must is for masking a script's values. One that cannot be masked is a bug in its test.
func must[T any](v T, err error) T {
	if err != nil {
		panic(fmt.Sprintf("simulate: %v", err))
	}
	return v
}
