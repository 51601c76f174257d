package mask

import (
	"context"
	"encoding/json"
	"index/suffixarray"
	"sort"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

// minQuotation is the shortest start or end of a text, in bytes, that is not taken to match readable text by chance.
const minQuotation = 24

// Derivation is what is known of the expression that made a value. No detector knows a
// masked value that has been cut up or respelt, so whatever the value holds beyond the
// readable text that went into it is masked too.
type Derivation struct {
	// Key, if set, reports whether a text is a key of an object that was read in part.
	Key func(string) bool

	source string
	// converts is set if a number in the value may come from a masked one.
	converts bool
	kind     string
	// leaves are the strings, keys and numbers that can be read in the run's records.
	leaves map[string]bool
	// blind are those that the expression gave only when run on placeholders, which it may have cut up.
	blind map[string]bool
	// readable is their text, and hidden that of the masked values, both in lower case.
	readable, hidden corpus
}

// Derive describes an expression by its source, what it gave when run on placeholders, and
// the values that it read, all masked. converts is set if it can make a number from text.
func (b *Boundary) Derive(ctx context.Context, source string, converts bool, blind json.RawMessage, masked ...json.RawMessage) (*Derivation, error) {
	d := &Derivation{source: source, converts: converts, leaves: map[string]bool{}, blind: map[string]bool{}}
	all := jsonv.Encode(append(masked, jsonv.Encode(source)))
	items, err := b.reach(ctx, placeholder.All(string(all)), Worker.opens)
	if err != nil {
		return nil, err
	}
	d.read(all, d.leaves)
	for _, item := range items {
		d.take(item)
	}
	d.read(blind, d.blind)
	return d, nil
}

func (d *Derivation) take(item Item) {
	switch {
	case isFile(item):
		f, _ := readFile(item) // one that cannot be read explains nothing
		d.read(jsonv.Encode(f.texts()), d.leaves)
	case isContainer(item.Kind):
		d.read(item.Value, d.leaves)
	case !placeholder.Reserved(item.Kind) && !item.Secret:
		d.hidden.add(jsonv.Text(item.Value))
		d.converts = d.converts || jsonv.Type(item.Value) == "number"
		if d.kind != "" && d.kind != item.Kind {
			item.Kind = anyPersonal
		}
		d.kind = item.Kind
	}
}

func (d *Derivation) read(masked json.RawMessage, into map[string]bool) {
	scalars(string(masked), func(string) bool { return true }, func(text string) {
		if !d.leaves[text] && !into[text] {
			into[text] = true
			d.readable.add(rename(text, func(string) string { return "\x00" }))
		}
	})
}

// cover masks what is left unexplained in a leaf that has been masked as any other.
func (d *Derivation) cover(m *masker, l *leaf) {
	kind := usableKind(d.kind)
	switch {
	case d.leaves[l.masked], d.Key != nil && d.Key(l.masked), d.blind[l.masked] && (l.number || !d.hidden.has(lower(l.masked))):
	case l.number:
		if d.converts && l.masked == l.text {
			l.masked = m.put(kind, false, json.RawMessage(l.text))
		}
	case !strings.Contains(d.source, `"`+l.masked+`"`) && !strings.Contains(d.source, "'"+l.masked+"'"):
		var unexplained []span
		from, text := 0, l.masked
		for _, next := range append(shapes(text), span{start: len(text)}) {
			if start, end := d.unexplained(text[from:next.start]); start < end {
				unexplained = append(unexplained, newSpan(from+start, from+end, label{kind, personal}))
			}
			from = next.end
		}
		l.masked = m.replace(text, merge(text, unexplained), nil)
	}
}

// unexplained returns the part of a text with no placeholder that may come from a masked value.
func (d *Derivation) unexplained(text string) (start, end int) {
	low := lower(text)
	if !strings.ContainsFunc(text, isAlphanumeric) || d.readable.has(low) && !d.hidden.has(low) {
		return 0, 0
	}
	// A text that was cut in the middle of a value still starts, or ends, with a quotation.
	head := sort.Search(len(low), func(n int) bool { return !d.readable.has(low[:n+1]) })
	if head = strings.LastIndexAny(low[:head], " \t\n") + 1; head >= minQuotation && !d.hidden.has(low[:head]) {
		start = head
	}
	end = sort.Search(len(low), func(n int) bool { return d.readable.has(low[n:]) })
	if space := strings.IndexAny(low[end:], " \t\n"); space >= 0 && len(low)-end-space >= minQuotation && !d.hidden.has(low[end+space:]) {
		return start, end + space
	}
	return start, len(low)
}

// A corpus says quickly whether some text is part of any that was added.
type corpus struct {
	text  []byte
	index *suffixarray.Index // built for the first question
}

func (c *corpus) add(text string) { c.text = append(append(c.text, lower(text)...), 0) }

func (c *corpus) has(text string) bool {
	if c.index == nil {
		c.index = suffixarray.New(c.text)
	}
	return len(c.index.Lookup([]byte(text), 1)) > 0
}

// lower changes ASCII only, as expressions do, and so keeps every offset.
func lower(text string) string {
	low := []byte(text)
	for i, c := range low {
		if 'A' <= c && c <= 'Z' {
			low[i] += 'a' - 'A'
		}
	}
	return string(low)
}
