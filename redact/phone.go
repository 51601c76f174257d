package redact

import "strings"

// phone weighs a number's form against the words around it. A form that only
// telephone numbers have needs no word. Digits in groups need one in the last few
// words, and a plain run of digits needs one right beside it.
func (f *finder) phone(n *number) bool {
	text := f.text
	distinct := n.international(text) || n.northAmerican(text)
	if !distinct && (n.continued || n.cut || n.digits > 15 || n.isSomethingElse(text)) {
		return false
	}
	end := extensionEnd(text, n.end)
	labelled := labelAfter(text, end)
	if !labelled && !endsAt(text, end) {
		return false
	}
	c := f.cuesBefore(n.start)
	switch {
	case c.unrelated && !n.plus:
		return false
	case c.near&phones != 0, labelled && (n.count > 1 || n.digits >= 10), f.continuesPhones(n.start):
	case n.attached:
		return false
	case distinct, n.national(text):
	case c.far&phones == 0 || n.count == 1 || n.isThousands(text):
		return false
	}
	f.addPersonal(n.start, end, kindPhone)
	n.end, f.phoneEnd = end, end
	return true
}

// international recognises "+" and a country code. It drops groups beyond a number's length.
func (n *number) international(text string) bool {
	first := text[n.groups[0].start:]
	if !n.plus || first[0] == '0' || n.isSomethingElse(text) {
		return false
	}
	least, most := 8, 15
	switch {
	case first[0] == '1' || first[0] == '7':
		least, most = 11, 11
	case n.count > 1:
	case strings.HasPrefix(first, "45"), strings.HasPrefix(first, "47"), strings.HasPrefix(first, "65"):
		least = 10
	default:
		least = 11 // shorter, it is more likely a signed integer
	}
	for n.digits > most && n.count > 1 && n.groups[n.count-1].separator == ' ' {
		n.keep(n.count - 1)
		n.cut = false
	}
	return n.digits >= least && n.digits <= most
}

// northAmerican recognises (415) 555-2671, 415-555-2671 and 415.555.2671, perhaps after 1 or 001.
func (n *number) northAmerican(text string) bool {
	i := 0
	if code := text[n.start : n.groups[0].start+n.groups[0].size]; code == "1" || code == "001" {
		i = 1
	}
	if !n.shaped(i, 3, 3, 4) {
		return false
	}
	area, exchange, line := n.groups[i], n.groups[i+1], n.groups[i+2]
	if text[area.start] < '2' || !area.bracketed && (line.separator == ' ' || exchange.separator != line.separator) {
		return false
	}
	n.keep(i + 3)
	return true
}

// national recognises an area code in parentheses, or one that starts with the trunk prefix 0.
func (n *number) national(text string) bool {
	area := n.groups[0]
	if n.count < 2 || area.size < 2 || area.size > 5 {
		return false
	}
	for _, g := range n.groups[1:n.count] {
		if g.size < 2 {
			return false
		}
	}
	if area.bracketed {
		return n.digits >= 8 && n.digits <= 12 && n.digits-area.size >= 6 && !isYear(text, area)
	}
	dump := n.shaped(0, 2, 2, 2, 2) && n.separator() == ' ' && !n.isFrench(text) // bytes, or a row of a table
	return text[area.start] == '0' && text[area.start+1] != '0' && n.digits >= 10 && n.digits <= 11 && !dump
}

// isFrench tells five pairs of digits from a count, a lottery's draw and a row of bytes.
func (n *number) isFrench(text string) bool {
	even, step := true, value(text[n.groups[1].start:][:2])-value(text[n.start:][:2])
	for i := 2; i < n.count; i++ {
		even = even && value(text[n.groups[i].start:][:2])-value(text[n.groups[i-1].start:][:2]) == step
	}
	isByte := func(i int) bool {
		return hex.has(at(text, i)) && hex.has(at(text, i+1)) && mixed(text[i:i+2]) && !alnum.has(at(text, i+2))
	}
	return n.count == 5 && !even && !isByte(n.end+1) && !isByte(n.start-3) && !strings.Contains(text[n.start:n.end], "00 00")
}

// isSomethingElse recognises what no word makes a telephone number: a decimal, a
// date, a range of years, a time since 1970, a version or an IP address.
func (n *number) isSomethingElse(text string) bool {
	g := &n.groups
	switch {
	case n.count == 1:
		return !n.plus && text[g[0].start] == '1' && (n.digits == 10 || n.digits == 13)
	case n.count == 2:
		return g[1].separator == '.' && (!n.plus || g[1].size != 10) || isYear(text, g[0]) && isYear(text, g[1])
	case g[0].bracketed:
		return false
	case isYear(text, g[0]) && g[1].size <= 2 && g[2].size <= 2 && (n.count == 3 || g[1].separator != ' '),
		g[0].size <= 2 && g[1].size <= 2 && isYear(text, g[2]) && !n.plus:
		return true
	case n.count == 4 && n.separator() == '.' && !n.plus:
		return max(g[0].size, g[1].size, g[2].size, g[3].size) <= 3
	}
	return false
}

func isYear(text string, g group) bool {
	return g.size == 4 && (text[g.start:g.start+2] == "19" || text[g.start:g.start+2] == "20")
}

// isThousands recognises an amount such as 1 200 000, or 120 000 000 with a currency after it.
func (n *number) isThousands(text string) bool {
	for _, g := range n.groups[1:n.count] {
		if g.size != 3 || g.separator == '-' {
			return false
		}
	}
	i := blank.skip(text, n.end)
	return n.groups[0].size == 1 || text[n.end-3:n.end] == "000" || upper.skip(text, i) == i+3 || strings.HasPrefix(text[i:], "€")
}

// extensionEnd passes "x12" or " ext. 12".
func extensionEnd(text string, end int) int {
	i := end
	if at(text, i) == ' ' {
		i++
	}
	switch {
	case hasFold(text, i, "ext"):
		if i += 3; at(text, i) == '.' {
			i++
		}
		if at(text, i) == ' ' {
			i++
		}
	case at(text, i) == 'x':
		i++
	default:
		return end
	}
	if j := digit.skip(text, i); j > i && j-i <= 6 {
		return j
	}
	return end
}

// continuesPhones reports whether start is the next item in a list of telephone numbers.
func (f *finder) continuesPhones(start int) bool {
	if f.phoneEnd == 0 || f.phoneEnd > start {
		return false
	}
	switch f.text[f.phoneEnd:start] {
	case ", ", " or ", ", or ", " / ", " to ", ", not ":
		return true
	}
	return false
}
