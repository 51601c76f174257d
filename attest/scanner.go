package attest

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A scanner reads JSON of a known shape as a stream. Unmarshalling would take
// null or an empty value for an absent key, and would stop at the first fault.
// The scanner reads on past a wrong shape, because the format may come last,
// and only the format tells a damaged capsule from some other file.
type scanner struct {
	dec   *jsontext.Decoder
	err   error // the input is unreadable; every read is now a no-op
	fault error // the first wrong shape in the current scope
}

func (s *scanner) stop(err error) {
	if s.err == nil {
		s.err = err
	}
}

func (s *scanner) reject(format string, args ...any) {
	if s.fault == nil {
		s.fault = fmt.Errorf(format, args...)
	}
}

// scoped returns the first fault that read meets, and keeps it from the outer scope.
func (s *scanner) scoped(read func()) error {
	outer := s.fault
	s.fault = nil
	read()
	inner := s.fault
	s.fault = outer
	return inner
}

func (s *scanner) token() jsontext.Token {
	if s.err != nil {
		return jsontext.Token{}
	}
	t, err := s.dec.ReadToken()
	if err != nil {
		s.stop(readError(err))
	} else if s.dec.StackDepth() > maxDepth {
		s.stop(unreadable("the JSON nests deeper than the limit of %d", maxDepth))
	}
	return t
}

// readError leaves out the decoder's own words, which quote the input.
func readError(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return unreadable("the JSON ends early: the file is empty or cut short")
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return unreadable("not valid JSON at byte %d", syntax.ByteOffset)
	}
	return unreadable("%w", err)
}

// skip reads past the next value.
func (s *scanner) skip() {
	depth := s.dec.StackDepth()
	for s.token(); s.err == nil && s.dec.StackDepth() > depth; {
		s.token()
	}
}

// expect reads the next token if it is of the given kind, and otherwise
// rejects and skips the value.
func (s *scanner) expect(kind jsontext.Kind, name, want string) (jsontext.Token, bool) {
	if s.err == nil && s.dec.PeekKind() != kind {
		s.reject("%.64q must be %s", name, want)
		s.skip()
		return jsontext.Token{}, false
	}
	t := s.token()
	return t, s.err == nil
}

func (s *scanner) text(name string) string {
	if t, ok := s.expect('"', name, "a string"); ok {
		return t.String()
	}
	return ""
}

func (s *scanner) filledText(name string) string {
	text := s.text(name)
	if text == "" {
		s.reject("%q must not be empty", name)
	}
	return text
}

func (s *scanner) integer(name string) int64 {
	t, ok := s.expect('0', name, "a number")
	if !ok {
		return 0
	}
	n, ok := parseInteger(t.String())
	if !ok {
		s.reject("%q must be a whole number from 0 to %d, in plain digits", name, maxInteger)
	}
	return n
}

// entries yields once for each entry of a container, and the loop's body must
// read that entry. No container in a capsule may be empty.
func (s *scanner) entries(begin, end jsontext.Kind, name, want string) iter.Seq[int] {
	return func(yield func(int) bool) {
		if _, ok := s.expect(begin, name, want); !ok {
			return
		}
		n := 0
		for ; s.err == nil && s.dec.PeekKind() != end; n++ {
			if n == maxEntries {
				s.stop(unreadable("%.64q has more than the limit of %d entries", name, maxEntries))
			}
			if s.err != nil || !yield(n) {
				return
			}
		}
		s.token()
		if n == 0 {
			s.reject("%.64q must not be empty", name)
		}
	}
}

func (s *scanner) elements(name string) iter.Seq[int] {
	return s.entries('[', ']', name, "an array")
}

// members yields an object's keys. The loop's body must read each value.
func (s *scanner) members(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for range s.entries('{', '}', name, "an object") {
			if key := s.text(name); s.err != nil || !yield(key) {
				return
			}
		}
	}
}

// A field is a known key of an object, and what reads its value.
type field struct {
	key  string
	read func()
}

func into[T any](key string, dest *T, read func(name string) T) field {
	return field{key, func() { *dest = read(key) }}
}

// object reads each known field at most once. The first required of them are mandatory.
func (s *scanner) object(name string, required int, known ...field) {
	var seen uint
	for key := range s.members(name) {
		switch i := slices.IndexFunc(known, func(f field) bool { return f.key == key }); {
		case i < 0:
			s.reject("unknown key %.40q in the %s", key, name)
			s.skip()
		case seen&(1<<i) != 0:
			s.reject("duplicate key %q in the %s", key, name)
			s.skip()
		default:
			seen |= 1 << i
			known[i].read()
		}
	}
	for i, f := range known[:required] {
		if seen&(1<<i) == 0 {
			// Without the copy, the fields of every record would escape to the heap.
			s.reject("missing key %q in the %s", strings.Clone(f.key), name)
		}
	}
}
