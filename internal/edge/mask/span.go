package mask

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/redact"
)

// A class orders the claims on a piece of text: the greater wins an overlap.
type class uint8

const (
	literal class = iota
	personal
	secret
	hidden // wins only by enclosing the others, which stay masked inside it
)

type label struct {
	kind  string
	class class
}

func labelOf(kind string) label {
	if redact.IsSecret(kind) {
		return label{kind, secret}
	}
	return label{kind, personal}
}

// A span is a range of bytes to mask.
type span struct {
	start, end int
	label
	claim int // the length of the claim that gave the label, where several were joined
}

func newSpan(start, end int, l label) span { return span{start, end, l, end - start} }

// outranks prefers the greater class, then the longer claim.
func (s span) outranks(t span) bool {
	return s.class > t.class || s.class == t.class && s.claim > t.claim
}

// extend appends s to spans that start no later than it, joining an overlap.
func extend(spans []span, s span) []span {
	if len(spans) == 0 || spans[len(spans)-1].end <= s.start {
		return append(spans, s)
	}
	last := &spans[len(spans)-1]
	if s.outranks(*last) {
		last.label, last.claim = s.label, s.claim
	}
	last.end = max(last.end, s.end)
	return spans
}

// merge sorts spans, widens them to whole characters and joins those that
// overlap. Of equal claims on the same text, the one listed first wins.
func merge(text string, spans []span) []span {
	for i, s := range spans {
		for s.start > 0 && !utf8.RuneStart(text[s.start]) {
			s.start--
		}
		for s.end < len(text) && !utf8.RuneStart(text[s.end]) {
			s.end++
		}
		spans[i] = newSpan(s.start, s.end, s.label)
	}
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	merged := spans[:0]
	for _, s := range spans {
		merged = extend(merged, s)
	}
	return merged
}

// shapes finds the placeholder-shaped parts of text.
func shapes(text string) []span {
	var spans []span
	for at := 0; ; {
		start, end := placeholder.Next(text[at:])
		if start < 0 {
			return spans
		}
		spans = append(spans, newSpan(at+start, at+end, label{placeholder.Literal, literal}))
		at += end
	}
}

// appendOutside appends the parts of s that lie outside the sorted placeholders.
// Mere spaces and punctuation beside a placeholder are no part of a value.
func appendOutside(spans []span, text string, s span, placeholders []span) []span {
	i := sort.Search(len(placeholders), func(i int) bool { return placeholders[i].end > s.start })
	if i == len(placeholders) || placeholders[i].start >= s.end {
		return append(spans, s)
	}
	for start := s.start; start < s.end; i++ {
		end, next := s.end, s.end
		if i < len(placeholders) && placeholders[i].start < s.end {
			end, next = max(start, placeholders[i].start), placeholders[i].end
		}
		if part := text[start:end]; strings.ContainsFunc(part, isAlphanumeric) {
			from := end - len(strings.TrimLeftFunc(part, unicode.IsSpace))
			spans = append(spans, newSpan(from, from+len(strings.TrimSpace(part)), s.label))
		}
		start = next
	}
	return spans
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// withoutPlaceholders replaces each placeholder in text by a space.
func withoutPlaceholders(text string) string {
	return splice(text, shapes(text), func(span) string { return " " })
}

// splice replaces sorted, disjoint spans of text.
func splice(text string, spans []span, replacement func(span) string) string {
	if len(spans) == 0 {
		return text
	}
	var out strings.Builder
	out.Grow(len(text))
	at := 0
	for _, s := range spans {
		out.WriteString(text[at:s.start])
		out.WriteString(replacement(s))
		at = s.end
	}
	out.WriteString(text[at:])
	return out.String()
}
