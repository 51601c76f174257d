package mask

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/ledger"
	"github.com/paraph-go/paraph/redact"
)

// Preview masks text as a run would, under a throwaway key, and stores nothing.
// spans holds one byte range of text for each placeholder in masked, in order.
// A nil scanner means the default detectors, and analyzer may be nil.
func Preview(ctx context.Context, scanner *redact.Scanner, analyzer redact.Analyzer, text string) (masked string, spans []redact.Span, err error) {
	if !utf8.ValidString(text) {
		return "", nil, fmt.Errorf("%w: it is not UTF-8 text; convert it first", ErrValue)
	}
	b := New(NewVault(Scratch{}, "preview", randomKey()), Config{Scanner: scanner, Analyzer: analyzer, Memory: new(Memory)})
	if masked, err = In(ctx, b, text, Source{Whole: true}); err != nil {
		return "", nil, err
	}
	items, err := b.get(ctx, placeholder.All(masked))
	shift := 0 // from an offset in the masked text to one in the input
	for _, s := range shapes(masked) {
		item := items[masked[s.start:s.end]]
		start, size := s.start+shift, len(jsonv.Text(item.Value))
		spans = append(spans, redact.Span{Start: start, End: start + size, Kind: item.Kind})
		shift += size - len(item.Name)
	}
	if err == nil {
		masked, err = b.unify(ctx, masked)
	}
	return masked, spans, err
}

// Scratch is a Store in memory, for one run.
type Scratch map[string]ledger.Value

// PutValues implements Store.
func (s Scratch) PutValues(_ context.Context, _ string, values []ledger.Value) (taken []string, _ error) {
	for _, v := range values {
		if held, ok := s[v.Name]; !ok {
			s[v.Name] = v
		} else if held.Digest != v.Digest {
			taken = append(taken, v.Name)
		}
	}
	return taken, nil
}

// Values implements Store.
func (s Scratch) Values(_ context.Context, _ string, f ledger.ValueFilter) (values []ledger.Value, _ error) {
	names := f.Names
	if len(names) == 0 {
		names = slices.Collect(maps.Keys(s))
	}
	for _, name := range slices.Sorted(slices.Values(names)) {
		if v, ok := s[name]; ok && (f.Kind == "" || f.Kind == v.Kind) {
			values = append(values, v)
		}
	}
	return values, nil
}
