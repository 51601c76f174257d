package mask

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// Opening returns the content whose digest the seal holds for an item.
// Each item has its own salt, so disclosing one says nothing about another.
func (v *Vault) Opening(item Item) attest.Content {
	return attest.Content{Salt: v.salts.sum(item.Name, nil), Data: string(item.Value)}
}

// Commit makes a seal that commits to every value. Those that travelled by
// reference are part of what the run did, so capsules must carry them.
func (v *Vault) Commit(ctx context.Context, status record.Status, why string) (attest.Seal, error) {
	seal := attest.Seal{Status: string(status), Error: why, Values: map[string]string{}}
	err := v.Each(ctx, "", func(item Item) error {
		seal.Values[item.Name] = v.Opening(item).Digest()
		if item.Kind == placeholder.Large {
			seal.Attached = append(seal.Attached, item.Name)
		}
		return nil
	})
	return seal, err
}

// Disclose gives the values that a capsule carries: the large ones, or with reveal all but secrets.
func (v *Vault) Disclose(ctx context.Context, seal attest.Seal, reveal bool) attest.Stream {
	kind := placeholder.Large
	if reveal {
		kind = ""
	}
	return func(write func(string, attest.Content) error) error {
		large := 0
		err := v.Each(ctx, kind, func(item Item) error {
			if _, sealed := seal.Values[item.Name]; !sealed || item.Secret || item.Kind == placeholder.Provider {
				return nil
			}
			if item.Kind == placeholder.Large {
				large++
			}
			return write(item.Name, v.Opening(item))
		})
		if err == nil && large < len(seal.Attached) {
			err = ErrLost
		}
		return err
	}
}

// ErrLost means that a vault lacks a value that its run's capsule must carry.
var ErrLost = errors.New("a large value that it commits to is missing from the vault")

// Disclosed are the values that a capsule discloses, by placeholder.
type Disclosed map[string]attest.Content

// maxShown is the most bytes that repeats may add to a value that is restored for display.
const maxShown = 2 << 20

// Added is Value for one of the values, but of an addition to a channel it gives only what was added.
func (d Disclosed) Added(name string) json.RawMessage {
	data := json.RawMessage(d[name].Data)
	if l := linkOf(Item{Kind: placeholder.Kind(name), Value: data}); l != nil {
		data = json.RawMessage(l.added)
	}
	return d.Value(data)
}

// Value puts them back into a masked value, for display. A file's bytes are not
// for reading on a page, so it stays shut, as does whatever cannot be restored.
func (d Disclosed) Value(masked json.RawMessage) json.RawMessage { return d.Show(masked, nil) }

// Show is Value, and leaves masked the placeholders that shut names, if that is set.
func (d Disclosed) Show(masked json.RawMessage, shut func(name string) bool) json.RawMessage {
	if len(d) == 0 || !placeholder.In(masked) || !json.Valid(masked) {
		return masked
	}
	o := opener{items: map[string]Item{}, opens: Revealing.opens, spent: MaxRestored - maxShown}
	for names := placeholder.All(string(masked)); len(names) > 0; names = names[1:] {
		if value, ok := d[names[0]]; ok && o.items[names[0]].Name == "" && (shut == nil || !shut(names[0])) {
			o.spent -= len(value.Data) // what counts against the limit is only what is repeated
			if stored, err := canonical([]byte(value.Data)); err == nil {
				o.items[names[0]] = Item{Name: names[0], Kind: placeholder.Kind(names[0]), Value: stored}
				names = append(names, placeholder.All(value.Data)...)
			}
		}
	}
	restored, err := o.value(nil, string(masked))
	if err != nil {
		return masked
	}
	return restored
}

// Text is Value for text.
func (d Disclosed) Text(masked string) string { return jsonv.Text(d.Value(jsonv.Encode(masked))) }
