package label

import (
	"regexp"
	"strings"
)

var insertion = regexp.MustCompile(`^(?i)insert\s+into\s+[^\s(]{1,128}\s*\(([^()]+)\)\s*values`)

// insert labels the literals of an SQL INSERT at i by its columns. Its lines are still to be read, since a literal may hold a document.
func (r *reader) insert(i int) {
	text := r.text
	if i = skip(text, i, func(c byte) bool { return c == ' ' || c == '\t' }); i < r.inserted || at(text, i)|0x20 != 'i' || at(text, i+5)|0x20 != 't' {
		return
	}
	m := insertion.FindStringSubmatch(text[i:min(len(text), i+maxMembers*maxKey)])
	if m == nil {
		return
	}
	var g grid
	for column := range strings.SplitSeq(m[1], ",") {
		g.header = append(g.header, strings.Trim(column, " \t\r\n\"`[]"))
	}
	between := func(c byte) bool { return isSpace(c) || c == ',' }
	var cells []Field
	for i = skip(text, i+len(m[0]), between); at(text, i) == '('; i = skip(text, i, between) {
		cells, i = r.tuple(cells[:0], i+1)
		g.row(r, "", cells)
	}
	r.inserted = i
}

// tuple appends the cells of a row of values, which may be cut off, and returns its end. A cell that is no string or number, such as NULL or $1, is empty.
func (r *reader) tuple(cells []Field, i int) ([]Field, int) {
	text := r.text
	var cell Field
	for start, depth := i, 0; ; i++ {
		switch c := at(text, i); {
		case c == '\'':
			from := i + 1
			if i = endOfString(text, from); depth == 0 {
				cell = Field{Start: from, End: i}
			}
		case c == '(':
			depth++
		case c == ')' && depth > 0:
			depth--
		case c == ')' || c == ',' && depth == 0 || i >= len(text):
			if from, to, _ := trim(text, start, min(i, len(text))); cell.End == 0 && isDigit(at(text, from)) {
				cell = Field{Start: from, End: to}
			}
			if len(cells) < maxMembers {
				cells = append(cells, cell)
			}
			if start, cell = i+1, (Field{}); c != ',' {
				return cells, min(start, len(text))
			}
		}
	}
}

// endOfString passes over quotes that are doubled, or escaped as MySQL does it.
func endOfString(text string, i int) int {
	for ; i < len(text) && (text[i] != '\'' || at(text, i+1) == '\''); i++ {
		if text[i] == '\\' || text[i] == '\'' {
			i++
		}
	}
	return min(i, len(text))
}
