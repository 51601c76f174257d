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
	m.b.WriteString(template.HTMLEscapeString(escape.Block(strings.ReplaceAll(text, "\r\n", "\n"))))
}

func (m *markup) html() template.HTML { return template.HTML(m.b.String()) }
