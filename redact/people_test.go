package redact

import (
	"slices"
	"testing"
	"unicode"
)

// BenchmarkPeople counts a label as found, and a span as right, if one of the same kind overlaps it. Handles
// are left out. Of the labels that are found, covered is the share of letters and digits that are masked,
// as any kind, and whole is the share of labels with none left.
func BenchmarkPeople(b *testing.B) {
	s := newScanner(b, Options{})
	for _, set := range []string{"names/ewt-dev", "names/wnut17-dev", "names/btc-dev", "names/nemotron-dev", "names/gretel-dev", "pii/presidio-synth-v2"} {
		all := labelledSentences(b, set)
		for _, kind := range []string{Person, kindAddress, kindBirth} {
			if !slices.ContainsFunc(all, func(x sentence) bool { return len(ofKind(x.labels, kind)) > 0 }) {
				continue
			}
			b.Run(set+"/"+kind, func(b *testing.B) {
				var t overlaps
				for b.Loop() {
					t = overlaps{}
					for _, x := range all {
						t.add(x, s.Scan(x.text), kind)
					}
				}
				recall, precision := t.hit/t.labels, t.right/t.found
				b.ReportMetric(t.labels, "labels")
				b.ReportMetric(recall, "recall")
				b.ReportMetric(precision, "precision")
				b.ReportMetric(2*recall*precision/(recall+precision), "F1")
				b.ReportMetric(t.masked/t.letters, "covered")
				b.ReportMetric(t.whole/t.hit, "whole")
			})
		}
	}
}

type overlaps struct{ labels, hit, whole, letters, masked, found, right float64 }

func ofKind(spans []Span, kind string) []Span {
	return slices.DeleteFunc(slices.Clone(spans), func(s Span) bool { return s.Kind != kind })
}

func touches(spans []Span, start, end int) bool {
	return slices.ContainsFunc(spans, func(s Span) bool { return s.Start < end && start < s.End })
}

func (t *overlaps) add(x sentence, spans []Span, kind string) {
	labels, found := ofKind(x.labels, kind), ofKind(spans, kind)
	for _, s := range found {
		if t.found++; touches(labels, s.Start, s.End) {
			t.right++
		}
	}
	for _, l := range labels {
		if t.labels++; !touches(found, l.Start, l.End) {
			continue
		}
		left := t.letters - t.masked
		for i, r := range x.text[l.Start:l.End] {
			if unicode.IsLetter(r) || unicode.IsDigit(r) {
				if t.letters++; touches(spans, l.Start+i, l.Start+i+1) {
					t.masked++
				}
			}
		}
		if t.hit++; t.letters-t.masked == left {
			t.whole++
		}
	}
}
