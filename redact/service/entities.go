package service

import (
	"strings"

	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/redact"
)

// kinds maps the entity types that do not keep their own name. "" means left alone:
// an agent that cannot read "tomorrow", a link or a company's name cannot do its work.
var kinds = map[string]string{
	"EMAIL_ADDRESS": "EMAIL",
	"PHONE_NUMBER":  "PHONE",
	"CREDIT_CARD":   "CARD",
	"IBAN_CODE":     "IBAN",
	"US_SSN":        "SSN",
	"IP_ADDRESS":    "IP",
	"DATE_TIME":     "",
	"URL":           "",
	"ORGANIZATION":  "",
}

// kindOf turns an entity type, which a custom recognizer may spell in any way, into a placeholder's kind.
func kindOf(entityType string) string {
	kind := strings.Map(func(r rune) rune {
		if r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' {
			return r
		}
		return '_'
	}, strings.ToUpper(entityType))
	if ours, ok := kinds[kind]; ok {
		return ours
	}
	if kind[0] < 'A' || kind[0] > 'Z' || placeholder.Reserved(kind) || redact.IsSecret(kind) {
		kind = "PII_" + kind
	}
	return kind[:min(len(kind), placeholder.MaxKind)]
}

// aroundPlaceholders cuts the placeholders out of sorted spans. A language model
// readily takes one for a name, or for part of one.
func aroundPlaceholders(text string, spans []redact.Span) []redact.Span {
	var out []redact.Span
	keep := func(start, end int, kind string) {
		if start < end && strings.TrimSpace(text[start:end]) != "" {
			out = append(out, redact.Span{Start: start, End: end, Kind: kind})
		}
	}
	next := func(from int) (int, int) {
		if start, end := placeholder.Next(text[from:]); start >= 0 {
			return from + start, from + end
		}
		return len(text), len(text)
	}
	start, end := next(0)
	for _, s := range spans {
		for start < s.End {
			keep(s.Start, start, s.Kind)
			if s.Start = max(s.Start, end); end > s.End {
				break
			}
			start, end = next(end)
		}
		keep(s.Start, s.End, s.Kind)
	}
	return out
}
