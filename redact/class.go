package redact

import "strings"

// class is a set of bytes.
type class uint16

const (
	digit class = 1 << iota
	lowerHex
	lowerRest
	upperHex
	upperRest
	underscore
	hyphen
	dot
	plusSlash
	equals
	tilde
	blank
	newline
	quote
	hole
	other

	lower     = lowerHex | lowerRest
	upper     = upperHex | upperRest
	letter    = lower | upper
	alnum     = letter | digit
	word      = alnum | underscore
	hex       = digit | lowerHex | upperHex
	space     = blank | newline
	base64Std = alnum | plusSlash
	base64URL = word | hyphen
)

var classes = func() (table [256]class) {
	for i := range table {
		table[i] = other
	}
	for c, members := range map[class]string{
		digit: "0123456789", lowerHex: "abcdef", lowerRest: "ghijklmnopqrstuvwxyz",
		upperHex: "ABCDEF", upperRest: "GHIJKLMNOPQRSTUVWXYZ",
		underscore: "_", hyphen: "-", dot: ".", plusSlash: "+/", equals: "=", tilde: "~",
		blank: " \t", newline: "\r\n\x00", quote: "\"'`",
	} {
		for _, b := range []byte(members) {
			table[b] = c
		}
	}
	table[holeByte] = hole
	return table
}()

// at is text[i], or NUL outside the text. NUL counts as a line's end.
func at(text string, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

func (c class) has(b byte) bool { return classes[b]&c != 0 }

// skip returns the end of the run of c that starts at i.
func (c class) skip(text string, i int) int {
	for i < len(text) && c.has(text[i]) {
		i++
	}
	return i
}

// back returns the start of the run of c that ends at i, going no lower than floor.
func (c class) back(text string, i, floor int) int {
	for floor = max(floor, 0); i > floor && c.has(text[i-1]); {
		i--
	}
	return i
}

func (c class) all(text string) bool { return c.skip(text, 0) == len(text) }

// classOf returns the classes that occur in text.
func classOf(text string) (c class) {
	for i := range len(text) {
		c |= classes[text[i]]
	}
	return c
}

// capitals changes ASCII only, and so keeps every offset.
func capitals(text string) string {
	b := []byte(text)
	for i, c := range b {
		if lower.has(c) {
			b[i] &^= 0x20
		}
	}
	return string(b)
}

func oneOf(b byte, set string) bool {
	for i := range len(set) {
		if set[i] == b {
			return true
		}
	}
	return false
}

// hasFold reports whether text has the lower-case ASCII want at i, in either case.
func hasFold(text string, i int, want string) bool {
	if i < 0 || len(text)-i < len(want) {
		return false
	}
	for j := range len(want) {
		if c := text[i+j]; c != want[j] && (!upper.has(c) || c|0x20 != want[j]) {
			return false
		}
	}
	return true
}

// startsWord reports whether no word runs into text[i]. The last letter of an
// escape is no part of a word: \n, \u003d, %3D, or a terminal's colour code.
func startsWord(text string, i int) bool {
	switch c := at(text, i-1); {
	case !alnum.has(c):
		return true
	case at(text, i-2) == '\\':
		return oneOf(c, "nrtfb")
	case at(text, i-3) == '%':
		return hex.all(text[i-2 : i])
	case at(text, i-6) == '\\' && text[i-5] == 'u':
		return hex.all(text[i-4 : i])
	case c == 'm':
		j := digit.back(text, i-1, i-4)
		return j < i-1 && oneOf(at(text, j-1), "[;")
	}
	return false
}

// afterEscape moves the start of a word past the tail of a backslash escape.
func afterEscape(text string, start int) int {
	switch {
	case at(text, start-1) != '\\':
		return start
	case oneOf(at(text, start), "nrt"):
		return start + 1
	case strings.HasPrefix(text[start:], "u00") && hex.skip(text, start+1) >= start+5:
		return start + 5
	}
	return start
}

// looksRandom tells a generated string from words and identifiers, by how often it
// changes between digits, lower case and upper case.
func looksRandom(text string) bool {
	text = text[:min(len(text), 64)]
	changes := 0
	for i := 1; i < len(text); i++ {
		a, b := classes[text[i-1]], classes[text[i]]
		if a&digit != 0 && b&letter != 0 || a&letter != 0 && b&digit != 0 {
			changes += 2
		} else if a&lower != 0 && b&upper != 0 || a&upper != 0 && b&upper != 0 && lower.has(at(text, i+1)) {
			changes++
		}
	}
	return changes >= 6 && changes*5 >= len(text)
}
