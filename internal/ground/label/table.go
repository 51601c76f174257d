package label

import "strings"

// A grid is a table that is being read, in any format.
type grid struct {
	header []string
	rows   bool    // its first row has been read
	cells  []Field // of the HTML row that is open
}

// head takes cells as the header, if most of them can be captions and none is a number.
func (g *grid) head(r *reader, cells []Field) {
	g.header = nil
	captions := 0
	for _, c := range cells {
		if text := r.text[c.Start:c.End]; isHeading(text) {
			captions++
		} else if isDigit(at(text, 0)) && len(cells) < 4 {
			return
		}
	}
	if 2*captions > len(cells) || captions == 1 && len(cells) == 2 && cells[0].Start == cells[0].End {
		for _, c := range cells {
			g.header = append(g.header, r.text[c.Start:c.End])
		}
	}
}

// row labels cells by the header. In a row of two, the first may also be the caption of the second.
func (g *grid) row(r *reader, key string, cells []Field) {
	first := !g.rows && g.header == nil
	if g.rows = true; first {
		g.head(r, cells)
	}
	if len(cells) == 2 && (!first || g.header == nil) {
		if caption := strings.TrimSuffix(r.text[cells[0].Start:cells[0].End], ":"); isHeading(caption) && cells[1].End > cells[1].Start {
			r.visit(Field{Start: cells[1].Start, End: cells[1].End, Key: key, Label: caption})
		}
	}
	if first || g.header == nil {
		return
	}
	// A row is a record of its own, which the key of a JSON array does not name.
	row := reader{text: r.text, records: []record{{}}, members: r.members[len(r.members):], visit: func(f Field) {
		f.Key = key
		r.visit(f)
	}}
	for i, c := range cells[:min(len(cells), len(g.header))] {
		c.Key, c.Loose = g.header[i], false
		row.value(c)
	}
	row.flush()
}

// table reads the rows of text whose first line starts at i, and returns their end, or i if there is no table.
func (r *reader) table(i, lineEnd int) int {
	text := r.text
	if text[i] == '\t' && i > 0 {
		return i // code is indented by tabs
	}
	delimiter := delimiterOf(text[i:lineEnd])
	if delimiter == 0 || text[i] == '\t' && delimiter != '\t' || delimiter == ',' && isProse(text[i:lineEnd], maxMembers) {
		return i
	}
	var g grid
	cells, next := r.split(r.columns[:0], i, delimiter)
	r.columns = cells
	if g.head(r, cells); g.header == nil && (delimiter != '|' || len(cells) != 2) || delimiter == ',' && isProse(text[i:lineEnd], len(g.header)) {
		return i
	}
	columns, end := cells, i
	g.header = nil
	g.row(r, "", columns)
	for cells = nil; next < len(text); {
		start := next
		if cells, next = r.split(cells[:0], start, delimiter); strings.Trim(text[start:next], "-=+|: \t\r\n") == "" && (next-start > 2 || end > i) {
			continue // a rule, or a blank line among rows
		}
		if delimiter == ' ' {
			cells = align(cells, start, columns, i)
		}
		if len(cells) != len(columns) && (end == i || len(cells) < 2 || len(cells) > len(columns)+1 || len(cells) < len(columns)/2 || len(columns) == 2) {
			break
		}
		if row := text[start:next]; delimiter == '\n' && (strings.Trim(row, "0123456789+-./() \"\r\n") != "" || !strings.ContainsAny(row, "0123456789")) {
			break
		}
		g.row(r, "", cells)
		end = next
	}
	return end
}

// delimiterOf returns what divides the first line of a table, or 0. A space stands for a
// run of them, and a newline for a single column, which is taken only if it holds numbers.
func delimiterOf(line string) byte {
	line = strings.TrimSpace(line)
	i := skip(line[:min(len(line), maxKey)], 0, func(c byte) bool {
		return inName(c) || c == ' ' || c == '"' || c == '#' || c == '/' || c == '(' || c == ')'
	})
	switch c := at(line, i); {
	case c == ',' || c == ';' || c == '\t' || c == '|':
		return c
	case strings.Contains(line[:i], "  "):
		return ' '
	case i == len(line) && i > 0 && strings.Count(line, " ") < 3:
		return '\n'
	}
	return 0
}

// isProse tells a sentence or a list of arguments, which have a space after each comma, from a header of so many columns.
func isProse(line string, columns int) bool {
	if !strings.Contains(line, ", ") {
		return false
	}
	return isSpace(line[0]) || strings.ContainsAny(line, "(.") || strings.Count(line, " ") > 2*columns-2
}

// split appends the cells of the row at i, and returns the start of the next.
func (r *reader) split(cells []Field, i int, delimiter byte) ([]Field, int) {
	text := r.text
	blank := func(c byte) bool { return c == ' ' || c == '\r' }
	if i = skip(text, i, blank); delimiter == '|' && at(text, i) == '|' {
		i++
	}
	for {
		i = skip(text, i, blank)
		start := i
		if at(text, i) == '"' {
			i = closingQuote(text, i)
		}
		for i < len(text) && text[i] != '\n' && (text[i] != delimiter || delimiter == ' ' && at(text, i+1) != ' ') {
			i++
		}
		last := at(text, i) != delimiter || delimiter == '\n'
		if from, to, _ := trim(text, start, i); len(cells) < maxMembers && (!last || to > from || delimiter != '|' && delimiter != ' ') {
			cells = append(cells, Field{Start: from, End: to})
		}
		if i = min(i+1, len(text)); last {
			return cells, i
		}
	}
}

// closingQuote finds the end of the quoted cell at i, which may hold newlines. A stray quote ends where it starts.
func closingQuote(text string, i int) int {
	for j := i + 1; j < len(text); j++ {
		if text[j] == '"' {
			if next := at(text, j+1); next != '"' {
				if isLetter(next) || isDigit(next) {
					return i
				}
				return j
			}
			j++
		}
	}
	return i
}

// align puts the cells of a row with empty ones under the columns that they stand below.
func align(cells []Field, row int, columns []Field, header int) []Field {
	if len(cells) >= len(columns) || len(cells) < 2 {
		return cells
	}
	placed, n := make([]Field, len(columns)), 0
	for _, c := range cells {
		for n+1 < len(columns) && columns[n+1].Start-header < c.End-row && columns[n].End-header <= c.Start-row {
			n++
		}
		placed[n] = c
	}
	return placed
}
