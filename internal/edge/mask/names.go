package mask

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/paraph-go/paraph/internal/ground/markup"
	"github.com/paraph-go/paraph/internal/ground/person"
	"github.com/paraph-go/paraph/redact"
)

// addName makes a name searchable as a whole, and by each of its words. Whether
// one word is the name depends on where it stands, so those are kept apart.
func (x *index) addName(name string) {
	parts := slices.Collect(person.Parts(markup.Plain(name)))
	if len(parts) != 1 || parts[0] != name {
		if !isOneCharacter(name) {
			x.fresh = append(x.fresh, name)
		}
	}
	for _, part := range parts {
		if x.parts == nil {
			x.parts = &index{values: map[string]label{}, byText: map[string]piece{}}
		}
		_, size := utf8.DecodeRuneInString(part)
		for _, form := range []string{part, strings.ToUpper(part), strings.ToLower(part), strings.ToUpper(part[:size]) + strings.ToLower(part[size:])} {
			if _, ok := x.parts.values[form]; !ok && !isOneCharacter(form) {
				x.parts.values[form], x.parts.fresh = label{redact.Person, personal}, append(x.parts.fresh, form)
			}
		}
	}
}

// joinedForms lists how file names and logins spell a name of several words.
func joinedForms(name string) (forms []string) {
	if words := strings.Fields(name); len(words) > 1 {
		for _, mark := range []string{" ", "_", "-", "."} {
			joined := strings.Join(words, mark)
			forms = append(forms, joined, strings.ToLower(joined), strings.ToUpper(joined))
		}
	}
	return forms
}

// mentions returns the words of known names that stand for those names in text.
func (m *masker) mentions(known *index, text string, own []span) []span {
	if known.parts == nil {
		return nil
	}
	return slices.DeleteFunc(known.parts.find(text, own), func(s span) bool {
		word := text[s.start:s.end]
		return m.inKey && person.Ordinary(word) || !person.Mentions(text, s.start, s.end) || m.scanner.Allowed(word)
	})
}

// mayBeName reports whether a leaf that is too short for any other known value could be a known name.
func (b *Boundary) mayBeName(l *leaf) bool {
	return b.rules != b.config.Scanner && !l.isKey && len(l.text) > 1 && strings.ContainsFunc(l.text, unicode.IsLetter)
}

// Phrases returns a Config.Authored that looks for whole words in texts, which it reads only if it is asked.
func Phrases(texts func() []string) func(string) bool {
	read := sync.OnceValue(func() string { return strings.Join(texts(), "\n") })
	return func(phrase string) bool {
		text := read()
		for from := 0; ; {
			n := strings.Index(text[from:], phrase)
			if n < 0 || isWord(text, from+n, from+n+len(phrase)) {
				return n >= 0
			}
			from += n + 1
		}
	}
}
