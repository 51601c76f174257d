package mask

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/ledger"
)

// A name shows this much of its value's digest, and a step more for each shorter name that another value holds.
const (
	firstDigits = 8
	moreDigits  = 4
)

// An Item is a value with its placeholder. Value is shared with the vault: do not change it.
type Item struct {
	Name, Kind string
	// Cited is set on a secret that a model named.
	Secret, Cited bool
	Value         json.RawMessage
}

// The classes of value, as the first byte of what is stored.
const (
	plainClass byte = iota
	secretClass
	citedClass
)

// held is a value in memory.
type held struct {
	kind, digest string
	plain        []byte // the class, then the JSON
}

func (h held) item(name string) Item {
	return Item{Name: name, Kind: h.kind, Secret: h.plain[0] != plainClass, Cited: h.plain[0] == citedClass, Value: slices.Clip(h.plain[1:])}
}

// Put returns the placeholder for a value, which stays in memory until Flush. Within a run, equal arguments give equal names.
func (v *Vault) Put(kind string, secret bool, value json.RawMessage) (name string) {
	if secret {
		return v.put(kind, secretClass, value)
	}
	return v.put(kind, plainClass, value)
}

// PutCited is Put for a secret that a model named, which has a placeholder of its own.
func (v *Vault) PutCited(kind string, value json.RawMessage) (name string) {
	return v.put(kind, citedClass, value)
}

func (v *Vault) put(kind string, class byte, value json.RawMessage) (name string) {
	plain := append(append(make([]byte, 0, 1+len(value)), class), value...)
	digest := v.names.sum(kind, plain)
	// The longest name is the whole digest, which no other value has, so the search ends.
	for digits := firstDigits; ; digits += moreDigits {
		name = placeholder.Name(kind, digest[:digits])
		h, ok := v.known[name]
		if !ok {
			v.known[name] = held{kind, digest, plain}
			v.pending = append(v.pending, name)
		}
		if !ok || h.digest == digest {
			return name
		}
	}
}

// Flush stores what was put, and writes nothing if that is nothing. If again is true, a name that Put
// gave belongs to another value: discard the names given since the last Flush, and put the values again.
func (v *Vault) Flush(ctx context.Context) (again bool, err error) {
	if len(v.pending)+len(v.announced) == 0 {
		return false, nil
	}
	values := make([]ledger.Value, len(v.pending))
	for i, name := range v.pending {
		h := v.known[name]
		values[i] = ledger.Value{Name: name, Kind: h.kind, Digest: h.digest, Box: v.values.lock(name, h.plain)}
	}
	taken, err := v.write(ctx, values)
	if err != nil {
		return false, err
	}
	// Knowing the holders lets Put pass over their names, and still give each holder its own.
	if len(taken) > 0 {
		holders, err := v.read(ctx, taken...)
		if err != nil {
			return false, err
		}
		maps.Copy(v.known, holders)
	}
	v.pending = nil
	return len(taken) > 0, nil
}

// Get returns the items with those names, flushed or not. Unknown names are left out.
func (v *Vault) Get(ctx context.Context, names ...string) (map[string]Item, error) {
	var missing []string
	for _, name := range names {
		if _, ok := v.known[name]; !ok {
			missing = append(missing, name)
		}
	}
	if len(missing) > 0 {
		stored, err := v.read(ctx, missing...)
		if err != nil {
			return nil, err
		}
		maps.Copy(v.known, stored)
	}
	items := make(map[string]Item, len(names))
	for _, name := range names {
		if h, ok := v.known[name]; ok {
			items[name] = h.item(name)
		}
	}
	return items, nil
}

// peek is Get for one item, which the vault does not keep. An unknown name gives the zero Item.
func (v *Vault) peek(ctx context.Context, name string) (_ Item, err error) {
	from := v.known
	if _, ok := from[name]; !ok {
		from, err = v.read(ctx, name)
	}
	if h, ok := from[name]; ok {
		return h.item(name), nil
	}
	return Item{}, err
}

// listedBox is the longest box that Each reads along with others.
const listedBox = 1 << 10

// Each visits the stored items of one kind, or of all kinds for "", in the order of their names. It holds one large item at a time.
func (v *Vault) Each(ctx context.Context, kind string, visit func(Item) error) error {
	values, err := v.store.Values(ctx, v.run, ledger.ValueFilter{Kind: kind, MaxBox: listedBox})
	for _, value := range values {
		var item Item
		switch {
		case value.Box == nil && !isNote(value.Name):
			item, err = v.peek(ctx, value.Name)
		case value.Box != nil:
			var h held
			if h, err = v.open(value); h.plain != nil {
				item = h.item(value.Name)
			}
		}
		if err == nil && item.Name != "" {
			err = visit(item)
		}
		if err != nil {
			break
		}
	}
	return err
}

func (v *Vault) read(ctx context.Context, names ...string) (map[string]held, error) {
	values, err := v.store.Values(ctx, v.run, ledger.ValueFilter{Names: names})
	if err != nil {
		return nil, err
	}
	stored := make(map[string]held, len(values))
	for _, value := range values {
		if h, err := v.open(value); err != nil {
			return nil, err
		} else if h.plain != nil {
			stored[value.Name] = h
		}
	}
	return stored, nil
}

// open returns the zero held for a note.
func (v *Vault) open(value ledger.Value) (held, error) {
	plain, err := v.values.open(value.Name, value.Box)
	if err == nil && isNote(value.Name) {
		return held{}, nil
	}
	// The box vouches for the name, and the name for the kind, which decides who may see the value.
	if err == nil && placeholder.Kind(value.Name) != value.Kind {
		err = errOpen
	}
	if err != nil {
		return held{}, fmt.Errorf("run %q: cannot decrypt %s: %w", v.run, value.Name, err)
	}
	return held{value.Kind, value.Digest, plain}, nil
}
