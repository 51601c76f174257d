// Package person finds people's names in text that is written in Latin letters.
//
// The tagger is linear. It scores each word that could be part of a name by hashed features: the word, its
// spelling, what word lists and word vectors say of it, and the same of its neighbours. The program in train makes weights.bin,
// and NOTICE credits what that reads. The byte 0xFF in a text stands for a value that is masked already.
package person

import (
	"sync"
)

// Span is a name's range of bytes.
type Span struct{ Start, End int }

// Scores, in which 0 is even odds.
const (
	// A word above named is part of a name, and so is one above joined that stands beside it.
	named  = -Scale / 2
	joined = -3 * Scale
	// A word above certain is a name whatever the rest of the text makes of it, and one below doubtful speaks against its other uses.
	certain  = 2 * Scale
	doubtful = -2 * Scale
	// A word above suspected is a name where something else says that it may be.
	suspected = -7 * Scale / 2
)

// A window holds the tokens that are being scored, with their margins.
type window struct {
	tokens [512]token
	features
}

var windows = sync.Pool{New: func() any { return new(window) }}

// each visits every token of text, as w.tokens[i].
func (m *Model) each(text string, visit func(w *window, i int)) {
	w := windows.Get().(*window)
	defer windows.Put(w)
	clear(w.tokens[:margin])
	lineStart := 0
	for n, from, done := margin, 0, false; !done; {
		for ; n < len(w.tokens)-margin && !done; n++ {
			t := m.next(text, from)
			// A long line is a paragraph or a document, whatever marks it had.
			if t.line&(fresh|source) != 0 {
				lineStart = t.start
			} else if t.start-lineStart < 160 {
				t.line |= w.tokens[n-1].line & source
			}
			w.tokens[n], from, done = t, t.end, t.shape == edge
		}
		last := n - margin
		if done {
			last = n - 1
			clear(w.tokens[n : n+margin])
		}
		for i := margin; i < last; i++ {
			visit(w, i)
		}
		if !done {
			n = copy(w.tokens[:], w.tokens[last-margin:n])
		}
	}
}

// Describe visits each word of text that the tagger would score, with the numbers of its weights.
func (m *Model) Describe(text string, visit func(word Span, features []uint32)) {
	m.each(text, func(w *window, i int) {
		if t := &w.tokens[i]; t.candidate() {
			w.describe(text, w.tokens[:], i)
			visit(Span{t.start, t.end}, w.list[:w.n])
		}
	})
}

func (m *Model) score(text string, w *window, i int) int {
	t, sum := &w.tokens[i], -w.caution(i)
	if sum > -ruledOut || t.listed() {
		w.describe(text, w.tokens[:], i)
		for _, feature := range w.list[:w.n] {
			sum += int(int8(m.Weights[feature]))
		}
	}
	return max(sum, w.least(text, i))
}

// Find returns the names in text, in order. A word of a name counts wherever else the text mentions it.
func Find(text string) []Span { return trained.find(text, named) }

// Suspect is Find for a value whose label says that it may be a person's name.
func Suspect(value string) []Span { return trained.find(value, named-Scale) }

// A scored word may be part of a name.
type scored struct {
	token
	score int
	// follows is set if it can belong to one name with the scored word before it.
	follows bool
}

func (m *Model) find(text string, least int) (names []Span) {
	var words []scored
	var known map[uint32]bool
	last := 0
	m.each(text, func(w *window, i int) {
		t, p := &w.tokens[i], &w.tokens[i-1]
		s := scored{*t, joined, t.follows(p) && last == p.end}
		if t.candidate() {
			s.score = m.score(text, w, i)
		} else if t.entry.group() != Particle {
			return
		}
		if s.score > least && t.isPart() {
			if known == nil {
				known = map[uint32]bool{}
			}
			known[t.word] = true
		}
		words, last = append(words, s), t.end
	})
	if known == nil {
		return nil
	}
	// A word that reads as a name once, and as none time after time, is none.
	doubt := map[uint32]int{}
	for i := range words {
		if w := &words[i]; known[w.word] {
			doubt[w.word] += min(max(doubtful-w.score, -6*Scale), 2*Scale)
		}
	}
	for word, d := range doubt {
		known[word] = d <= 0
	}
	for i := 0; i < len(words); i++ {
		if w := &words[i]; (!known[w.word] || w.score <= suspected && w.ordinary()) && (w.score <= certain || !w.isPart()) {
			continue
		}
		a, b := i, i
		for a > 0 && words[a].follows && (words[a-1].joins(&words[i]) || words[a-1].entry.group() == 0 && words[a-1].pairs(&words[a].token, 2)) {
			a--
		}
		for b+1 < len(words) && words[b+1].follows && (known[words[b+1].word] || words[b+1].joins(&words[i]) || words[b].leads(&words[b+1].token) || words[b+1].isSyllable()) {
			b++
		}
		for b > i && words[b].score <= joined && !known[words[b].word] && (words[b].shape == lower && !words[b].isSyllable() || words[b].shape == initial) {
			b--
		}
		for a < i && words[a].shape == lower && words[a].entry.group() == Particle {
			a++
		}
		if n := len(names); n > 0 && names[n-1].End >= words[a].start {
			names[n-1].End = words[b].end
		} else {
			names = append(names, Span{words[a].start, words[b].end})
		}
		i = b
	}
	return names
}

// joins reports whether w, which stands beside a name, is more of it. Half a name is a leak, so little is asked.
func (w *scored) joins(name *scored) bool {
	g := w.entry.group()
	switch {
	case g == Particle, w.shape == initial:
		return g != Function || w.score > joined
	case g == Title, w.shape != name.shape && w.shape != title && w.score <= named:
		return false
	}
	return w.score > joined || w.shape == title && w.entry&(Common|Place|Brand) == 0 && g == 0
}

// leads reports whether t, in a name, calls for n after it: "Grace Park", "de la Tour".
func (t *token) leads(n *token) bool {
	return t.pairs(n, 2) || t.shape == lower && t.entry.group() == Particle && n.shape == title
}

// isSyllable knows the end of "Ji-hoon" from that of "Smith-style".
func (t *token) isSyllable() bool {
	return t.gap == '-' && t.shape == lower && t.end-t.start <= 5 && (t.entry&Common == 0 || t.listed())
}

// isPart reports whether a word of a name can stand for the name.
func (t *token) isPart() bool {
	g := t.entry.group()
	return t.shape >= lower && t.shape != initial && g != Title && (g != Particle || t.shape != lower)
}

// ordinary reports whether a word, as it is written, has uses other than in names.
func (t *token) ordinary() bool {
	e := t.entry
	return e.group() != 0 || t.shape != title && (e&Common != 0 || t.end-t.start < 3) || e&Common != 0 && (e.Level(Frequent) > 0 || e&SeenLower != 0)
}
