package person

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Parts yields the words of a name that can stand for it, in any script.
func Parts(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsMark(r) && r != '\'' && r != '’' }) {
			t := trained.next(word, 0)
			if (t.isPart() || t.shape == opaque && len(word) > 2) && !yield(word) {
				return
			}
		}
	}
}

// Mentions reports whether text[start:end], which is a part of a known name, stands for that name there.
// "Okonkwo" always does. "Will" does in "Will rang", and not in "Will you ring?".
func Mentions(text string, start, end int) (mentions bool) {
	if !Ordinary(text[start:end]) {
		return true
	}
	const reach = 80
	from := max(start-reach, 0)
	text = text[from:min(end+reach, len(text))]
	trained.each(text, func(w *window, i int) {
		if t := &w.tokens[i]; t.start == start-from && t.isPart() {
			mentions = t.standsOut(text, &w.tokens[i-1], &w.tokens[i+1]) || t.candidate() && trained.score(text, w, i) > suspected
		}
	})
	return mentions
}

// Plausible reports whether a value, whose label says that it is a person's name, can be one.
// It refuses what forms hold in a name's place, such as "N/A", "Customer Name", "string" or a firm.
func Plausible(value string) bool {
	words := strings.Fields(value)
	if len(words) > 7 || strings.ContainsAny(value, "0123456789_@[]{}<>()=/:;?!$%*|&+") || !utf8.ValidString(value) {
		return false
	}
	if n := len(words); n > 1 {
		if e := trained.next(words[n-1], 0).entry; e.group() == Company && e.Level(Last) < 2 || strings.EqualFold(words[n-1], "name") {
			return false
		}
	}
	return slices.ContainsFunc(words, func(word string) bool {
		t := trained.next(word, 0)
		e := t.entry
		switch {
		case t.shape == edge, t.shape == initial, t.shape == opaque && !t.accented && (word[0] >= 'a' || strings.Contains(word, ".")):
			return false
		case e.Level(First) > 1 || e.Level(Last) > 1:
			return e.group() == 0 || t.shape != lower && e.group() != Title
		}
		return (e.group() == 0 || e.group() == Site && t.listed()) && (e&Common == 0 || t.shape != lower && (e.Level(First)+e.Level(Last) > 0 || e.Level(Frequent) < 2 && e&SeenLower == 0))
	})
}

// Ordinary reports whether a word, as it is written, has uses other than in names.
func Ordinary(word string) bool {
	t := trained.next(word, 0)
	return t.ordinary()
}

// standsOut reports whether nothing but a name explains the capital of an ordinary word. p and n are its neighbours.
func (t *token) standsOut(text string, p, n *token) bool {
	switch plain := func(u *token) bool { return u.shape == title && u.entry&Common != 0 && u.entry.group() != Title }; {
	case t.shape != title, n.gap == space && plain(n), t.gap == space && plain(p) && p.entry.group() == 0 && p.entry.Level(Frequent) > 0 && n.gap != space:
		return false // "Unit Price"
	case t.entry.group() == Calendar && (n.shape == number || p.shape == number || p.entry.group() == Function):
		return false
	case opens(p, t) == 0:
		return true
	}
	switch strings.ToLower(text[n.start:n.end]) {
	case "i", "you", "we", "it", "he", "she", "they", "me", "us", "him", "her", "them", "the", "a", "an", "this", "that", "these", "those",
		"my", "your", "our", "all", "each", "be", "there", "of":
		return n.gap != space
	}
	return at(text, t.end) != ':' && at(text, t.end+1) != '|'
}
