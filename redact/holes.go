package redact

import (
	"strings"

	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

// A hole is a stretch that detectors must not read: a placeholder, a reference, or
// a value already found (the only sort with a Kind). Detectors see each hole as this
// one byte, which valid UTF-8 never holds. So a text and its masked form look alike
// to them, and they still see what stands on both sides.
const holeByte = 0xFF

func findHoles(text string) []Span {
	if len(text) < len("${A}") {
		return nil
	}
	var holes []Span
	from := 0
	// A placeholder's end is rarer than its start: eight hex digits and a bracket.
	for i := nextByte(text, 0, ']'); i < len(text); i = nextByte(text, i+1, ']') {
		if i < 8 || !hex.has(text[i-8]) || !hex.has(text[i-1]) {
			continue
		}
		start := word.back(text, i, 1) - 1
		if text[start] == '[' && placeholder.In(text[start:i+1]) {
			holes = push(appendReferences(holes, text[:start], from), Span{Start: start, End: i + 1})
			from = i + 1
		}
	}
	return appendReferences(holes, text, from)
}

// nextByte returns the first c from i on, or len(text). IndexByte is slow to start, so it looks close by first.
func nextByte(text string, i int, c byte) int {
	for near := min(i+8, len(text)); i < near; i++ {
		if text[i] == c {
			return i
		}
	}
	if i < len(text) {
		if n := strings.IndexByte(text[i:], c); n >= 0 {
			return i + n
		}
	}
	return len(text)
}

// appendReferences adds each ${NAME} and {{ a.b }} in text[from:].
func appendReferences(holes []Span, text string, from int) []Span {
	for i := nextByte(text, from, '{'); i < len(text); i = nextByte(text, i+1, '{') {
		var start, end int
		switch {
		case at(text, i+1) == '{':
			start, end = i, templateEnd(text, i+2)
		case i > from && text[i-1] == '$':
			start, end = i-1, variableEnd(text, i+1)
		}
		if end > 0 && !holdsSecret(text[start:end]) {
			holes = push(holes, Span{Start: start, End: end})
			i = end - 1
		}
	}
	return holes
}

func variableEnd(text string, i int) int {
	if end := word.skip(text, i); at(text, end) == '}' && (letter | underscore).has(text[i]) {
		return end + 1
	}
	return 0
}

func templateEnd(text string, i int) int {
	i = blank.skip(text, i)
	if !(letter | underscore).has(at(text, i)) {
		return 0
	}
	i = (word | dot).skip(text, i)
	for at(text, i) == '[' {
		end := digit.skip(text, i+1)
		if at(text, end) != ']' || end-i > 6 {
			return 0
		}
		i = (word | dot).skip(text, end+1)
	}
	if i = blank.skip(text, i); strings.HasPrefix(text[i:], "}}") {
		return i + 2
	}
	return 0
}

// holdsSecret keeps a key from hiding as the name in a reference.
func holdsSecret(reference string) bool {
	if len(reference) < 20 {
		return false
	}
	f := finder{Scanner: new(Scanner), text: reference}
	f.secrets(0, len(reference))
	return len(f.found) > 0
}

func collapse(text string, holes []Span) string {
	if len(holes) == 0 {
		return text
	}
	size := len(text)
	for _, h := range holes {
		size -= h.End - h.Start - 1
	}
	var b strings.Builder
	b.Grow(size)
	from := 0
	for _, h := range holes {
		b.WriteString(text[from:h.Start])
		b.WriteByte(holeByte)
		from = h.End
	}
	b.WriteString(text[from:])
	return b.String()
}

// addHoles returns holes together with found, whose offsets are those of the
// collapsed text. A span that covers holes is cut into the pieces between them.
func addHoles(text string, holes, found []Span) []Span {
	if len(holes) == 0 {
		return found
	}
	all := make([]Span, 0, len(holes)+len(found))
	removed := 0
	for _, s := range found {
		from, cut := s.Start, false
		for len(holes) > 0 && holes[0].Start-removed < s.End {
			h := holes[0]
			if pos := h.Start - removed; pos >= from {
				if !space.all(text[from+removed : h.Start]) {
					all = append(all, Span{from + removed, h.Start, s.Kind})
				}
				from, cut = pos+1, true
			}
			all, holes = append(all, h), holes[1:]
			removed += h.End - h.Start - 1
		}
		if !cut || !space.all(text[from+removed:s.End+removed]) {
			all = append(all, Span{from + removed, s.End + removed, s.Kind})
		}
	}
	return append(all, holes...)
}
