package mask

import (
	"encoding/json"
	"slices"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/redact"
)

const (
	// maxRescans keeps masking linear on text built to expose one more value on each scan.
	maxRescans = 8
	// maxField is how much of a key's end detectors get, in bytes, since each leaf under it pays for it.
	maxField = 256
)

// A masker replaces what is sensitive in text. It does no I/O of its own.
type masker struct {
	scanner  *redact.Scanner // finds no names, since a leaf comes with its own
	parts    bool            // a part of a known name counts as the name
	authored func(string) bool
	put      func(kind string, secret bool, value json.RawMessage) (name string)
	known    []*index
	noLog    []*index
	inKey    bool // the text is an object's key

	live     map[string]bool // placeholders in the input that stay
	invented map[string]bool // placeholder-shaped text that a model made up
	closed   map[string]bool // of those, the ones that do name a value, which quoting them would open
	unknown  map[string]bool // if not nil, collects how to report the invented ones
	opaque   bool            // nothing of the input may be reported as it is
}

func (m *masker) leaf(l *leaf) {
	l.fields = nil
	if l.number {
		l.masked = m.number(l.text, under(l))
	} else {
		m.inKey = l.isKey
		l.masked = m.text(l.text, under(l), l.names)
		m.inKey = false
	}
}

// under returns the labels that detectors get with a leaf.
func under(l *leaf) []string {
	labels := l.labels
	if labels == nil {
		labels = l.key.asFields()
	}
	if l.hints == nil {
		return labels
	} else if labels == nil {
		labels = []string{""}
	}
	return slices.Concat(labels, l.hints)
}

// asFields returns a key as written and as masked. Whoever masks the result
// again sees only the second, and must find nothing new.
func (key *leaf) asFields() []string {
	if key == nil {
		return nil
	}
	if key.fields == nil {
		for _, form := range []string{key.text, key.masked} {
			key.fields = append(key.fields, asField(form))
		}
		key.fields = slices.Compact(key.fields)
	}
	return key.fields
}

// asField cuts a key to the end that detectors get, without its placeholders, whose digits can spell a word.
func asField(key string) string {
	key = withoutPlaceholders(key)
	return key[max(0, len(key)-maxField):]
}

// text masks text that lies under a key with the given forms, if any, and that holds these names.
func (m *masker) text(text string, fields []string, names []span) string {
	var own, foreign []span
	for _, s := range shapes(text) {
		if m.live[text[s.start:s.end]] {
			own = append(own, s)
		} else {
			foreign = append(foreign, s)
		}
	}
	plain, noLog := m.find(text, fields, names, own, foreign)
	if len(plain)+len(noLog) == 0 {
		return text
	}
	return m.settle(m.replace(text, plain, noLog), fields)
}

// settle scans masked text until nothing is left to find: a placeholder ends a
// word, which can expose a value beside it. Every placeholder here is our own,
// because one holds no bracket within and so cannot complete another.
func (m *masker) settle(masked string, fields []string) string {
	for range maxRescans {
		plain, noLog := m.find(masked, fields, nil, shapes(masked), nil)
		if len(plain)+len(noLog) == 0 {
			break
		}
		masked = m.replace(masked, plain, noLog)
	}
	return masked
}

// number returns digits, or a placeholder for the whole number if any part is sensitive.
func (m *masker) number(digits string, fields []string) string {
	plain, noLog := m.find(digits, fields, nil, nil, nil)
	masked, value := digits, json.RawMessage(digits)
	if len(plain) > 0 {
		best := plain[0]
		for _, s := range plain {
			if s.outranks(best) {
				best = s
			}
		}
		masked = m.put(best.kind, best.class == secret, value)
		if best.class == secret {
			return masked
		}
		value = jsonv.Encode(masked)
	}
	if len(noLog) > 0 {
		return m.put(placeholder.Hidden, false, value)
	}
	return masked
}

// replace stores the spans that find returned, and writes their placeholders.
func (m *masker) replace(text string, plain, noLog []span) string {
	regions := plain
	if len(noLog) > 0 {
		regions = merge(text, slices.Concat(plain, noLog))
	}
	return splice(text, regions, func(region span) string {
		n := 0
		for n < len(plain) && plain[n].start < region.end {
			n++
		}
		parts, found := plain[:n], text[region.start:region.end]
		plain = plain[n:]
		if n == 1 && parts[0].class == secret && parts[0].end-parts[0].start == len(found) {
			region = parts[0]
		}
		var name string
		switch {
		case region.class == hidden:
			name = m.enclose(found, region.start, parts)
		case region.class == literal && m.invented[found]:
			name = m.put(region.kind, false, inventedValue(found))
		default:
			name = m.put(region.kind, region.class == secret, jsonv.Encode(found))
		}
		m.report(found, name, region.class)
		return name
	})
}

// enclose stores noLog text, found at offset, with the given parts of it masked.
func (m *masker) enclose(text string, offset int, parts []span) string {
	parts = slices.Clone(parts)
	for i := range parts {
		parts[i].start -= offset
		parts[i].end -= offset
	}
	inner := *m
	inner.noLog, inner.unknown = nil, nil
	return m.put(placeholder.Hidden, false, jsonv.Encode(inner.settle(inner.replace(text, parts, nil), nil)))
}

// report notes the invented placeholders in text that has just become name.
func (m *masker) report(text, name string, c class) {
	if m.unknown == nil || len(m.invented) == 0 {
		return
	}
	if slices.ContainsFunc(placeholder.All(text), func(shape string) bool { return m.invented[shape] }) {
		if c == literal && !m.opaque && !m.closed[text] {
			name = text
		}
		m.unknown[name] = true
	}
}
