package mask

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/redact"
)

// Learn makes b search all later text for the values that only their context gives
// away in value. Masking does this for its own input, so it is for input that is
// masked in parts. A value that cannot be read is left for masking to refuse.
func (b *Boundary) Learn(value json.RawMessage) {
	if doc, err := parseDocument("", value); err == nil {
		b.learn(doc.leaves, Source{})
	}
}

// learn finds the names in each leaf. It indexes them, and whatever else a detector would not
// find alone, such as a password under its name. A short value is left out, since it turns up by chance.
func (b *Boundary) learn(leaves []*leaf, from Source) {
	for _, l := range leaves {
		scanner, labels := b.config.Scanner, l.labels
		// A key of one word names a field.
		if from.Own || from.Graph || l.number || l.isKey && !strings.Contains(l.text, " ") {
			scanner = b.rules
		}
		if labels == nil {
			labels = []string{l.key.name()}
		}
		for _, field := range append(slices.Clip(labels), l.hints...) {
			for _, s := range scanner.ScanField(field, l.text) {
				switch value := l.text[s.Start:s.End]; {
				case s.Kind == redact.Person && scanner != b.rules:
					if !from.Model || b.config.Authored == nil || !b.config.Authored(value) {
						l.names = append(l.names, newSpan(s.Start, s.End, labelOf(s.Kind)))
						b.known.add(value, labelOf(s.Kind))
					}
				case len(value) >= minInsideWord && len(b.rules.Scan(value)) == 0:
					b.known.add(value, labelOf(s.Kind))
				}
			}
		}
	}
}
