package mask

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

// forModel scans opened text once more. It then opens each TEXT value, unless the
// model would take it for one of the run's placeholders.
func (b *Boundary) forModel(ctx context.Context, opened string) (text string, err error) {
	names := placeholder.All(opened)
	items, err := b.get(ctx, names)
	if err != nil {
		return "", err
	}
	// A channel may still hold a value from before it was found.
	if err := b.recall(ctx, []*leaf{{text: opened}}); err != nil {
		return "", err
	}
	m := b.masker()
	m.known, m.authored = append(m.known, b.recalled.found...), b.config.Authored
	m.live, m.invented = map[string]bool{}, map[string]bool{}
	for _, name := range names {
		_, m.live[name] = items[name]
		m.invented[name] = !m.live[name]
	}
	if err := b.commit(ctx, func() error { text = b.uncite(m.text(opened, nil, nil), items); return nil }); err != nil {
		return "", err
	}
	if text, err = b.unify(ctx, text); err != nil {
		return "", err
	}

	if items, err = b.get(ctx, placeholder.All(text)); err != nil {
		return "", err
	}
	var literals []string
	for _, item := range items {
		if item.Kind == placeholder.Literal {
			literals = append(literals, jsonv.Text(item.Value))
		}
	}
	live, err := b.get(ctx, literals)
	if err != nil {
		return "", err
	}
	o := opener{items: items, opens: func(item Item) bool {
		if item.Kind != placeholder.Literal {
			return false
		}
		_, ambiguous := live[jsonv.Text(item.Value)]
		return !ambiguous
	}}
	return o.text(text)
}

// sortPlaceholders divides for m the placeholder-shaped text that a model wrote. live
// names are the run's own, and a model may use them. invented ones are neither
// that nor a copy of outside text.
func (b *Boundary) sortPlaceholders(ctx context.Context, m *masker, leaves []*leaf) error {
	var names []string
	for _, l := range leaves {
		names = append(names, placeholder.All(l.text)...)
	}
	items, err := b.get(ctx, names)
	if err != nil {
		return err
	}
	m.live, m.invented, m.closed = map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, name := range names {
		if item, ok := items[name]; ok && !slices.Contains(closedToModels, item.Kind) {
			m.live[name] = true
		} else {
			m.invented[name], m.closed[name] = true, ok
		}
	}
	if len(m.invented) == 0 {
		return nil
	}
	return b.vault.Each(ctx, placeholder.Literal, func(item Item) error {
		if name := jsonv.Text(item.Value); string(item.Value) != string(inventedValue(name)) {
			delete(m.invented, name)
		}
		return nil
	})
}

// closedToModels are the kinds that a model is never shown, so cannot have copied.
var closedToModels = []string{placeholder.NoLog, placeholder.Large, placeholder.Provider}

// inventedValue is the stored form of a placeholder that a model made up. With
// its bracket escaped it decodes to the same text, yet is another vault value
// than that text from outside, so a model cannot make it known by repeating it.
func inventedValue(name string) json.RawMessage {
	return json.RawMessage(`"\u005b` + name[1:] + `"`)
}
