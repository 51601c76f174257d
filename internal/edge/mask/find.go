package mask

import (
	"slices"
	"strings"

	"github.com/paraph-go/paraph/redact"
)

// find returns what to mask in text: the noLog values, and apart from them all
// the rest. Each list is sorted and disjoint, and touches none of the run's own
// placeholders. The foreign ones, which only look the part, are always masked.
func (m *masker) find(text string, fields []string, names, own, foreign []span) (plain, noLog []span) {
	if text == "" {
		return nil, nil
	}
	// Known values come first, so that they win a tie and keep their placeholders.
	for _, known := range m.known {
		plain = append(plain, known.find(text, own)...)
		if m.parts {
			plain = append(plain, m.mentions(known, text, own)...)
		}
	}
	plain = append(plain, names...)
	if m.authored != nil {
		plain = slices.DeleteFunc(plain, func(s span) bool { return s.kind == redact.Person && m.authored(text[s.start:s.end]) })
	}
	plain = append(plain, encodedFiles(text)...)
	for _, hidden := range m.noLog {
		noLog = append(noLog, hidden.find(text, own)...)
	}
	noLog = merge(text, noLog)
	detected := func(offset int, spans []redact.Span) {
		for _, s := range spans {
			plain = appendOutside(plain, text, newSpan(offset+s.Start, offset+s.End, labelOf(s.Kind)), own)
		}
	}

	// The scanner skips whatever looks like a placeholder, so it is shown the
	// foreign ones without their brackets, and then each half alone.
	view := splice(text, foreign, func(s span) string { return "(" + text[s.start+1:s.end-1] + ")" })
	if len(fields) == 0 {
		detected(0, m.scanner.Scan(view))
	}
	for _, field := range fields {
		detected(0, m.scanner.ScanField(field, view))
	}
	for _, s := range foreign {
		divide := strings.LastIndexByte(text[:s.end], '_')
		detected(s.start+1, m.scanner.Scan(text[s.start+1:divide]))
		detected(divide+1, m.scanner.Scan(text[divide+1:s.end-1]))
	}
	return merge(text, slices.Concat(plain, foreign)), noLog
}
