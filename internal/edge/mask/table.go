package mask

import (
	"hash/maphash"
	"maps"
	"math/bits"
	"slices"
	"strings"
)

// prefixWidths are the lengths of prefix that an index filters on, longest first.
var prefixWidths = [...]int{16, 6, 2}

// A table is the searchable form of an index.
type table struct {
	pieces   []piece                 // sorted by text
	pairs    [1 << 16 / 64]uint64    // the first two bytes of each piece
	prefixes []uint64                // a hash of the widest prefix of each piece
	widths   [len(prefixWidths)]bool // which widths are in use
	seed     maphash.Seed
}

func newTable(byText map[string]piece) *table {
	t := &table{prefixes: make([]uint64, 1<<bits.Len(uint(len(byText)))), seed: maphash.MakeSeed()}
	t.pieces = slices.SortedFunc(maps.Values(byText), func(a, b piece) int { return strings.Compare(a.text, b.text) })
	for i := range t.pieces {
		p := &t.pieces[i]
		for p.parent = i - 1; p.parent >= 0 && !strings.HasPrefix(p.text, t.pieces[p.parent].text); {
			p.parent = t.pieces[p.parent].parent
		}
		pair := uint(p.text[0])<<8 | uint(p.text[1])
		t.pairs[pair/64] |= 1 << (pair % 64)
		w := slices.IndexFunc(prefixWidths[:], func(width int) bool { return width <= len(p.text) })
		word, bit := t.prefixBit(p.text[:prefixWidths[w]])
		*word |= bit
		t.widths[w] = true
	}
	return t
}

func (t *table) prefixBit(prefix string) (word *uint64, bit uint64) {
	h := maphash.String(t.seed, prefix)
	return &t.prefixes[h/64&uint64(len(t.prefixes)-1)], 1 << (h % 64)
}

// search extends spans by the pieces in text[from:].
func (t *table) search(spans []span, text string, from int) []span {
	for i := from; i+1 < len(text); i++ {
		if pair := uint(text[i])<<8 | uint(text[i+1]); t.pairs[pair/64]&(1<<(pair%64)) != 0 && t.mayOpen(text[i:]) {
			spans = t.match(spans, text, i)
		}
	}
	return spans
}

func (t *table) mayOpen(text string) bool {
	for w, width := range prefixWidths {
		if t.widths[w] && width <= len(text) {
			if word, bit := t.prefixBit(text[:width]); *word&bit != 0 {
				return true
			}
		}
	}
	return false
}

// match extends spans by every piece that starts at text[start], since a short
// secret may open a longer value. All are prefixes of the last piece that does
// not sort after the text.
func (t *table) match(spans []span, text string, start int) []span {
	rest := text[start:]
	i, exact := slices.BinarySearchFunc(t.pieces, rest, func(p piece, rest string) int { return strings.Compare(p.text, rest) })
	if !exact {
		i--
	}
	for i >= 0 && !strings.HasPrefix(rest, t.pieces[i].text) {
		i = t.pieces[i].parent
	}
	for ; i >= 0; i = t.pieces[i].parent {
		p := &t.pieces[i]
		if end := start + len(p.text); !p.word || isWord(text, start, end) {
			spans = extend(spans, newSpan(start, end, p.label))
		}
	}
	return spans
}
