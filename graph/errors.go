package graph

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Error is one mistake in a graph. A graph built in Go has no File, Line or Column.
type Error struct {
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Column  int    `json:"column,omitempty"`
	Message string `json:"message"`
}

// Error writes file:line:column: message.
func (e Error) Error() string {
	if e.Line == 0 {
		return e.Message
	}
	return fmt.Sprintf("%s:%d:%d: %s", e.File, e.Line, e.Column, e.Message)
}

// Errors lists every mistake in a graph, sorted by position. Load, Parse,
// Validate and Compile return it; get at it with errors.As.
type Errors []Error

// Error writes one mistake a line.
func (e Errors) Error() string {
	lines := make([]string, len(e))
	for i, one := range e {
		lines[i] = one.Error()
	}
	return strings.Join(lines, "\n")
}

// sorted returns e as an error, which is nil if e is empty.
func (e Errors) sorted() error {
	if len(e) == 0 {
		return nil
	}
	slices.SortFunc(e, func(a, b Error) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(e)
}

// keyPath names a place in a graph, as in nodes.review.next[0].to.
type keyPath string

// key quotes a name that could be taken for more than one step.
func (p keyPath) key(names ...string) keyPath {
	for _, name := range names {
		if name == "" || strings.ContainsFunc(name, func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-$", r)
		}) {
			name = strconv.Quote(name)
		}
		if p != "" {
			p += "."
		}
		p += keyPath(name)
	}
	return p
}

func (p keyPath) index(i int) keyPath { return p + keyPath("["+strconv.Itoa(i)+"]") }

// parent may stop inside a quoted name, which is then no place at all; callers go on up.
func (p keyPath) parent() keyPath { return p[:max(strings.LastIndexAny(string(p), ".["), 0)] }

func (p keyPath) say(message string) string {
	if p == "" {
		return message
	}
	return string(p) + ": " + message
}

// finding is a mistake that has a place in the graph but no position yet.
type finding struct {
	at      keyPath
	message string
	// absent is set if the mistake is that a key below at is missing.
	absent bool
}

func unplaced(findings []finding) Errors {
	var errs Errors
	for _, f := range findings {
		errs = append(errs, Error{Message: f.at.say(f.message)})
	}
	return errs
}
