package label

import "strings"

// read goes through the text line by line, and hands over to a format wherever one starts.
func (r *reader) read() {
	text := r.text
	r.statements()
	r.questions()
	for i := len(text) - len(strings.TrimPrefix(text, "\ufeff")); i < len(text); {
		end := lineEnd(text, i)
		if next := r.table(i, end); next > i {
			i = next
		} else {
			i = r.line(i, end) + 1
		}
	}
	r.closeTo(0)
}

// after calls read at the end of each word in the text, and goes on from where that stopped.
func (r *reader) after(word string, read func(int) int) {
	for i := 0; ; {
		n := strings.Index(r.text[i:], word)
		if n < 0 {
			return
		}
		i = read(i + n + len(word))
	}
}

func lineEnd(text string, i int) int {
	if n := strings.IndexByte(text[i:], '\n'); n >= 0 {
		return i + n
	}
	return len(text)
}

// marks are the bytes at which a line may have something to read.
var marks = [256]bool{':': true, '=': true, '<': true, '{': true, '[': true}

// line reads YAML, headers, forms and settings, and returns the end of the last line that it read.
func (r *reader) line(start, end int) int {
	text := r.text
	first := skip(text[:end], start, isSpace)
	if first == end {
		return end
	}
	indent, item := first-start+1, text[first] == '-' && at(text, first+1) == ' '
	// The items of a list may stand right below its key.
	for top := r.top(); top.indent > indent || top.indent == indent && (!item || top.key == ""); top = r.top() {
		r.closeTo(len(r.records) - 1)
	}
	if item {
		if first += 2; r.top().indent > 0 || roleOf(text[first:skip(text, first, inName)])&tag != 0 {
			r.block("", indent)
		}
	}
	keyed := false
	for i, from := first, first; i < end; {
		c := text[i]
		if !marks[c] {
			i++
			continue
		}
		next := i + 1
		switch c {
		case '<':
			next = r.element(i)
		case '{', '[':
			if opensJSON(text, i) {
				next = r.json(i, "")
			}
		default:
			if key, opens := keyBefore(text, from, i); key != "" {
				next, keyed = r.pair(key, i, end, indent, opens && from == first), true
			}
		}
		keyed = keyed || next > i+1
		if i = max(next, i+1); i > end {
			end = lineEnd(text, min(i, len(text)))
		}
		from = i
	}
	if !keyed && r.top().indent > 0 {
		r.loose("", first, end)
	}
	return end
}

func (r *reader) block(key string, indent int) {
	if r.open(key) {
		r.top().indent = indent
	}
}

func (r *reader) loose(key string, start, end int) {
	start, end, quoted := trim(r.text, start, end)
	r.value(Field{Start: start, End: end, Key: key, Loose: !quoted})
}

// keyBefore returns the name before the sign at i, and whether nothing else lies between it and from.
func keyBefore(text string, from, i int) (key string, opens bool) {
	if next := at(text, i+1); next == text[i] || next == '/' && text[i] == ':' || text[i] == ':' && isDigit(next) && isDigit(at(text, i-1)) {
		return "", false
	}
	end := i
	for end > from && strings.IndexByte(" *\"']", text[end-1]) >= 0 {
		end--
	}
	if strings.HasSuffix(text[from:end], "%5D") { // as forms post customer[dob]
		end -= len("%5D")
	}
	start, words := end, 0
	if floor := max(from, end-maxKey); text[i] == ':' && at(text, end-1) == ')' { // a hint, as in "Code (3 digits, on the back):"
		if n := strings.LastIndex(text[floor:end], " ("); n > 0 {
			start = floor + n
		}
	}
	for ; start > max(from, end-maxKey); start-- {
		if c := text[start-1]; c == ' ' && text[i] == ':' && words < 4 && at(text, start-2) != ' ' {
			words++
		} else if !inName(c) && c != '[' && (text[i] != ':' || strings.IndexByte("'/#()", c) < 0) {
			break
		}
	}
	if at(text, start-1) == '%' && strings.HasPrefix(text[start:end], "5B") {
		start += len("5B")
	}
	return strings.TrimLeft(text[start:end], " "), start-from <= 2
}

// pair reads the value after the sign at i, and returns where to go on.
func (r *reader) pair(key string, sign, end, indent int, opens bool) int {
	text := r.text[:end]
	if text[sign] == '=' && at(text, sign+1) == '>' { // Ruby and PHP
		sign++
	}
	i := skip(text, sign+1, func(c byte) bool { return isSpace(c) || c == '*' })
	switch c := at(text, i); {
	case i == end || (c == '|' || c == '>') && skip(text, i+1, func(c byte) bool { return c == '-' || isSpace(c) }) == end:
		if text[sign] == ':' && opens && !strings.HasPrefix(key, "case ") {
			r.below(key, end, indent)
		}
		return end
	case c == '{' && opensJSON(r.text, i), c == '[' && (opensJSON(r.text, i) || isDigit(at(text, i+1))):
		return r.json(i, key)
	case c == '"' || c == '\'':
		f, next, ok := r.scalar(i)
		// In `"name: " + name + "!"` the first quote closes a string.
		if f.Key = key; ok && strings.IndexByte(" ),;+", at(r.text, f.Start)) < 0 {
			r.value(f)
		}
		return next
	case text[sign] == '=' && i == sign+1:
		stop := skip(text, i, func(c byte) bool { return !isSpace(c) && c != '&' && c != ';' && c != '=' })
		if opens && !strings.Contains(text[stop:min(end, stop+2*maxKey)], "=") && end-stop < 2*maxKey {
			stop = end // a line of settings, and not one of a log
		}
		r.loose(key, i, stop)
		return i
	}
	r.loose(key, i, valueEnd(text, i))
	return i
}

// below gives a key that ends its line the lines that are indented under it, or else the next, as in a form.
func (r *reader) below(key string, end, indent int) {
	if end == len(r.text) {
		return
	}
	stop := lineEnd(r.text, end+1)
	line := r.text[end+1 : stop]
	if first := skip(line, 0, isSpace); first >= indent || at(line, first) == '-' {
		r.block(key, indent)
	} else if !strings.Contains(line, ":") {
		r.loose(key, end+1, stop)
	}
}

// valueEnd finds the end of an unquoted value: that of its line, or where the next caption starts.
func valueEnd(line string, start int) int {
	divide := 0
	for i := start; i < len(line); i++ {
		switch c := line[i]; {
		case c == '|' || c == '\t' || c == '<' && at(line, i+1) != 0xFF || c == '#' && line[i-1] == ' ' && at(line, i+1) == ' ',
			c == '[' && strings.HasPrefix(line[i:], "[mailto:"):
			return i
		case c == ',' || c == ';' || c == ' ' && at(line, i+1) == ' ' || c == '.' && at(line, i+1) == ' ':
			divide = i
		case (c == ':' && !isDigit(at(line, i+1)) || c == '=') && divide > 0:
			return divide
		case c == ':' && !isDigit(line[i-1]) || c == '=':
			return start + max(strings.LastIndexByte(line[start:i], ' '), 0)
		case i-start > 4*maxKey:
			return i
		}
	}
	return len(line)
}
