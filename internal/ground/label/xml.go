package label

import "strings"

func inTagName(c byte) bool { return inName(c) || c == ':' }

// element reads the XML or HTML tag at i and the text after it, and returns where it stopped.
func (r *reader) element(i int) int {
	text := r.text
	if at(text, i+1) == '/' {
		end := skip(text, i+2, inTagName)
		r.endElement(text[i+2 : end])
		return end
	}
	end := skip(text, i+1, inTagName)
	name := text[i+1 : end]
	if c := at(text, end); !isLetter(at(name, 0)) || c != '>' && c != '/' && !isSpace(c) || !r.open(name) {
		return end
	}
	r.top().element = true
	if isCell(name) && len(r.grid.cells) < maxMembers {
		r.grid.cells = append(r.grid.cells, Field{})
	}
	i = r.attributes(end)
	if at(text, i) != '>' || isVoid(name) {
		r.closeTo(len(r.records) - 1)
		return i
	}
	start, closer := i+1, "<"
	if j := skip(text, start, isSpace); strings.HasPrefix(text[j:], "<![CDATA[") {
		start, closer = j+len("<![CDATA["), "]]>"
	}
	const longest = 512
	n := strings.Index(text[start:min(start+longest, len(text))], closer)
	if n < 0 || closer == "<" && at(text, start+n+1) != '/' {
		return start
	}
	f := Field{}
	f.Start, f.End, _ = trim(text, start, start+n)
	if cells := r.grid.cells; len(cells) > 0 && cells[len(cells)-1].End == 0 {
		cells[len(cells)-1] = f
	}
	if len(r.members) > r.top().first {
		r.value(f) // an attribute may name it
	}
	// An element that holds only text is a member of the one around it.
	r.closeTo(len(r.records) - 1)
	f.Key = name
	r.value(f)
	if r.open(name) {
		r.top().element = true
	}
	return start
}

// attributes reads those of the open element, and returns where they end.
func (r *reader) attributes(i int) int {
	for text := r.text; ; {
		i = skip(text, i, isSpace)
		end := skip(text, i, inTagName)
		if end == i {
			return i
		}
		key := text[i:end]
		if i = end; at(text, end) == '=' {
			var f Field
			f, i, _ = r.scalar(skip(text, end+1, isSpace))
			f.Key = key
			r.value(f)
		}
	}
}

func (r *reader) endElement(name string) {
	// HTML leaves elements open, so the one that ends need not be the innermost.
	for n := len(r.records) - 1; n > max(len(r.records)-8, 0); n-- {
		if r.records[n].element && r.records[n].key == name {
			r.closeTo(n)
			break
		}
	}
	switch g := &r.grid; {
	case strings.EqualFold(name, "tr"), strings.EqualFold(name, "dd"):
		g.row(r, "", g.cells)
		g.cells = g.cells[:0]
	case strings.EqualFold(name, "table"):
		*g = grid{}
	}
}

func isCell(name string) bool {
	return len(name) == 2 && (name[0]|0x20 == 't' && (name[1]|0x20 == 'd' || name[1]|0x20 == 'h') || name == "dt" || name == "dd")
}

func isVoid(name string) bool {
	return name == "br" || name == "hr" || name == "img" || name == "input" || name == "meta" || name == "link"
}
