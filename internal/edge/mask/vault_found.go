package mask

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/ledger"
)

// A run keeps a log of the sensitive values that have been found in it, so that a worker
// can learn of the new ones without reading the whole vault. Each entry is a list of
// names, stored as the note found/N. A number that is taken tells a writer to try the next.

func foundName(n int) string { return "found/" + strconv.Itoa(n) }

// Announce adds a name that was put to the log, with the next Flush.
func (v *Vault) Announce(name string) { v.announced = append(v.announced, name) }

// write stores values, and with them the names that were announced.
func (v *Vault) write(ctx context.Context, values []ledger.Value) (taken []string, err error) {
	if len(v.announced) == 0 {
		return v.store.PutValues(ctx, v.run, values)
	}
	plain := jsonv.Encode(slices.Compact(slices.Sorted(slices.Values(v.announced))))
	for ; ; values = nil {
		name := foundName(v.logged)
		refused, err := v.store.PutValues(ctx, v.run, append(values, v.note(name, plain)))
		if err != nil {
			return nil, err
		}
		v.logged++
		again := slices.Contains(refused, name)
		if taken = append(taken, slices.DeleteFunc(refused, func(s string) bool { return s == name })...); !again {
			v.announced = nil
			return taken, nil
		}
	}
}

// Found returns the items in the log from an entry on, in its order, and the number of the entry after the last.
func (v *Vault) Found(ctx context.Context, from int) (items []Item, next int, err error) {
	var names []string
	for batch, full := 2, true; full; batch = min(4*batch, 512) {
		asked := make([]string, batch)
		for i := range asked {
			asked[i] = foundName(from + i)
		}
		entries, err := v.Notes(ctx, asked...)
		if err != nil {
			return nil, 0, err
		}
		for _, e := range entries {
			var listed []string
			if err := json.Unmarshal(e, &listed); err != nil {
				return nil, 0, fmt.Errorf("run %q: cannot read its log of values: %w", v.run, err)
			}
			names = append(names, listed...)
		}
		from, full = from+len(entries), len(entries) == batch
	}
	v.logged = max(v.logged, from)
	byName, err := v.Get(ctx, names...)
	for _, name := range names {
		if item, ok := byName[name]; ok {
			items = append(items, item)
		}
	}
	return items, from, err
}
