package redact

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/paraph-go/paraph/internal/ground/label"
	"github.com/paraph-go/paraph/internal/ground/markup"
)

// Scanner finds sensitive values. It is safe for concurrent use.
type Scanner struct {
	personal kindSet
	patterns []pattern
	allow    []*regexp.Regexp
}

// Scan returns the sensitive values in text, in order, without overlaps and on
// UTF-8 boundaries. No span touches a placeholder, a ${NAME} or a {{ name }}; a
// value written around one comes back as the pieces on either side. Once the spans
// are replaced by placeholders, scanning again finds nothing, except that a word
// may read as a name when its neighbours have changed.
func (s *Scanner) Scan(text string) []Span { return s.ScanField("", text) }

// ScanField is Scan for a JSON string or number that stands under key. The key is
// context, as in {"password": "…"} or {"ssn": 123456789}; it is not itself scanned.
func (s *Scanner) ScanField(key, text string) []Span {
	view := markup.Read(text, func(tag string) bool { return len(s.WithoutNames().scan("", tag)) == 0 })
	spans := s.scan(strings.TrimSuffix(key, customField), view.Text)
	if view.Changed() {
		return inSource(view, spans)
	}
	return spans
}

// inSource moves spans from a view to its text. A tag stays where it is, unless it may be part of a secret.
func inSource(view markup.View, spans []Span) (moved []Span) {
	for _, s := range spans {
		for start, end := range view.Source(s.Start, s.End, !IsSecret(s.Kind)) {
			moved = push(moved, Span{start, end, s.Kind})
		}
	}
	return merge(moved) // two may have parts of one escape
}

func (s *Scanner) scan(key, text string) []Span {
	holes, masked, f := s.applyRules(key, text, findHoles(text))
	if s.personal&persons != 0 {
		if f.names(); len(f.found) > 0 {
			holes, _, _ = s.WithoutNames().applyRules(key, text, addHoles(text, holes, merge(f.found)))
			masked = true
		}
	}
	if !masked {
		return nil
	}
	return slices.DeleteFunc(holes, func(h Span) bool { return h.Kind == "" })
}

// WithoutNames returns a Scanner that finds the same but for people's names, or s itself if it finds none.
func (s *Scanner) WithoutNames() *Scanner {
	if s.personal&persons == 0 {
		return s
	}
	return &Scanner{s.personal &^ persons, s.patterns, s.allow}
}

// applyRules adds to holes all that rules find. last has read the labels of the text with those holes.
func (s *Scanner) applyRules(key, text string, holes []Span) (_ []Span, masked bool, last finder) {
	question, key := label.Split(key)
	// Masking a value gives its neighbours a new edge, which can make them
	// recognisable. So look again near what was found, until nothing more turns up.
	// The budget keeps text that is built to need endless rounds linear.
	for budget := 2*len(text) + 1<<18; budget > 0; {
		f := finder{Scanner: s, key: key, question: question, text: collapse(text, holes)}
		if masked {
			f.nearMasked(holes)
		} else {
			f.between(0, len(f.text))
		}
		f.whole()
		if len(f.found) == 0 {
			return holes, masked, f
		}
		before := len(holes)
		if holes = addHoles(text, holes, merge(f.found)); len(holes) == before {
			break
		}
		masked = true
		budget -= len(text)
	}
	last = finder{Scanner: s, key: key, question: question, text: collapse(text, holes)}
	if s.personal&persons != 0 {
		last.fields()
		last.found = nil
	}
	return holes, masked, last
}

// Allowed reports whether the allow list matches the whole of text. It is for spans
// from other sources, such as an Analyzer, and must not be applied to secrets.
func (s *Scanner) Allowed(text string) bool {
	for _, re := range s.allow {
		if m := re.FindStringIndex(text); m != nil && m[1]-m[0] == len(text) {
			return true
		}
	}
	return false
}

// finder is one pass over a text whose holes are collapsed.
type finder struct {
	*Scanner
	key, text string
	question  string // that the text answers
	found     []Span
	logins    []int // where an "@" follows a password in a URL, in order

	people   []labelledName // values whose labels say that they may be names
	things   []Span         // values whose labels say that they are not
	nameless bool           // the whole text is such a value
	decoded  bool           // the text is a value of a query, with its escapes undone
	meanings map[string]labelMeaning

	lastAsked string
	wants     wants // of lastAsked

	// How far each detector has read. None reads a stretch again for a later
	// keyword inside it, which is what keeps a pass linear.
	tokenEnd, valueEnd, wordEnd, dsnEnd, awsEnd, phoneEnd, cardEnd, ipEnd, addressEnd, cookieEnd, commandEnd int

	run struct { // the last run of characters measured for a token
		class      class
		start, end int
	}
}

// between runs the detectors that start in text[from:to]. They may read beyond it.
func (f *finder) between(from, to int) {
	f.secrets(from, to)
	if f.personal != 0 {
		f.personalData(from, to)
	}
}

// reach is how far from a masked value a detector can start and still be affected by it.
const reach = 512

func (f *finder) nearMasked(holes []Span) {
	from, to, removed := 0, 0, 0
	for _, h := range holes {
		at := h.Start - removed
		removed += h.End - h.Start - 1
		if h.Kind == "" {
			continue
		}
		if at-reach > to {
			f.between(from, to)
			from = at - reach
		}
		to = min(at+reach, len(f.text))
	}
	f.between(from, to)
}

// whole runs the detectors that take the text in one piece.
func (f *finder) whole() {
	f.fields()
	f.pgpass()
	for _, p := range f.patterns {
		for _, m := range p.re.FindAllStringIndex(f.text, -1) {
			if m[1] > m[0] {
				f.addPersonal(m[0], m[1], p.kind)
			}
		}
	}
}

func (f *finder) add(start, end int, kind string) {
	if n := len(f.found); n == cap(f.found) && n >= 256 {
		// The text is dense with values: expect the rest to be like what has been read.
		f.found = slices.Grow(f.found, n*min(len(f.text)/end, 32))
	}
	for !utf8.RuneStart(at(f.text, end)) { // a detector's limit may lie inside a letter
		end++
	}
	f.found = append(f.found, Span{start, end, kind})
}

func (f *finder) addPersonal(start, end int, kind string) {
	if !f.Allowed(f.text[start:end]) {
		f.add(start, end, kind)
	}
}
