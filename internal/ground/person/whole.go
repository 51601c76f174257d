package person

import (
	"strings"
	"unicode/utf8"
)

// nameLike reports whether a capitalised word is listed as a name, or is no other word.
func (t *token) nameLike() bool {
	switch g := t.entry.group(); {
	case t.shape <= lower, g == Title:
		return false
	case t.shape == initial:
		return true
	case g != 0 && g != Site && g != Particle:
		return t.entry.Level(First) > 1 || t.entry.Level(Last) > 2
	}
	return t.listed() || t.entry&Common == 0
}

// pairs reports whether word lists make a given name and a surname of t and n.
func (t *token) pairs(n *token, level Entry) bool {
	return t.shape == n.shape && t.shape != initial && t.entry.Level(First) >= level && t.nameLike() && n.nameLike() && n.entry.Level(Last) > 0
}

// Whole reports whether all of a short value is one name, given that its label or the tagger says that a part may be.
// With listed, word lists say so too.
func Whole(value string) (shaped, listed bool) {
	var words []token
	for t := trained.next(value, 0); t.shape != edge; t = trained.next(value, t.end) {
		g := t.entry.group()
		if len(words) == 4 || t.shape <= lower && g != Particle || g != 0 && !t.nameLike() && g != Particle {
			return false, false
		}
		words = append(words, t)
	}
	commas := strings.Count(value, ",")
	if len(words) < 2 || !strings.ContainsAny(value, " ,") || strings.Contains(value, `\`) || commas > 1 || commas == 1 && at(value, words[0].end) != ',' {
		return false, false
	}
	given, surname := &words[0], &words[len(words)-1]
	if commas == 1 {
		given, surname = &words[1], given
	}
	return true, given.pairs(surname, 2)
}

// Before returns the start of the words that end text and can be a name, as in "Park, Grace" before an email address.
func Before(text string) int {
	start := len(text)
	for words, end := 0, start; words < 4 && end > 0; words++ {
		from := max(end-40, 0)
		i := from + strings.LastIndexAny(text[from:end], " \t\n\"(;:") + 1
		t := trained.next(text[:end], i)
		comma := at(text, end-1) == ','
		if t.start != i || t.end < end-1 && at(text, t.end) != '-' || !utf8.RuneStart(at(text, i)) || !t.nameLike() || comma && (words == 0 || words > 1 && !strings.HasSuffix(text, ".")) ||
			at(text, end-1) == '.' && t.shape != initial {
			break
		}
		if start, end = i, i-1; comma || at(text, end) != ' ' {
			break
		}
	}
	return start
}

// MayBeThing reports whether the first of several words has uses other than in names, and the last has only those: "Victoria Sponge".
func MayBeThing(value string) bool {
	i := strings.LastIndexByte(value, ' ')
	t := trained.next(value, i+1)
	return i > 0 && t.shape != initial && t.entry&Common != 0 && t.entry.group() == 0 && !t.listed() && trained.next(value, 0).entry&(Common|Place) != 0
}
