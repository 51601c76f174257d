package mask

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/ledger"
)

const (
	// lookBack is how much released text, in bytes, detectors get at least. They also get the rest of its paragraph.
	lookBack = 512
	// maxHeld is how much text may be held back before the rest is left to the whole reply.
	maxHeld = 16 << 10
	// minBegun is how many bytes in the middle of a word count as the start of a known value.
	minBegun = 3
)

// A Sluice lets through the part of a model's unfinished reply that a Person may read, however the reply
// goes on. It stops at a secret, a noLog value, and a placeholder that is not of personal data. It stores nothing.
type Sluice struct {
	b     *Boundary
	known []*index
	// released counts the bytes that have been let through.
	released int
}

// Sluice returns one for a reply. It uses b, which nothing else may meanwhile.
func (b *Boundary) Sluice(ctx context.Context) (*Sluice, error) {
	err := b.recall(ctx, []*leaf{{text: strings.Repeat(" ", minInsideWord)}})
	if err == nil {
		err = b.noLog.learn(ctx, b, b.recalls)
	}
	return &Sluice{b: b, known: slices.Concat(tiers{&b.known, &b.noLog.parts}, b.recalled.found, b.recalled.parts, b.noLogLeaves())}, err
}

// Release takes the reply so far, and returns what may follow the text that it returned before.
// Placeholders in it are whole, and not restored.
func (s *Sluice) Release(ctx context.Context, reply string) (string, error) {
	if len(reply) <= s.released || len(reply)-s.released > maxHeld {
		return "", nil
	}
	from := max(strings.LastIndex(reply[:max(s.released-lookBack, 0)], "\n\n"), 0)
	text, start := reply[from:], s.released-from
	end, err := s.beforePlaceholder(ctx, text, start)
	if err != nil {
		return "", err
	}
	end = min(end, beforeWord(text), beforeRow(text), start+beforeBlock(text[start:]), s.beforeKnown(text))
	for _, probe := range slices.Concat(probes, rowEnds(text)) {
		if end > start {
			end = min(end, s.beforeSecret(ctx, text+probe))
		}
	}
	for _, p := range shapes(text) {
		if p.start < end && end < p.end {
			end = p.start
		}
	}
	for end > start && end < len(text) && !utf8.RuneStart(text[end]) {
		end--
	}
	end = max(end, start)
	s.released = from + end
	return text[start:end], nil
}

// beforeSecret masks text as a reply is masked, but in a vault that is thrown away, and measures what a Person gets unchanged.
func (s *Sluice) beforeSecret(ctx context.Context, text string) (n int) {
	scratch := New(NewVault(nowhere{}, "", make([]byte, keySize)), Config{Scanner: s.b.config.Scanner})
	shown, err := In(ctx, scratch, text, Source{Own: true, Whole: true})
	if err == nil {
		shown, err = Out(ctx, scratch, shown, Person)
	}
	for err == nil && n < min(len(text), len(shown)) && text[n] == shown[n] {
		n++
	}
	return n
}

type nowhere struct{}

func (nowhere) PutValues(context.Context, string, []ledger.Value) ([]string, error) { return nil, nil }

func (nowhere) Values(context.Context, string, ledger.ValueFilter) ([]ledger.Value, error) {
	return nil, nil
}

func (s *Sluice) beforePlaceholder(ctx context.Context, text string, start int) (int, error) {
	items, err := s.b.get(ctx, placeholder.All(text[start:]))
	for _, p := range shapes(text[start:]) {
		if item, ok := items[text[start+p.start:start+p.end]]; !ok || item.Secret || placeholder.Reserved(item.Kind) || isFile(item) {
			return start + p.start, err
		}
	}
	return len(text), err
}

// beforeKnown finds the first credential, secret or noLog value of the run that text holds, or ends in the beginning of.
func (s *Sluice) beforeKnown(text string) int {
	end, own := len(text), shapes(text)
	for _, x := range s.known {
		for _, found := range x.find(text, own) {
			if found.class > personal {
				end = min(end, found.start)
			}
		}
		x.finish()
		for i := max(len(text)-pieceSize, 0); i < end && x.table != nil; i++ {
			if (len(text)-i >= minBegun || isWord(text, i, len(text))) && x.table.begins(text[i:]) {
				end = i
			}
		}
	}
	return end
}

// begins reports whether a value that no Person gets starts with prefix.
func (t *table) begins(prefix string) bool {
	i, _ := slices.BinarySearchFunc(t.pieces, prefix, func(p piece, prefix string) int { return strings.Compare(p.text, prefix) })
	for ; i < len(t.pieces) && strings.HasPrefix(t.pieces[i].text, prefix); i++ {
		if t.pieces[i].class > personal {
			return true
		}
	}
	return false
}
