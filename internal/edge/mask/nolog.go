package mask

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

// minNoLog is the shortest noLog value that is searched for, in bytes. A shorter
// one, such as 1 or "yes", turns up by chance, and hiding it would give it away.
const minNoLog = 6

// noLogValues indexes some of a run's noLog values.
type noLogValues struct {
	queue  []string        // containers to index before the next search
	done   map[string]bool // values already indexed
	leaves index           // real strings and numbers, which become HIDDEN
	parts  index           // secrets and personal data among them, which keep their kinds
}

// learn indexes what is queued, and all that it holds, but for the values that known reports.
func (n *noLogValues) learn(ctx context.Context, b *Boundary, known func(string) bool) error {
	if n.done == nil && len(n.queue) > 0 {
		n.done = map[string]bool{}
	}
	for len(n.queue) > 0 {
		items, err := b.get(ctx, slices.DeleteFunc(n.queue, func(name string) bool { return n.done[name] || known(name) }))
		if err != nil {
			return err
		}
		n.queue = nil
		for name, item := range items {
			if isContainer(item.Kind) || isFile(item) {
				n.queue, err = append(n.queue, placeholder.All(string(item.Value))...), n.addInside(ctx, b, item)
			} else if !placeholder.Reserved(item.Kind) {
				n.parts.addItem(item)
			}
			if err != nil {
				return err
			}
			n.done[name] = true
		}
	}
	return nil
}

// addInside indexes a container or a file. What a link extends is indexed under its own name.
func (n *noLogValues) addInside(ctx context.Context, b *Boundary, item Item) error {
	inside := item.Value
	if l := linkOf(item); l != nil {
		inside = []byte(l.added)
	}
	items, err := b.reach(ctx, placeholder.All(string(inside)), Worker.opens)
	switch {
	case err != nil:
		return err
	case isFile(item):
		return n.addFile(item, items)
	}
	return n.addLeaves(inside, items)
}

// fieldName matches a key that names a field, as other data's keys may, and is not data itself.
var fieldName = regexp.MustCompile(`^[A-Za-z_-]+\d?$`)

// addLeaves indexes the real text of each string, number and telling key in a masked value.
func (n *noLogValues) addLeaves(masked json.RawMessage, items map[string]Item) (errs error) {
	scalars(string(masked), func(key string) bool { return !fieldName.MatchString(key) }, func(text string) {
		// Such a leaf is indexed under its own name: a container by its leaves, and a
		// secret as the kind it has everywhere else, which no person is shown.
		if isPlaceholder(text) && (isContainer(placeholder.Kind(text)) || isFile(items[text]) || items[text].Secret) {
			return
		}
		text, err := (&opener{items: items, opens: Worker.opens}).text(text)
		n.add(text)
		errs = cmp.Or(errs, err)
	})
	return errs
}

// addFile indexes a file's name, text and base64. Its type is one that any other file may have.
func (n *noLogValues) addFile(item Item, items map[string]Item) error {
	o := opener{items: items, opens: Worker.opens, left: func(base64 string, _, _ bool) { n.add(base64) }}
	if _, err := o.file(item, true); err != nil {
		return err
	}
	f, err := readFile(item)
	f.Type = nil
	for _, text := range f.texts() {
		err = errors.Join(err, n.addLeaves(jsonv.Encode(*text), items))
	}
	return err
}

func (n *noLogValues) add(text string) {
	if len(text) >= minNoLog && strings.TrimSpace(text) != "" {
		n.leaves.add(text, label{placeholder.Hidden, hidden})
	}
}

func (b *Boundary) noLogLeaves() tiers { return append(tiers{&b.noLog.leaves}, b.recalled.leaves...) }
