package label

import "strings"

// statements reads each INSERT, and each COPY of a dump, wherever in a line it starts.
func (r *reader) statements() {
	for _, opener := range [...]string{"INTO", "into "[1:], "COPY "} { // one pass finds "Into" too
		r.after(opener, r.statement)
	}
}

// statement reads a table's name, its columns and its rows, and returns where it stopped.
func (r *reader) statement(i int) int {
	const quotes = "\"`[]\\"
	text := r.text
	i = skip(text, i, isSpace)
	end := skip(text, i, func(c byte) bool { return inName(c) || strings.IndexByte(quotes, c) >= 0 })
	table := strings.TrimSuffix(strings.Trim(text[i:end], quotes), "s")
	columns, i := r.tuple(nil, end)
	if len(columns) == 0 {
		return i
	}
	row := func(cells []Field) {
		defer r.closeTo(len(r.records))
		if len(cells) <= len(columns) && r.open(table) {
			for n, c := range cells {
				if c.Key = strings.Trim(text[columns[n].Start:columns[n].End], quotes); !c.Loose {
					r.value(c)
				}
			}
		}
	}
	var cells []Field
	switch i = skip(text, i, isSpace); {
	case strings.HasPrefix(text[i:], "FROM stdin"):
		for i = min(lineEnd(text, i)+1, len(text)); i < len(text) && !strings.HasPrefix(text[i:], `\.`); {
			cells, i = r.split(cells[:0], i, '\t')
			if row(cells); len(cells) != len(columns) {
				break
			}
		}
	case strings.EqualFold(text[i:skip(text, i, isLetter)], "values"):
		for i += len("values"); ; i++ {
			cells, i = r.tuple(cells[:0], i)
			row(cells)
			if i = skip(text, i, isSpace); at(text, i) != ',' {
				break
			}
		}
	}
	return i
}

// tuple appends the members of the list in brackets at i. One that is no string or number is Loose.
func (r *reader) tuple(cells []Field, i int) ([]Field, int) {
	text := r.text
	if i = skip(text, i, isSpace); at(text, i) != '(' {
		return cells, i
	}
	var literal Field
	for start, depth := i+1, 0; i < len(text) && text[i] != ';'; i++ {
		switch c := text[i]; {
		case c == '\'':
			from := i + 1
			for i++; i < len(text) && (text[i] != c || at(text, i+1) == c); i++ {
				if text[i] == c || text[i] == '\\' {
					i++
				}
			}
			if literal.End == 0 && (depth == 1 || depth == 2 && text[from-2] == '(') { // or a function's first argument
				literal = Field{Start: from, End: min(i, len(text))}
			}
		case c == '(':
			depth++
		case c == ')' && depth > 1:
			depth--
		case c == ')' || c == ',' && depth == 1:
			if literal.End == 0 {
				from, to, quoted := trim(text, start, i)
				literal = Field{Start: from, End: to, Loose: !quoted && !isDigit(at(text, from))}
			}
			if len(cells) < maxMembers {
				cells = append(cells, literal)
			}
			if literal, start = (Field{}), i+1; c == ')' {
				return cells, start
			}
		}
	}
	if literal.End > 0 { // the statement is cut off
		cells = append(cells, literal)
	}
	return cells, min(i, len(text))
}
