package person

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// read reads the word that starts at i.
func (m *Model) read(text string, i int, t token) token {
	var letters, uppers, digits, lastUpper int
	h, code := uint32(hashBasis), at(text, i-1) == '@' || at(text, i-1) == '#' || at(text, i-1) == '_' || at(text, i-1) == '$'
scan:
	for t.start = i; i < len(text); i++ {
		switch c := text[i]; {
		case c-'a' < 26:
			h, letters = hashByte(h, c), letters+1
		case c-'A' < 26:
			h, letters, uppers, lastUpper = hashByte(h, c|0x20), letters+1, uppers+1, i
		case isDigit(c):
			digits++
		case c == ' ':
			break scan
		case c == '\'' && continues(text, i+1):
			h = hashByte(h, c)
		case c >= utf8.RuneSelf:
			r, size := utf8.DecodeRuneInString(text[i:])
			switch {
			case r == '’' && continues(text, i+size):
			case !isLatin(r) && (letters > 0 && !code || !unicode.IsLetter(r)):
				break scan
			case unicode.IsUpper(r):
				uppers, lastUpper = uppers+1, i
				fallthrough
			default:
				letters, t.accented, code = letters+1, true, code || !isLatin(r)
			}
			h, i = hashRune(h, r), i+size-1
		case c == '_', joinsCode(text, t.start, i, code):
			code = true
		default:
			code = code || endsCode(text, t.start, i)
			break scan
		}
	}
	first, _ := utf8.DecodeRuneInString(text[t.start:])
	switch t.end = i; {
	case letters == 0:
		t.shape, h = number, uint32(min(digits, 5))
	case code || digits > 0:
		t.shape, h = opaque, uint32(at(text, t.start-1)&0x40)+8
	case uppers == 0:
		t.shape = lower
	case letters == 1:
		t.shape = initial
	case uppers >= letters-1 && (uppers > 2 || uppers == letters):
		t.shape = capitals
	case unicode.IsUpper(first) && uppers == 1, uppers <= 2 && isNamePrefix(text[t.start:lastUpper]):
		t.shape = title
	default:
		t.shape = opaque
	}
	if t.shape == opaque && (digits == 0 || strings.Contains(text[t.start:i], "_")) && at(text, t.start-1) != '@' && at(text, t.start-1) != '#' && !t.accented && !strings.HasPrefix(text[t.start:], "http") {
		t.line |= symbol
	}
	if t.word = h; t.shape >= lower {
		if t.entry = m.Lexicon.find(h); t.shape == lower && t.entry.group() == Keyword {
			if t.line |= symbol; t.line&fresh != 0 {
				t.line |= source
			}
		}
	}
	if byte(t.gap) == '"' {
		t.line &^= symbol // JSON is data, and no code
	}
	return t
}

// continues reports whether an apostrophe before text[i] is inside a word, and opens no possessive.
func continues(text string, i int) bool {
	return isLetter(at(text, i)) && (text[i]|0x20 != 's' || isLetter(at(text, i+1)))
}

// joinsCode reports whether the mark at i ties a word into a host, a path or a selector.
func joinsCode(text string, start, i int, code bool) bool {
	next := at(text, i+1)
	switch text[i] {
	case '.':
		return isAlnum(next) && (code || next >= 'a' || isDigit(next) || i-start > 2 && !isTitle(text[start:i]))
	case '/':
		return code || isAlnum(next) && text[start] >= 'a'
	case ':':
		return next == '/' || next == ':'
	case '@', '-', '?', '=', '&', '%':
		return isAlnum(next) && (code || text[i] == '@')
	}
	return false
}

// endsCode reports whether the mark at i makes the word before it a function, a variable or a key.
func endsCode(text string, start, i int) bool {
	switch next := at(text, i+1); text[i] {
	case '(':
		return i > start+1 && next != 's'
	case ':':
		return text[start] >= 'a' && next > ' '
	case '"':
		return next == ':' && at(text, start-1) == '"'
	}
	return text[i] == '='
}

func isTitle(word string) bool { return word == "Mrs" || word == "Prof" }

// isNamePrefix knows what may stand before a second capital in a name.
func isNamePrefix(s string) bool {
	switch s {
	case "Mc", "Mac", "De", "Di", "Da", "Du", "La", "Le", "Van", "O'", "O’", "D'", "D’", "d'", "N'", "Fitz":
		return true
	}
	return false
}
