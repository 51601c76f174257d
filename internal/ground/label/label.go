// Package label finds what each value of a text is called, wherever its format says so: in a JSON or
// YAML key, an XML tag or attribute, a table's header, an INSERT's columns, a mail header, a form's caption,
// the question before it, or a sibling such as the name in {"name": "DB_PASSWORD", "value": …}.
// It reads broken and partial documents too, in time that grows with their length.
package label

import "strings"

// Field is a value and its label. A value with several labels comes as several fields.
type Field struct {
	Start, End int
	// Key is the name nearest to the value. Label is the one that says what it is: Key, an outer
	// name in its place ("ssn" for {"ssn": {"value": …}}), or both ("card.number").
	Key, Label string
	// Loose is set on a value that has no end but its line's, so may be code or the start of a sentence.
	Loose bool
}

// Each visits the fields of text, in no set order. All of it stands under root, which may be empty.
func Each(text, root string, visit func(Field)) {
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	r := reader{text: text, visit: visit, records: []record{{label: root}}}
	r.read()
}

// Possible is a quick test that most texts with no field fail.
func Possible(text string) bool {
	for i := range len(text) {
		if c := text[i]; c == '\n' || c == '\r' || c == '|' || c == '(' || marks[c] && (c != ':' || !isDigit(at(text, i-1)) || !isDigit(at(text, i+1))) {
			return true
		}
	}
	return false
}

// JSON is Each for one JSON value. It does not look inside strings, and gives them with their escapes.
func JSON(text, root string, visit func(Field)) {
	r := reader{text: text, visit: visit, records: []record{{label: root}}, nested: maxNested}
	r.json(0, "")
	r.closeTo(0)
}

const (
	maxKey   = 64
	maxDepth = 256
	// maxMembers is how many values of one record are read together.
	maxMembers = 128
	// maxNested is how many times a string is opened to read a document inside it.
	maxNested = 2
)

// A reader is one pass over a text. Every format gives it the same three events: open, value and close.
type reader struct {
	text    string
	visit   func(Field)
	nested  int
	records []record
	members []Field // of all open records
	grid    grid    // the HTML table that is open
	columns []Field // of the last line that was tried as a header, kept for its memory
	asked   string  // by the last message in JSON
}

// A record is an object, an element, a block of lines or a row.
type record struct {
	key, label string
	first      int // of its members
	indent     int // of the line that opened it, counted from 1; 0 if none did
	element    bool
}

func (r *reader) top() *record { return &r.records[len(r.records)-1] }

// open starts a record under key, unless records nest too deeply.
func (r *reader) open(key string) bool {
	if len(r.records) == maxDepth {
		return false
	}
	r.records = append(r.records, record{key: key, label: within(r.top().label, key), first: len(r.members)})
	return true
}

func (r *reader) value(f Field) {
	if f.End <= f.Start {
		return
	}
	if r.members = append(r.members, f); len(r.members)-r.top().first == maxMembers {
		r.flush()
	}
}

// closeTo closes records until so many are left.
func (r *reader) closeTo(n int) {
	for len(r.records) > n {
		r.flush()
		r.records = r.records[:len(r.records)-1]
	}
}

// flush labels the members of the innermost record.
func (r *reader) flush() {
	top := r.top()
	members := r.members[top.first:]
	r.members = r.members[:top.first]
	implied, asked := "", false
	for i, f := range members {
		role := roleOf(f.Key)
		f.Label = within(top.label, f.Key)
		if f.Key == "result" && len(members) == 1 && len(r.records) == 2 && top.key == "" && top.label != "" {
			f.Label = top.label // Python's MCP servers wrap a bare value so
		}
		if role&part != 0 && !asked {
			implied, asked = subject(members), true
		}
		if role&part != 0 && implied != "" && (implied != "priced" || role&tag != 0) {
			f.Label = strings.TrimSuffix(f.Label, f.Key) + implied + "." + f.Key
		}
		if f.Label != "" {
			r.visit(f)
		}
		if role&carrier != 0 {
			for _, tag := range tags(members, i) {
				if tag.End-tag.Start <= maxKey && tag.End > 0 {
					f.Label = r.text[tag.Start:tag.End]
					r.visit(f)
				}
			}
		}
	}
}

// tags returns the siblings that may name members[i]: the nearest two before it, and the nearest after.
func tags(members []Field, i int) (found [3]Field) {
	n := 0
	for j := i - 1; j >= max(i-6, 0) && n < 2; j-- {
		if role := roleOf(members[j].Key); role&tag != 0 {
			found[n], n = members[j], n+1
		} else if role&carrier != 0 && n > 0 {
			break // what lies further back names another value
		}
	}
	for j := i + 1; j < min(i+6, len(members)) && n == 0; j++ {
		if roleOf(members[j].Key)&tag != 0 {
			found[2], n = members[j], 1
		}
	}
	return found
}

// within gives the label of a key in a record.
func within(outer, key string) string {
	switch role := roleOf(key); {
	case outer == "":
	case role&(carrier|wrapper) != 0, key == "Id" && strings.HasSuffix(outer, "Acct"): // ISO 20022
		return outer
	case role&part != 0:
		return outer[max(len(outer)-maxKey, 0):] + "." + key
	}
	return key
}

func at(text string, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }
func isDigit(c byte) bool  { return c-'0' < 10 }
func isSpace(c byte) bool  { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

// inName reports whether c can be part of a name that has no quotes.
func inName(c byte) bool {
	return isLetter(c) || isDigit(c) || c == '_' || c == '-' || c == '.' || c >= 0x80 && c != 0xFF
}

func skip(text string, i int, in func(byte) bool) int {
	for i < len(text) && in(text[i]) {
		i++
	}
	return i
}

// trim drops the space, the emphasis and the quotes around a value.
func trim(text string, start, end int) (_, _ int, quoted bool) {
	for start < end && (isSpace(text[start]) || text[start] == '*') {
		start++
	}
	for start < end && (isSpace(text[end-1]) || text[end-1] == '*') {
		end--
	}
	if c := at(text, start); end-start >= 2 && (c == '"' || c == '\'' || c == '`') && text[end-1] == c {
		return start + 1, end - 1, true
	}
	return start, end, false
}
