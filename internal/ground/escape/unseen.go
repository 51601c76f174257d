package escape

import (
	"fmt"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

func hidden(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp,
		unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point, unicode.Noncharacter_Code_Point)
}

const (
	nonJoiner, joiner     = '\u200c', '\u200d'
	textStyle, emojiStyle = '\ufe0e', '\ufe0f'
	keycap                = '\u20e3'
)

// joining lists the scripts that are spelt with joiners.
var joining = []*unicode.RangeTable{
	unicode.Arabic, unicode.Syriac, unicode.Nko, unicode.Devanagari, unicode.Bengali, unicode.Gurmukhi, unicode.Gujarati, unicode.Oriya,
	unicode.Tamil, unicode.Telugu, unicode.Kannada, unicode.Malayalam, unicode.Sinhala, unicode.Myanmar, unicode.Khmer,
}

func pictograph(r rune) bool {
	return r >= utf8.RuneSelf && r != utf8.RuneError && (unicode.In(r, unicode.So, unicode.Sm, unicode.Sk) || strings.ContainsRune("‼⁉ℹ〰〽", r))
}

// spells reports whether an invisible character does its proper work between these two, where it changes what a reader sees.
func spells(before, r, after rune) bool {
	letter := func(r rune) bool { return unicode.In(r, joining...) && unicode.In(r, unicode.L, unicode.M) }
	switch r {
	case textStyle, emojiStyle:
		return pictograph(before) || after == keycap && strings.ContainsRune("#*0123456789", before)
	case joiner:
		return letter(before) && letter(after) || (pictograph(before) || before == emojiStyle) && pictograph(after)
	case nonJoiner:
		return letter(before) && letter(after)
	}
	return false
}

// Pieces is Block in pieces, each with whether it is an escape, so that a page can mark those.
func Pieces(s string) iter.Seq2[string, bool] { return pieces(s, "\n\t", goEscape) }

func pieces(s, keep string, spell func(rune) string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		from, before := 0, rune(0)
		for i, r := range s {
			spelt, size := "", utf8.RuneLen(r)
			if r == utf8.RuneError && !strings.HasPrefix(s[i:], "\ufffd") {
				spelt, size = fmt.Sprintf(`\x%02x`, s[i]), 1
			} else if hidden(r) && !strings.ContainsRune(keep, r) {
				if after, _ := utf8.DecodeRuneInString(s[i+size:]); !spells(before, r, after) {
					spelt = spell(r)
				}
			}
			if before = r; spelt == "" {
				continue
			}
			if i > from && !yield(s[from:i], false) || !yield(spelt, true) {
				return
			}
			from, before = i+size, 0
		}
		if from < len(s) {
			yield(s[from:], false)
		}
	}
}

func escape(s, keep string, spell func(rune) string) string {
	var b strings.Builder
	for piece, spelt := range pieces(s, keep, spell) {
		if !spelt && len(piece) == len(s) {
			return s
		}
		b.WriteString(piece)
	}
	return b.String()
}
