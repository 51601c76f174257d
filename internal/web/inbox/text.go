package inbox

import (
	"fmt"
	"html/template"
	"strings"
	"time"

	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/web/report"
)

// flagged is text as HTML, with the masked values marked.
func flagged(s string, masked map[string]bool) template.HTML {
	var b strings.Builder
	for {
		start, end := placeholder.Next(s)
		if start < 0 {
			return template.HTML(b.String()) + report.Text(s)
		}
		b.WriteString(string(report.Text(s[:start])))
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

func stamp(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04 UTC") }

func iso(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func past(t time.Time) bool { return !time.Now().Before(t) }
