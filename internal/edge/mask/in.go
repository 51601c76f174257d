package mask

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/redact"
)

// Origin says who wrote a value, and so what placeholder-shaped text in it means.
type Origin int

const (
	// Outside text has no way to name a run's values.
	Outside Origin = iota
	// Model text may use the placeholders that a model is shown.
	Model
)

// entry describes one way into a run.
type entry struct {
	// field is the name that the value stands under, which tells detectors what it may be.
	field   string
	from    Origin
	analyze bool
	// opaque marks a value bound for a NOLOG or HIDDEN container. It is not
	// searched for noLog values, or writing it twice would give two names.
	opaque  bool
	derived *Derivation
}

// Mask masks the strings, keys and numbers of a value from outside the run, and
// spills it if it is large. An absent value stays absent.
func (b *Boundary) Mask(ctx context.Context, value json.RawMessage) (json.RawMessage, error) {
	return b.MaskField(ctx, "", value)
}

// MaskField is Mask with the value's name as context, as in {"ssn": 123456789}.
func (b *Boundary) MaskField(ctx context.Context, field string, value json.RawMessage) (json.RawMessage, error) {
	masked, _, err := b.maskValue(ctx, value, entry{field: field, analyze: true})
	if err != nil {
		return nil, err
	}
	return b.Spill(ctx, masked)
}

// MaskText is Mask for text. As in JSON, a byte that is not UTF-8 becomes U+FFFD.
func (b *Boundary) MaskText(ctx context.Context, text string) (string, error) {
	masked, err := b.MaskMessage(ctx, text)
	if err != nil {
		return "", err
	}
	if raw := jsonv.Encode(masked); len(raw) > Inline {
		return b.store(ctx, placeholder.Large, raw)
	}
	return masked, nil
}

// MaskMessage is MaskText with no spilling.
func (b *Boundary) MaskMessage(ctx context.Context, text string) (string, error) {
	return b.maskText(ctx, text, entry{analyze: true})
}

// MaskLocal is MaskMessage with no Analyzer, for a graph's code and our own
// error messages. field is as for MaskField.
func (b *Boundary) MaskLocal(ctx context.Context, field, text string) (string, error) {
	return b.maskText(ctx, text, entry{field: field})
}

// MaskModel is Mask for a value that a model wrote. The run's own personal,
// secret, HIDDEN and TEXT placeholders stay. Any other becomes TEXT and is listed
// in unknown, unless that very text came from outside earlier. The list is sorted
// and safe to record: an entry that holds something sensitive is itself masked.
func (b *Boundary) MaskModel(ctx context.Context, value json.RawMessage) (masked json.RawMessage, unknown []string, err error) {
	if masked, unknown, err = b.maskValue(ctx, value, entry{from: Model, analyze: true}); err != nil {
		return nil, nil, err
	}
	if masked, err = b.Spill(ctx, masked); err != nil {
		return nil, nil, err
	}
	return masked, unknown, nil
}

// Hide masks value with no Analyzer and wraps it in one placeholder of the given
// kind, NoLog or Hidden. field is as for MaskField, and unknown as for MaskModel,
// with every entry masked.
func (b *Boundary) Hide(ctx context.Context, kind, field string, value json.RawMessage, from Origin) (masked json.RawMessage, unknown []string, err error) {
	if kind != placeholder.NoLog && kind != placeholder.Hidden {
		return nil, nil, fmt.Errorf("cannot hide a value as %q: use %s or %s", kind, placeholder.NoLog, placeholder.Hidden)
	}
	if masked, unknown, err = b.maskValue(ctx, value, entry{field: field, from: from, opaque: true}); err != nil {
		return nil, nil, err
	}
	if masked, err = b.Wrap(ctx, kind, masked); err != nil {
		return nil, nil, err
	}
	return masked, unknown, nil
}

func (b *Boundary) maskText(ctx context.Context, text string, e entry) (string, error) {
	l := &leaf{text: validText(text), key: rootKey(e.field)}
	if _, err := b.maskLeaves(ctx, []*leaf{l}, e); err != nil {
		return "", err
	}
	return l.masked, nil
}

func (b *Boundary) maskValue(ctx context.Context, value json.RawMessage, e entry) (json.RawMessage, []string, error) {
	if len(value) == 0 {
		return nil, nil, nil
	}
	doc, err := parseDocument(e.field, value)
	if err != nil {
		return nil, nil, err
	}
	unknown, err := b.maskLeaves(ctx, doc.leaves, e)
	if err == nil {
		err = b.storeFiles(ctx, doc.files, e)
	}
	if err != nil {
		return nil, nil, err
	}
	masked, err := doc.masked()
	return masked, unknown, err
}

func (b *Boundary) maskLeaves(ctx context.Context, leaves []*leaf, e entry) (unknown []string, err error) {
	b.learn(leaves)
	if err := b.recall(ctx, leaves); err != nil {
		return nil, err
	}
	m := b.masker()
	m.put, m.known, m.opaque = b.put, append(m.known, b.found...), e.opaque
	if !e.opaque {
		if err := b.learnNoLog(ctx); err != nil {
			return nil, err
		}
		m.known, m.noLog = append(m.known, &b.noLog.parts), &b.noLog.leaves
	}
	if e.from == Model {
		if err := b.sortPlaceholders(ctx, m, leaves); err != nil {
			return nil, err
		}
	}
	err = b.commit(ctx, func() error {
		m.unknown = map[string]bool{}
		for _, l := range leaves {
			if m.leaf(l); e.derived != nil {
				e.derived.cover(m, l)
			}
		}
		if !e.analyze || b.config.Analyzer == nil {
			return nil
		}
		err := m.analyze(ctx, b.config.Analyzer, leaves)
		// A refusal is an answer, and a cancelled caller is not a failed service.
		if err != nil && b.config.FailOpen && ctx.Err() == nil && !errors.Is(err, redact.ErrBlocked) {
			b.failedOpen = true
			return nil
		}
		return err
	})
	return slices.Sorted(maps.Keys(m.unknown)), err
}

func (b *Boundary) masker() *masker {
	return &masker{scanner: b.config.Scanner, put: b.vault.Put, known: []*index{&b.known}}
}

func validText(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return string([]rune(text))
}
