package inbox

import (
	"fmt"
	"html/template"
	"strings"
	"time"

	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

// visible is text as HTML. A character that could reorder the text or hide in it
// is spelt out, and marked, so that it differs from text that only spells one.
func visible(s string) template.HTML {
	if escape.Block(s) == s {
		return template.HTML(template.HTMLEscapeString(s))
	}
	var b strings.Builder
	for _, r := range s {
		if shown := escape.Block(string(r)); shown != string(r) {
			b.WriteString(`<mark class="unseen" title="An invisible character">` + shown + `</mark>`)
		} else {
			b.WriteString(template.HTMLEscapeString(shown))
		}
	}
	return template.HTML(b.String())
}

// flagged is visible, with the masked values marked.
func flagged(s string, masked map[string]bool) template.HTML {
	var b strings.Builder
	for {
		start, end := placeholder.Next(s)
		if start < 0 {
			return template.HTML(b.String()) + visible(s)
		}
		b.WriteString(string(visible(s[:start])))
		// A placeholder is letters, digits and brackets, so it needs no escaping.
		if name := s[start:end]; masked[name] {
			b.WriteString(`<mark class="masked" title="Masked: the real value is not sent to this page">` + name + `</mark>`)
		} else {
			b.WriteString(name)
		}
		s = s[end:]
	}
}

// span rounds down, so that it never promises more time than there is.
func span(d time.Duration) string {
	switch hours, minutes := int(d.Hours()), int(d.Minutes())%60; {
	case d < time.Minute:
		return "under a minute"
	case hours == 0:
		return fmt.Sprintf("%d min", minutes)
	case hours < 3 && minutes > 0:
		return fmt.Sprintf("%d h %d min", hours, minutes)
	case hours < 48:
		return fmt.Sprintf("%d h", hours)
	default:
		return fmt.Sprintf("%d days", hours/24)
	}
}

func ago(t time.Time) string {
	if time.Since(t) < time.Minute {
		return "just now"
	}
	return span(time.Since(t)) + " ago"
}

func left(deadline time.Time) string { return span(time.Until(deadline)) + " left" }

func urgent(deadline time.Time) bool { return time.Until(deadline) < time.Hour }

func stamp(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04:05 UTC") }

func iso(t time.Time) string { return t.UTC().Format(time.RFC3339) }
