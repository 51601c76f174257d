package redact

// wrapEnd passes a line break at i, with the indent and the marks of a quoted mail after it. It returns i if there is none.
func wrapEnd(text string, i int) int {
	j := i
	if at(text, j) == ' ' {
		j++
	}
	if at(text, j) == '\r' {
		j++
	} else if hasFold(text, j, `\r`) {
		j += 2
	}
	if at(text, j) == '\n' {
		j++
	} else if hasFold(text, j, `\n`) {
		j += 2
	} else {
		return i
	}
	for limit := j + 8; j < limit && oneOf(at(text, j), "> "); {
		j++
	}
	return j
}

// wrapped tries n again with the groups that open the next line. Rows of figures look the same, so it asks for more.
func (f *finder) wrapped(n *number) bool {
	text := f.text
	end := hyphen.skip(text[:min(n.end+1, len(text))], n.end)
	next := wrapEnd(text, end)
	if next == end || !digit.has(at(text, next)) || n.cut || n.continued || n.count == maxGroups || n.digits >= 16 || !n.plus && n.groups[0].size != 4 {
		return false
	}
	whole := *n
	whole.read(text, next, digit.skip(text, next))
	var found bool
	if n.plus {
		found = f.personal&phones != 0 && n.digits < 10 && whole.digits >= 11 && whole.digits <= 12 && f.phone(&whole)
	} else {
		inSentence := at(text, n.start-1) == ' ' && lower.has(at(text, n.start-2)) && whole.digits <= 16 && !whole.cut
		found = f.personal&cards != 0 && whole.digits >= 14 && (inSentence || f.cuesBefore(n.start).far&cards != 0) && f.card(&whole)
	}
	if found {
		*n = whole
	}
	return found
}
