package mask

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

// minNoLog is the shortest noLog value that is searched for, in bytes. A shorter
// one, such as 1 or "yes", turns up by chance, and hiding it would give it away.
const minNoLog = 6

// noLogValues is what a Boundary knows of the run's noLog values.
type noLogValues struct {
	listed bool            // the ledger's NOLOG values have been queued
	queue  []string        // containers to index before the next search
	done   map[string]bool // values already indexed
	leaves index           // real strings and numbers, which become HIDDEN
	parts  index           // secrets and personal data among them, which keep their kinds
}

// learnNoLog brings the indexes up to date.
func (b *Boundary) learnNoLog(ctx context.Context) error {
	n := &b.noLog
	if b.config.NoLog && !n.listed {
		items, err := b.vault.List(ctx, placeholder.NoLog)
		if err != nil {
			return err
		}
		for _, item := range items {
			n.queue = append(n.queue, item.Name)
		}
		n.listed = true
	}
	n.queue = slices.DeleteFunc(n.queue, func(name string) bool { return n.done[name] })
	if len(n.queue) == 0 {
		return nil
	}
	items, err := b.reach(ctx, n.queue, Worker.opens)
	if err != nil {
		return err
	}
	if n.done == nil {
		n.done = map[string]bool{}
	}
	for _, name := range slices.Sorted(maps.Keys(items)) {
		switch item := items[name]; {
		case n.done[name]:
		case isContainer(item.Kind):
			if err := n.addLeaves(item.Value, items); err != nil {
				return err
			}
		case isFile(item):
			if err := n.addFile(item, items); err != nil {
				return err
			}
		case !placeholder.Reserved(item.Kind):
			n.parts.addItem(item)
		}
		n.done[name] = true
	}
	n.queue = nil
	return nil
}

// fieldName matches a key that names a field, as other data's keys may, and is not data itself.
var fieldName = regexp.MustCompile(`^[A-Za-z_-]+\d?$`)

// addLeaves indexes the real text of each string, number and telling key in a masked value.
func (n *noLogValues) addLeaves(masked json.RawMessage, items map[string]Item) (errs error) {
	scalars(string(masked), func(key string) bool { return key != linkKey && !fieldName.MatchString(key) }, func(text string) {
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
