package report

import (
	"fmt"
	"html/template"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/escape"
)

// markup is the one way in which this package writes HTML. A timeline can have
// 100,000 entries, for which templates are too slow.
type markup struct{ b strings.Builder }

// add writes a constant format. Every string argument is escaped for text and for
// a quoted attribute, with whatever could reorder text or hide in it made visible.
func (m *markup) add(format string, args ...any) {
	for i, arg := range args {
		if s, ok := arg.(string); ok {
			args[i] = template.HTMLEscapeString(escape.Line(s))
		}
	}
	fmt.Fprintf(&m.b, format, args...)
}

// block writes text, keeping its lines.
func (m *markup) block(text string) {
	m.b.WriteString(string(Text(strings.ReplaceAll(text, "\r\n", "\n"))))
}

func (m *markup) html() template.HTML { return template.HTML(m.b.String()) }

// Text is text as HTML. A character that could reorder the text or hide in it
// is spelt out, and marked, so that it differs from text that only spells one.
func Text(s string) template.HTML {
	var b strings.Builder
	for piece, spelt := range escape.Pieces(s) {
		if spelt {
			b.WriteString(`<mark class="r-unseen" title="An invisible character">` + piece + `</mark>`)
		} else {
			b.WriteString(template.HTMLEscapeString(piece))
		}
	}
	return template.HTML(b.String())
}

// Line is Text for one line.
func Line(s string) template.HTML {
	return template.HTML(strings.ReplaceAll(string(Text(s)), "\n", `<mark class="r-unseen" title="A line break">\n</mark>`))
}
