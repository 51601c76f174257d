package mask

import (
	"context"
	"encoding/json"

	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

// cite marks the secrets in a masked value. A container that holds one is copied.
func (b *Boundary) cite(ctx context.Context, masked json.RawMessage) (cited json.RawMessage, err error) {
	items, err := b.reach(ctx, placeholder.All(string(masked)), Worker.opens)
	if err != nil || len(holds(items).Secrets) == 0 {
		return masked, err
	}
	err = b.commit(ctx, func() error {
		twins := map[string]string{}
		var cite func(json.RawMessage) json.RawMessage
		cite = func(value json.RawMessage) json.RawMessage {
			return json.RawMessage(rename(string(value), func(name string) string {
				item, ok := items[name]
				switch {
				case twins[name] != "":
				case ok && (isContainer(item.Kind) || isFile(item)):
					twins[name] = b.vault.Put(item.Kind, false, cite(item.Value))
				case ok && item.Secret && !placeholder.Reserved(item.Kind):
					twins[name] = b.vault.PutCited(item.Kind, item.Value)
				default:
					return name
				}
				return twins[name]
			}))
		}
		cited = cite(masked)
		return nil
	})
	return cited, err
}

// uncite gives cited secrets the placeholders by which a model knows them.
func (b *Boundary) uncite(text string, items map[string]Item) string {
	return rename(text, func(name string) string {
		if item := items[name]; item.Cited {
			return b.vault.Put(item.Kind, true, item.Value)
		}
		return name
	})
}

// rename replaces each placeholder in text.
func rename(text string, to func(name string) string) string {
	return splice(text, shapes(text), func(s span) string { return to(text[s.start:s.end]) })
}
