package mask

import "encoding/json"

// Learn makes b search all later text for the values that only their context gives
// away in value. Masking does this for its own input, so it is for input that is
// masked in parts. A value that cannot be read is left for masking to refuse.
func (b *Boundary) Learn(value json.RawMessage) {
	if doc, err := parseDocument("", value); err == nil {
		b.learn(doc.leaves)
	}
}

// learn indexes what a detector would not find alone, such as a password under its
// name. A short value is left out, since it turns up by chance.
func (b *Boundary) learn(leaves []*leaf) {
	scanner := b.config.Scanner
	for _, l := range leaves {
		var field string
		if l.key != nil {
			field = asField(l.key.text)
		}
		for _, s := range scanner.ScanField(field, l.text) {
			if value := l.text[s.Start:s.End]; len(value) >= minInsideWord && len(scanner.Scan(value)) == 0 {
				b.known.add(value, labelOf(s.Kind))
			}
		}
	}
}
