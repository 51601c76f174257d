package mask

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/ledger"
)

// A Trace looks for someone in one run.
type Trace struct {
	// Held is set once the run is known to hold the value. Unmasked is set if its evidence does, where masking missed it.
	Held, Unmasked bool

	sought *Sought
	vault  *Vault
	// leaves holds the text of each value that holds no others.
	leaves map[string]string
}

// Trace searches all of a vault, files too. Give the Trace the run's records next.
func (v *Vault) Trace(ctx context.Context, s *Sought) (*Trace, error) {
	t, names, more := &Trace{sought: s, vault: v, leaves: map[string]string{}}, []string{}, false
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
		t.Held = t.Held || s.In(text) || item.Kind == "PHONE" && s.dials(text) || item.Kind == "BIRTH_DATE" && s.born(text)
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

// Notes searches what the run keeps for its own use, which in a retry is the conversations of the runs before it.
func (t *Trace) Notes(ctx context.Context) error {
	listed, err := t.vault.store.Values(ctx, t.vault.run, ledger.ValueFilter{Kind: NoteKind, MaxBox: 1})
	for i := 0; i < len(listed) && err == nil && !t.Held; i++ {
		var notes [][]byte
		if notes, err = t.vault.Notes(ctx, listed[i].Name); len(notes) > 0 {
			t.search(notes[0], false)
		}
	}
	return err
}

func (t *Trace) search(masked json.RawMessage, evidence bool) {
	masked, err := canonical(masked)
	if err != nil {
		return // it is no JSON, so nothing was masked in it or read from it
	}
	scalars(string(masked), func(string) bool { return true }, func(text string) {
		if strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[") {
			t.search(json.RawMessage(text), evidence) // its escapes may hide where a word starts
		}
		if t.sought.In(rename(text, func(string) string { return " masked " })) {
			t.Held, t.Unmasked = true, t.Unmasked || evidence
		} else if !t.Held && placeholder.In(text) {
			// A value may lie across placeholders, as a street and a town do.
			t.Held = t.sought.In(rename(text, func(name string) string { return t.leaves[name] }))
		}
	})
}
