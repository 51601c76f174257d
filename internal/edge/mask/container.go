package mask

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

func isContainer(kind string) bool {
	return kind == placeholder.NoLog || kind == placeholder.Hidden || kind == placeholder.Large
}

// Wrap stores an already masked value and returns the one NOLOG, HIDDEN, LARGE or
// PROVIDER placeholder that stands for it. A PROVIDER value keeps its bytes, and
// only Unwrap opens it.
func (b *Boundary) Wrap(ctx context.Context, kind string, masked json.RawMessage) (json.RawMessage, error) {
	if !isContainer(kind) && kind != placeholder.Provider {
		return nil, fmt.Errorf("cannot wrap a value as %q: use NOLOG, HIDDEN, LARGE or PROVIDER", kind)
	}
	if len(masked) == 0 {
		masked = json.RawMessage("null")
	}
	stored, err := canonical(masked)
	if err != nil {
		return nil, err
	}
	if kind != placeholder.Provider {
		masked = stored
	}
	name, err := b.store(ctx, kind, masked)
	if err != nil {
		return nil, err
	}
	if kind == placeholder.NoLog {
		b.noLog.queue = append(b.noLog.queue, name)
	}
	return jsonv.Encode(name), nil
}

// Spill wraps masked as LARGE if it is longer than placeholder.Inline.
func (b *Boundary) Spill(ctx context.Context, masked json.RawMessage) (json.RawMessage, error) {
	if len(masked) <= placeholder.Inline {
		return masked, nil
	}
	return b.Wrap(ctx, placeholder.Large, masked)
}

func (b *Boundary) store(ctx context.Context, kind string, value json.RawMessage) (name string, err error) {
	logged := kind == placeholder.NoLog && b.config.Memory != nil
	if logged {
		if _, err := b.config.Memory.recall(ctx, b); err != nil { // to find the end of the log
			return "", err
		}
	}
	err = b.commit(ctx, func() error {
		// Nobody can vouch for what a provider's state holds.
		if name = b.vault.Put(kind, kind == placeholder.Provider, value); logged {
			b.vault.Announce(name)
		}
		return nil
	})
	return name, err
}

// Unwrap undoes Wrap, through any LARGE layers, and leaves the placeholders inside.
// kind is NoLog or Hidden if the value was such. Any other value comes back as it is.
func (b *Boundary) Unwrap(ctx context.Context, masked json.RawMessage) (inner json.RawMessage, kind string, err error) {
	for {
		name, ok := placeholder.Whole(masked)
		if !ok {
			return masked, kind, nil
		}
		// One of NOLOG and HIDDEN stays shut inside the other: kind can report only one.
		next := placeholder.Kind(name)
		wrapper := isContainer(next) || next == placeholder.Provider
		if !wrapper || kind != "" && next != kind && next != placeholder.Large {
			return masked, kind, nil
		}
		items, err := b.get(ctx, []string{name})
		if err != nil {
			return nil, "", err
		}
		item, ok := items[name]
		switch {
		case !ok:
			return masked, kind, nil
		case next == placeholder.Provider:
			return item.Value, "", nil
		case next != placeholder.Large:
			kind = next
		}
		if masked = item.Value; linkOf(item) != nil {
			masked, err = b.join(ctx, item)
			return masked, kind, err
		}
	}
}

// get reads the named values, and touches the ledger only if there are any.
func (b *Boundary) get(ctx context.Context, names []string) (map[string]Item, error) {
	if len(names) == 0 {
		return nil, nil
	}
	return b.vault.Get(ctx, names...)
}

// reach reads the named values and those inside each container that opens
// accepts, with one query for each level.
func (b *Boundary) reach(ctx context.Context, names []string, opens func(Item) bool) (map[string]Item, error) {
	all, asked := map[string]Item{}, map[string]bool{}
	for len(names) > 0 {
		var fresh []string
		for _, name := range names {
			if !asked[name] {
				asked[name] = true
				fresh = append(fresh, name)
			}
		}
		items, err := b.get(ctx, fresh)
		if err != nil {
			return nil, err
		}
		names = nil
		for name, item := range items {
			all[name] = item
			if (isContainer(item.Kind) || isFile(item)) && opens(item) {
				names = append(names, placeholder.All(string(item.Value))...)
			}
		}
	}
	return all, nil
}
