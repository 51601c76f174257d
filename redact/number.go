package redact

import (
	"strings"
	"unicode/utf8"
)

const (
	maxGroups = 8
	maxDigits = 19
)

// number is groups of digits as people write them, such as +44 (0)20 7946-0958.
type number struct {
	start, end int // start includes a leading "+" or "("
	groups     [maxGroups]group
	count      int
	digits     int

	plus      bool
	attached  bool // to a word before it, as in ORD-8830
	continued bool // it follows another number and a space
	cut       bool // more groups follow after a space
}

type group struct {
	start, size int
	separator   byte // before it; a parenthesis counts as a space
	bracketed   bool
}

// number tries the digits text[first:end] as the start of each kind of number, and
// returns where to go on.
func (f *finder) number(first, end int) int {
	text := f.text
	if end-first < 7 && !digit.has(at(text, end+1)) && at(text, end) < 0x80 && at(text, end) != ')' && at(text, end+1) != '(' &&
		(end-first != 4 || wrapEnd(text, end) == end) {
		return end
	}
	if at(text, first-1) == ' ' && digit.has(at(text, first-2)) && !f.startsAmongNumbers(first, end) {
		return end
	}
	var n number
	if !n.open(text, first, end) {
		return end
	}
	n.read(text, first, end)
	if f.wrapped(&n) {
		return n.end
	}
	if n.digits < 4 {
		return end
	}
	if f.personal&ips != 0 && f.ipv4(&n) || n.digits >= 7 &&
		(f.personal&cards != 0 && f.card(&n) || f.personal&ssns != 0 && f.ssn(&n) || f.personal&phones != 0 && f.phone(&n)) {
		return n.end
	}
	return end
}

// open looks to the left, and reports whether a number can start here.
func (n *number) open(text string, first, end int) bool {
	n.start = first
	if at(text, first-1) == '(' && at(text, end) == ')' {
		n.start--
	}
	if at(text, n.start-1) == '+' && startsWord(text, n.start-1) {
		n.start, n.plus = n.start-1, true
		if at(text, n.start-1) == '(' && at(text, end) == ')' {
			n.start--
		}
		return true
	}
	before, further := at(text, n.start-1), at(text, n.start-2)
	switch before {
	case '.', '-':
		if digit.has(further) {
			return false
		}
		n.attached = alnum.has(further) || before == '.'
	case '_', '$':
		n.attached = true
	case ' ':
		n.continued = digit.has(further) && n.start == first
	}
	return true
}

// startsAmongNumbers reports whether a group that follows another and a space could
// start a value. In a table of figures, only a form that needs no context can.
func (f *finder) startsAmongNumbers(first, end int) bool {
	if end-first >= 12 || at(f.text, end) != ' ' {
		return true
	}
	if end-first != 4 {
		return false
	}
	prefix := value(f.text[first:end])
	// The third of three like groups is inside something, unless a card has just ended there.
	inside := at(f.text, first-6) == ' ' && digit.back(f.text, first-6, first-11) == first-10 && digit.all(f.text[first-5:first-1])
	return (!inside || f.cardEnd == first-1) && (isIssued(prefix, 16) || isIssued(prefix, 15) || isIssued(prefix, 14))
}

// read collects groups. It ends before a group that belongs to what follows, such as a time.
func (n *number) read(text string, start, end int) {
	g := group{start: start, size: end - start, separator: ' ', bracketed: at(text, start-1) == '(' && at(text, end) == ')' || text[n.start] == '('}
	for {
		n.groups[n.count] = g
		n.count++
		n.digits += g.size
		n.end = end
		next := end
		if g.bracketed {
			next++
		}
		separator := byte(' ')
		if c := at(text, next); c == ' ' || c == '-' || c == '.' {
			separator, next = c, next+1
		} else if c >= 0x80 {
			if size := wideDash(text[next:]); size > 0 {
				separator, next = '-', next+size
			} else {
				next += wideSpace(text[next:])
			}
		}
		bracketed := at(text, next) == '(' && n.count == 1
		if bracketed {
			next++
		}
		if !digit.has(at(text, next)) {
			return
		}
		end = digit.skip(text, next)
		if bracketed && at(text, end) != ')' {
			return
		}
		if separator == ' ' {
			joined := n.count > 1 && g.separator != ' ' && n.digits >= 7
			if c := at(text, end); joined || oneOf(c, ":/") && digit.has(at(text, end+1)) || letter.has(c) && c != 'x' {
				return
			}
		}
		if n.count == maxGroups || n.digits+end-next > maxDigits {
			n.cut = true
			return
		}
		g = group{next, end - next, separator, bracketed}
	}
}

// wideSpace measures a thin or no-break space that opens text.
func wideSpace(text string) int {
	for _, s := range [...]string{"\u00a0", "\u202f", "\u2009", "\u2007"} {
		if strings.HasPrefix(text, s) {
			return len(s)
		}
	}
	return 0
}

// wideDash measures what a word processor makes of a hyphen, if that opens text.
func wideDash(text string) int {
	if r, size := utf8.DecodeRuneInString(text); r >= '\u2010' && r <= '\u2013' || r == '\u2212' {
		return size
	}
	return 0
}

// keep drops all but the first count groups.
func (n *number) keep(count int) {
	for ; n.count > count; n.count-- {
		n.digits -= n.groups[n.count-1].size
	}
	n.end = n.groups[count-1].start + n.groups[count-1].size
}

// shaped reports whether the groups from the i-th on start with these sizes.
func (n *number) shaped(i int, sizes ...int) bool {
	if n.count < i+len(sizes) {
		return false
	}
	for j, size := range sizes {
		if n.groups[i+j].size != size {
			return false
		}
	}
	return true
}

// separator returns what divides all the groups, or 0 if that varies.
func (n *number) separator() byte {
	for i := 2; i < n.count; i++ {
		if n.groups[i].separator != n.groups[1].separator {
			return 0
		}
	}
	return n.groups[1].separator
}

// endsAt reports whether a number can end at text[end], not being part of a longer code or a decimal.
func endsAt(text string, end int) bool {
	c, next := at(text, end), at(text, end+1)
	return !word.has(c) && (c != '.' || !digit.has(next)) && (c != '-' || !alnum.has(next))
}
