package person

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A shape is how a word is written.
type shape uint8

const (
	edge   shape = iota // beyond the text
	opaque              // an identifier, a path, a handle, a masked value, or a word in another script
	number
	lower
	title
	capitals
	initial
)

// A token is a word, with the marks that come before it.
type token struct {
	start, end int
	word       uint32 // a hash that ignores case
	gap        uint32 // the last four marks before it; a run of blanks is one space
	entry      Entry
	shape      shape
	accented   bool
	line       line
}

// A line is what the marks before a token say of its line.
type line uint8

const (
	fresh  line = 1 << iota // it starts among them
	source                  // it is source code, or a comment in that
	symbol                  // this token, or a mark before it, is of a sort that only code has
)

const (
	space     = ' '
	dotSpace  = '.'<<8 | ' '
	hashBasis = 2166136261
)

func hashByte(h uint32, c byte) uint32 { return (h ^ uint32(c)) * 16777619 }

// Hash is a word's key in the lexicon.
func Hash(word string) uint32 {
	h := uint32(hashBasis)
	for _, r := range word {
		h = hashRune(h, r)
	}
	return h
}

func hashRune(h uint32, r rune) uint32 {
	if r == '’' {
		r = '\''
	}
	if r = unicode.ToLower(r); r >= utf8.RuneSelf {
		h = hashByte(h, byte(r>>8))
	}
	return hashByte(h, byte(r))
}

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }
func isDigit(c byte) bool  { return c-'0' < 10 }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }

func isLatin(r rune) bool {
	return r >= 0xC0 && r < 0x250 && r != '×' && r != '÷' || r >= 0x300 && r < 0x370 || r >= 0x1E00 && r < 0x1F00
}

func at(text string, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

// next reads the first token from i on. At the end of the text its shape is edge.
func (m *Model) next(text string, i int) (t token) {
	for i < len(text) && !isAlnum(text[i]) {
		c, size := text[i], 1
		switch {
		case c == 0xFF: // a masked value
			t.start, t.end, t.shape = i, i+1, opaque
			return t
		case c >= utf8.RuneSelf:
			var r rune
			if r, size = utf8.DecodeRuneInString(text[i:]); unicode.IsLetter(r) {
				return m.read(text, i, t)
			}
			c = plain(r)
		case c == '\\' && strings.IndexByte(`nrt"`, at(text, i+1)) >= 0:
			c, size = "\n\r\t\""[strings.IndexByte(`nrt"`, text[i+1])], 2
		}
		if c == '\'' && at(text, i+size)|0x20 == 's' && !isAlnum(at(text, i+size+1)) && t.gap == 0 {
			c, size = 's', size+1
		}
		switch last := byte(t.gap); {
		case c == '\n':
			t.line = t.line&symbol | fresh
		case c == '\t' && last == '\n' && isStatement(text[i:]), last == '/' && (c == '/' || c == '*'), c == '=' && (last == ':' || last == '!'):
			t.line |= source
		case c == '{' || c == '}' || c == '=' || c == '`':
			t.line |= symbol
		}
		if last := byte(t.gap); c != '\r' && c != last && (c != ' ' || last != '\n') {
			t.gap = t.gap<<8 | uint32(c)
		}
		i += size
	}
	if i == len(text) {
		t.start, t.end = i, i
		return t
	}
	return m.read(text, i, t)
}

// plain gives the ASCII mark that does a rune's job.
func plain(r rune) byte {
	switch {
	case r == '’' || r == '‘':
		return '\''
	case r == '“' || r == '”' || r == '«' || r == '»':
		return '"'
	case unicode.Is(unicode.Pd, r):
		return '-'
	case unicode.IsSpace(r):
		return ' '
	}
	return '*'
}
