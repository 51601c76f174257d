package mask

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

// Kept lists what a destination was not given, by comparing a masked value with what left. A kind
// stands for all of its placeholders there, so the list is short however many there are.
func (b *Boundary) Kept(ctx context.Context, masked, sent json.RawMessage) ([]string, error) {
	if !placeholder.In(sent) {
		return nil, nil
	}
	items, err := b.reach(ctx, placeholder.All(string(masked)), Worker.opens)
	stayed, opened, kept := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, name := range placeholder.All(string(sent)) {
		stayed[name] = true
	}
	// What is inside a container that stayed shut was neither sent nor named.
	outer, _ := b.reach(ctx, placeholder.All(string(masked)), func(item Item) bool { return !stayed[item.Name] }) // read above
	for name, item := range outer {
		opened[item.Kind] = opened[item.Kind] || !stayed[name]
	}
	for name, item := range items {
		if stayed[name] && opened[item.Kind] {
			kept[name] = true
		} else if stayed[name] {
			kept[item.Kind] = true
		}
	}
	return slices.Sorted(maps.Keys(kept)), err
}

// OutBut is Out for display. It leaves masked the placeholders that shut names, wherever they are.
func (b *Boundary) OutBut(ctx context.Context, masked json.RawMessage, to Destination, shut func(name string) bool) (json.RawMessage, error) {
	o, err := b.opener(ctx, string(masked), to)
	if err != nil {
		return nil, err
	}
	o.opens = func(item Item) bool { return to.opens(item) && !shut(item.Name) }
	if masked, err = canonical(masked); err != nil {
		return nil, err
	}
	return o.value(nil, string(masked))
}
