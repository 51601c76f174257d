package mask

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

// A write to a channel that is held by reference stores only what it adds, as a link: a container that holds
//
//	{"[EXTENDS_00000000]": [PLACEHOLDER, ADDED]}
//
// It stands for that placeholder's array with ADDED's elements after it, or its object with ADDED's
// members set. No other value has that key, since outside text of a placeholder's shape is masked.
const (
	linkKey    = "[EXTENDS_00000000]"
	linkPrefix = `{"` + linkKey + `":["`
)

type link struct{ to, added string }

// linkOf returns nil for an item that is no link.
func linkOf(item Item) *link {
	if !isContainer(item.Kind) || !bytes.HasPrefix(item.Value, []byte(linkPrefix)) {
		return nil
	}
	to, added, _ := strings.Cut(string(item.Value[len(linkPrefix):len(item.Value)-len("]}")]), `",`)
	if added == "" || added[0] != '[' && added[0] != '{' {
		return nil
	}
	return &link{to, added}
}

// Extend returns a placeholder of this kind for a value with a masked array appended, or a masked object merged in.
// It reads nothing. The value must be a LARGE placeholder, or one of the same kind.
func (b *Boundary) Extend(ctx context.Context, kind, value string, added json.RawMessage) (json.RawMessage, error) {
	return b.Wrap(ctx, kind, slices.Concat([]byte(linkPrefix+value+`",`), added, []byte("]}")))
}

// Outworn reports whether merging into a value should store it afresh. A link keeps what it replaces, which
// must be no secret or reference, since those would still count, nor most of the value.
func (b *Boundary) Outworn(ctx context.Context, value string, added json.RawMessage) (bool, error) {
	r := b.Reader()
	defer r.Close()
	t, err := r.stored(ctx, value)
	if err != nil {
		return false, err
	}
	var replaced []string
	for key := range jsonv.Parts(string(added)) {
		if old := t.members[key]; old != nil {
			replaced = append(replaced, placeholder.All(old.masked)...)
		}
	}
	items, err := b.get(ctx, replaced)
	for _, item := range items {
		if item.Secret || isContainer(item.Kind) || isFile(item) {
			return true, nil
		}
	}
	return t.dead > t.size/2, err
}

// Shape returns an empty array or object for a placeholder that Extend made, and nil for any other value.
func (b *Boundary) Shape(ctx context.Context, masked json.RawMessage) (json.RawMessage, error) {
	name, ok := container(string(masked))
	if !ok {
		return nil, nil
	}
	items, err := b.get(ctx, []string{name})
	if l := linkOf(items[name]); l != nil {
		return json.RawMessage(l.brackets()), nil
	}
	return nil, err
}

func (l link) brackets() string { return l.added[:1] + l.added[len(l.added)-1:] }

// join returns the masked value that a link stands for.
func (b *Boundary) join(ctx context.Context, last Item) (json.RawMessage, error) {
	chain := map[string]Item{}
	for item := last; ; {
		chain[item.Name] = item
		l := linkOf(item)
		if l == nil {
			break
		}
		items, err := b.get(ctx, []string{l.to})
		if item = items[l.to]; err != nil {
			return nil, err
		}
	}
	return (&opener{items: chain, opens: Worker.opens}).open(nil, last.Name, true)
}
