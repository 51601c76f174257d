package mask

import (
	"context"
	"encoding/base64"
	"encoding/json"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

// A Trace looks for someone in one run.
type Trace struct {
	// Held is set once the run is known to hold the value. Unmasked is set if its evidence does, where masking missed it.
	Held, Unmasked bool

	sought *Sought
	// leaves holds the text of each value that holds no others.
	leaves map[string]string
}

// Trace searches all of a vault, files too. Give the Trace the run's records next.
func (v *Vault) Trace(ctx context.Context, s *Sought) (*Trace, error) {
	t, names, more := &Trace{sought: s, leaves: map[string]string{}}, []string{}, false
	holder := func(item Item) bool {
		return isContainer(item.Kind) || isFile(item) || item.Kind == placeholder.Provider
	}
	err := v.Each(ctx, "", func(item Item) error {
		if holder(item) {
			more = true
			return nil
		}
		text := jsonv.Text(item.Value)
		if t.leaves[item.Name] = text; item.Kind == "PERSON" {
			names = append(names, text)
		}
		t.Held = t.Held || s.In(text) || item.Kind == "PHONE" && s.dials(text)
		return nil
	})
	if t.Held = t.Held || s.spelt(names); err != nil || !more {
		return t, err
	}
	return t, v.Each(ctx, "", func(item Item) error {
		if f, err := readFile(item); isFile(item) && err == nil && f.Base64 != "" {
			data, _ := base64.StdEncoding.DecodeString(f.Base64) // we encoded it
			t.Held = t.Held || s.In(validText(string(data)))
			item.Value = jsonv.Encode(f.texts())
		}
		if holder(item) || item.Kind == placeholder.File {
			t.search(item.Value, item.Kind == placeholder.Large)
		}
		return nil
	})
}

// Record searches the contents of a record.
func (t *Trace) Record(data json.RawMessage) { t.search(data, true) }

func (t *Trace) search(masked json.RawMessage, evidence bool) {
	masked, err := canonical(masked)
	if err != nil {
		return // it is no JSON, so nothing was masked in it or read from it
	}
	scalars(string(masked), func(string) bool { return true }, func(text string) {
		if t.sought.In(rename(text, func(string) string { return " masked " })) {
			t.Held, t.Unmasked = true, t.Unmasked || evidence
		} else if !t.Held && placeholder.In(text) {
			// A value may lie across placeholders, as a street and a town do.
			t.Held = t.sought.In(rename(text, func(name string) string { return t.leaves[name] }))
		}
	})
}
