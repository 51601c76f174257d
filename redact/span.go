// Package redact finds secrets and personal data in text.
//
// A [Scanner] reports byte ranges and their kinds; what replaces them is the
// caller's business. Secrets are always reported, and nothing in the text or the
// options can switch that off. People's names are found by a small built-in tagger,
// and all else by rules. An [Analyzer] or a [Rewriter], such as those in package
// service, can add to them.
package redact

import (
	"cmp"
	"slices"
)

// Span is a sensitive value in a text.
type Span struct {
	Start int    `json:"start"` // in bytes
	End   int    `json:"end"`   // exclusive
	Kind  string `json:"kind"`  // upper case, such as EMAIL or GITHUB_TOKEN
}

// Merge returns the spans in order, with those that overlap joined into one and
// empty ones dropped. A secret's kind wins an overlap; otherwise the longest
// span's does. The argument is not changed.
func Merge(spans []Span) []Span {
	return merge(slices.DeleteFunc(slices.Clone(spans), func(s Span) bool { return s.End <= s.Start }))
}

func merge(spans []Span) []Span {
	if len(spans) < 2 {
		return spans
	}
	slices.SortFunc(spans, func(a, b Span) int { return a.Start - b.Start })
	out, namer := spans[:1], spans[0]
	for _, s := range spans[1:] {
		last := &out[len(out)-1]
		if s.Start >= last.End {
			out, namer = append(out, s), s
			continue
		}
		if outranks(s, namer) {
			namer = s
		}
		last.End, last.Kind = max(last.End, s.End), namer.Kind
	}
	return out
}

// push is append with doubling. Append grows a large slice in small steps, and on
// text that is dense with values the copying would cost more than the scan.
func push(spans []Span, s Span) []Span {
	if len(spans) == cap(spans) {
		spans = append(make([]Span, 0, 2*len(spans)+2), spans...)
	}
	return append(spans, s)
}

// outranks is a total order, so that the order of detection never shows in a kind.
func outranks(a, b Span) bool {
	return cmp.Or(
		cmp.Compare(secrecy[a.Kind], secrecy[b.Kind]),
		cmp.Compare(a.End-a.Start, b.End-b.Start),
		cmp.Compare(b.Kind, a.Kind),
	) > 0
}
