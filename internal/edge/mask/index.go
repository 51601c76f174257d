package mask

import (
	"unicode/utf8"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/redact"
)

const (
	// pieceSize bounds the work at each byte of text. A longer value is searched
	// for as overlapping pieces, so a long quotation from it is found too.
	pieceSize = 128

	// Below these lengths, in bytes, a value counts only as a whole word.
	minInsideWord         = 6
	minPersonalInsideWord = 8
)

// An index finds many exact values in one pass. Two bit filters pass over most
// bytes of the text, and the rest cost one binary search. Unlike an Aho-Corasick
// automaton it needs no memory for each byte of a value, and a noLog value may
// run to megabytes. The zero value is empty.
type index struct {
	values map[string]label
	fresh  []string // values not yet cut into pieces, which waits for a search
	byText map[string]piece
	table  *table // nil after a change
	parts  *index // the words of the people's names among values
}

type piece struct {
	text string
	label
	word   bool
	parent int // in a table, the longest piece that is a prefix of this one, or -1
}

func (x *index) addItem(item Item) {
	l := label{item.Kind, personal}
	if item.Secret {
		l.class = secret
	}
	x.add(jsonv.Text(item.Value), l)
}

// add makes value searchable, as it is and as JSON and URLs spell it.
func (x *index) add(value string, l label) {
	if x.values == nil {
		x.values, x.byText = map[string]label{}, map[string]piece{}
	}
	if old, ok := x.values[value]; !ok || l.replaces(old) {
		x.values[value] = l
		if l.kind == redact.Person {
			x.addName(value)
		} else if !isOneCharacter(value) {
			x.fresh = append(x.fresh, value)
		}
	}
}

func isOneCharacter(text string) bool {
	_, size := utf8.DecodeRuneInString(text)
	return size == len(text)
}

func (x *index) cut(value string, l label) {
	word := len(value) < minInsideWord || l.class == personal && len(value) < minPersonalInsideWord
	spellings := forms(value)
	if l.kind == redact.Person {
		word, spellings = true, append(spellings, joinedForms(value)...)
	}
	for _, spelling := range spellings {
		for end := 0; end < len(spelling); {
			end = min(max(end-1, 0)+pieceSize, len(spelling))
			text := spelling[max(0, end-pieceSize):end]
			if old, ok := x.byText[text]; !ok || l.replaces(old.label) {
				x.byText[text], x.table = piece{text: text, label: l, word: word}, nil
			}
		}
	}
}

// replaces chooses between two labels of one value, whatever order they come in.
// A kind that the run already gave a value beats the catch-all for credentials.
func (l label) replaces(old label) bool {
	if l.class != old.class {
		return l.class > old.class
	}
	return l.kind != credential && (old.kind == credential || l.kind < old.kind)
}

// finish makes x ready to search. Until the next add, searching changes nothing.
func (x *index) finish() {
	if x.parts != nil {
		x.parts.finish()
	}
	if len(x.fresh) == 0 {
		return
	}
	for _, value := range x.fresh {
		x.cut(value, x.values[value])
	}
	if x.fresh = nil; x.table == nil {
		x.table = newTable(x.byText)
	}
}

// find returns the values in text that lie outside the sorted placeholders.
func (x *index) find(text string, placeholders []span) []span {
	// One character counts only as a whole text: "I" and "a" are words too.
	if isOneCharacter(text) {
		if l, ok := x.values[text]; ok {
			return []span{newSpan(0, len(text), l)}
		}
		return nil
	}
	if x.finish(); x.table == nil {
		return nil
	}
	var spans []span
	from := 0
	for _, p := range placeholders {
		spans = x.table.search(spans, text[:p.start], from)
		from = p.end
	}
	return x.table.search(spans, text, from)
}
