package label

import "strings"

// opensJSON reports whether the bracket at i starts JSON, or the like of it that Python, Ruby and JavaScript print.
func opensJSON(text string, i int) bool {
	j := skip(text, i+1, isSpace)
	c := at(text, j)
	if text[i] == '[' {
		return c == '"' || c == '\'' || c == '{' || c == '[' && j-i < maxKey
	}
	return c == '"' || c == '\'' || j-i < 3 && isLetter(c) && at(text, skip(text, j, inName)) == ':'
}

// json reads the array or object at i, which stands under key, as far as it is well formed, and returns where it stopped.
func (r *reader) json(i int, key string) int {
	end, _ := r.part(i, key, nil, 0)
	return end
}

// part reads one value. g is the table that the object around it may hold.
func (r *reader) part(i int, key string, g *grid, depth int) (end int, ok bool) {
	switch at(r.text, i) {
	case '{':
		return r.object(i, key, depth)
	case '[':
		return r.array(i, key, g, false, depth)
	}
	f, end, ok := r.scalar(i)
	f.Key = key
	r.value(f)
	r.turn(f)
	return end, ok
}

func (r *reader) object(i int, key string, depth int) (_ int, ok bool) {
	defer r.closeTo(len(r.records))
	if !r.open(key) {
		return i + 1, false
	}
	var g grid // so that {"columns": […], "rows": [[…]]} is a table
	for text := r.text; ; {
		if i = skip(text, i+1, isSpace); at(text, i) == '}' {
			return i + 1, true
		}
		name, end, ok := r.scalar(i)
		if end = skip(text, end, isSpace); ok && strings.HasPrefix(text[end:], "=>") {
			end++
		} else if !ok || at(text, end) != ':' {
			return end, false
		}
		if i, ok = r.part(skip(text, end+1, isSpace), text[name.Start:name.End], &g, depth+1); !ok {
			return i, false
		}
		if i = skip(text, i, isSpace); at(text, i) != ',' {
			return min(i+1, len(text)), at(text, i) == '}'
		}
	}
}

// array reads a row of outer, if isRow is set. Otherwise it may be outer's header, or hold its rows.
func (r *reader) array(i int, key string, outer *grid, isRow bool, depth int) (_ int, ok bool) {
	if depth >= maxDepth {
		return i + 1, false
	}
	text, g := r.text, new(grid)
	if outer != nil && !isRow {
		g.header = outer.header
	}
	var cells []Field
	for flag := ""; ; {
		i = skip(text, i+1, isSpace)
		switch at(text, i) {
		case ']':
			ok = true
		case '[':
			i, ok = r.array(i, key, g, true, depth+1)
		case '{':
			start := i
			if i, ok = r.part(i, key, nil, depth+1); isHeaderKey(key) && len(cells) < maxMembers {
				cells = append(cells, r.columnName(start, i))
			}
		default:
			var f Field
			if f, i, ok = r.scalar(i); (isRow || isHeaderKey(key)) && len(cells) < maxMembers {
				cells = append(cells, f)
			}
			if f.Key = key; flag != "" { // a command line
				f.Label = flag
				r.visit(f)
			}
			if flag = ""; at(text, f.Start) == '-' && !isDigit(at(text, f.Start+1)) {
				flag = text[f.Start:f.End]
			}
			r.value(f)
		}
		if i = skip(text, i, isSpace); !ok || at(text, i) != ',' {
			break
		}
	}
	switch {
	case outer == nil || len(cells) == 0:
	case isRow:
		outer.row(r, key, cells)
	case isHeaderKey(key):
		outer.head(r, cells)
	}
	return min(i+1, len(text)), ok && at(text, i) == ']'
}

func isHeaderKey(key string) bool {
	var buf [24]byte
	switch string(fold(&buf, key)) {
	case "columns", "cols", "columnnames", "header", "headers", "headings", "fields":
		return true
	}
	return false
}

// columnName finds the name in an object that describes a column.
func (r *reader) columnName(start, end int) Field {
	if n := strings.Index(r.text[start:min(end, start+256)], `"name"`); n >= 0 {
		name, _, _ := r.scalar(skip(r.text, start+n+len(`"name"`), func(c byte) bool { return c == ':' || isSpace(c) }))
		return name
	}
	return Field{}
}

// scalar reads a string, a number or a bare word.
func (r *reader) scalar(i int) (f Field, end int, ok bool) {
	text := r.text
	mark := at(text, i)
	if mark != '"' && mark != '\'' {
		end = skip(text, i, func(c byte) bool { return inName(c) || c == '+' || c == 0xFF })
		return Field{Start: i, End: end, Loose: isLetter(mark)}, end, end > i
	}
	structured := false
	for end = i + 1; end < len(text) && text[end] != mark; end++ {
		switch text[end] {
		case '\\':
			end, structured = end+1, true
		case ':', '=', '<':
			structured = true
		case '\n':
			return Field{}, end, false
		}
	}
	end = min(end, len(text))
	if structured && r.nested < maxNested {
		r.inside(i+1, end)
	}
	return Field{Start: i + 1, End: end}, min(end+1, len(text)), true
}

// inside reads the document that a string holds.
func (r *reader) inside(start, end int) {
	inner := reader{text: unescape(r.text[start:end]), nested: r.nested + 1, records: []record{{}}, visit: func(f Field) {
		f.Start, f.End = f.Start+start, f.End+start
		r.visit(f)
	}}
	inner.read()
}

// unescape undoes the escapes that hide structure, and pads each so that no offset changes.
func unescape(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	out, open := []byte(text), false
	for i := 0; i < len(out)-1; i++ {
		if text[i] != '\\' {
			continue
		}
		switch rest := text[i+1:]; {
		case rest[0] == '"':
			if open = !open; open {
				copy(out[i:], ` "`)
			} else {
				copy(out[i:], `" `)
			}
		case rest[0] == 'n':
			copy(out[i:], "\r\n")
		case rest[0] == 'r':
			copy(out[i:], "  ")
		case rest[0] == 't':
			copy(out[i:], " \t")
		case strings.HasPrefix(rest, "u003c"):
			copy(out[i:], "     <")
		case strings.HasPrefix(rest, "u003e"):
			copy(out[i:], ">     ")
		case strings.HasPrefix(rest, "u0026"):
			copy(out[i:], "&     ")
		}
		i++
	}
	return string(out)
}
