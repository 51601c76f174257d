package mask

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

// Value is text, or a JSON value.
type Value interface{ string | json.RawMessage }

// Source says where a value comes from. The zero Source is the outside world, whose
// text has no way to name a run's values.
type Source struct {
	// Field is the name that the value stands under, which tells detectors what it may be.
	Field string
	// Hint is a further name, and Asked a question that the value answers. Both can only add to what is found.
	Hint, Asked string
	// Model is set on what a model wrote. The run's own personal, secret, HIDDEN and TEXT placeholders
	// stay. Any other becomes TEXT and is added to Invented, unless that very text came from outside
	// earlier. Those entries are sorted and safe to record: one that holds something sensitive is masked.
	Model    bool
	Invented *[]string
	// Own is set on a graph's code and on our own messages, which no Analyzer sees.
	Own bool
	// Graph is set on text that a graph's author wrote, or that an expression made of the run's values.
	// Like Own text, it is searched only for the names that the run has found elsewhere.
	Graph bool
	// Derived describes the expression that made the value, if that read personal data.
	Derived *Derivation
	// Secret is set on a value that is a secret as a whole, whatever detectors make of it.
	Secret bool
	// Cited marks each secret in the value as one that a model named. The mark is in the placeholder, so it goes wherever the value does.
	Cited bool
	// Hide, if NoLog or Hidden, wraps the value in one placeholder of that kind. No Analyzer sees it.
	Hide string
	// Whole keeps a large value from becoming one LARGE placeholder.
	Whole bool
}

// In is the way into a run. It masks text, or the strings, keys and numbers of a JSON value.
// An absent value stays absent, and a byte that is not UTF-8 becomes U+FFFD.
func In[T Value](ctx context.Context, b *Boundary, value T, from Source) (T, error) {
	if text, ok := any(value).(string); ok {
		masked, err := b.in(ctx, jsonv.Encode(text), from)
		return T(jsonv.Text(masked)), err
	}
	masked, err := b.in(ctx, json.RawMessage(value), from)
	return T(masked), err
}

func (b *Boundary) in(ctx context.Context, value json.RawMessage, from Source) (masked json.RawMessage, err error) {
	if from.Hide != "" && from.Hide != placeholder.NoLog && from.Hide != placeholder.Hidden {
		return nil, fmt.Errorf("cannot hide a value as %q: use %s or %s", from.Hide, placeholder.NoLog, placeholder.Hidden)
	}
	if from.Secret {
		err = b.commit(ctx, func() error { masked = jsonv.Encode(b.vault.Put(anySecret, true, value)); return nil })
	} else {
		masked, err = b.maskValue(ctx, value, from)
	}
	if err == nil && from.Cited {
		masked, err = b.cite(ctx, masked)
	}
	switch {
	case err != nil:
		return nil, err
	case from.Hide != "":
		return b.Wrap(ctx, from.Hide, masked)
	case from.Whole:
		return masked, nil
	}
	return b.Spill(ctx, masked)
}

func (b *Boundary) maskValue(ctx context.Context, value json.RawMessage, from Source) (json.RawMessage, error) {
	if len(value) == 0 {
		return nil, nil
	}
	doc, err := parseDocument(from.Field, value)
	if err == nil {
		doc.hint(from.Hint)
		doc.answer(from.Asked)
		err = b.maskLeaves(ctx, doc.leaves, from)
	}
	if err == nil {
		err = b.storeFiles(ctx, doc.files, from)
	}
	if err != nil {
		return nil, err
	}
	return doc.masked()
}

func (b *Boundary) maskLeaves(ctx context.Context, leaves []*leaf, from Source) error {
	b.learn(leaves, from)
	if err := b.recall(ctx, leaves); err != nil {
		return err
	}
	m := b.masker()
	m.put, m.known, m.opaque = b.put, append(m.known, b.recalled.found...), from.Hide != ""
	// What is hidden is not searched for noLog values, or writing it twice would give two names.
	if !m.opaque {
		if err := b.noLog.learn(ctx, b, b.recalls); err != nil {
			return err
		}
		m.known, m.noLog = slices.Concat(m.known, b.recalled.parts, tiers{&b.noLog.parts}), b.noLogLeaves()
	}
	if from.Model {
		m.authored = b.config.Authored
		if err := b.sortPlaceholders(ctx, m, leaves); err != nil {
			return err
		}
	}
	err := b.commit(ctx, func() error {
		m.unknown = map[string]bool{}
		for _, l := range leaves {
			if m.leaf(l); from.Derived != nil {
				from.Derived.cover(m, l)
			}
		}
		if from.Own || m.opaque || b.config.Analyzer == nil {
			return nil
		}
		return b.Tolerate(ctx, m.analyze(ctx, b.config.Analyzer, leaves))
	})
	if from.Invented != nil {
		*from.Invented = slices.AppendSeq(*from.Invented, maps.Keys(m.unknown))
		slices.Sort(*from.Invented)
	}
	return err
}

func (b *Boundary) masker() *masker {
	return &masker{scanner: b.rules, parts: b.rules != b.config.Scanner, put: b.vault.Put, known: []*index{&b.known}}
}

func validText(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return string([]rune(text))
}
