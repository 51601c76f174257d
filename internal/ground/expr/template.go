package expr

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// Part is a run of plain text, or the source of one {{ }} with its space trimmed.
type Part struct {
	Text string
	Expr bool
}

// Split cuts a template into its parts. The empty template has none.
func Split(template string) ([]Part, error) {
	var parts []Part
	for template != "" {
		text, rest, opened := strings.Cut(template, "{{")
		if text != "" {
			parts = append(parts, Part{Text: text})
		}
		if !opened {
			break
		}
		end := closing(rest)
		if end < 0 {
			return nil, fmt.Errorf(`%s has no closing }}, or an open quote or brace; write {{ "{{" }} for the text itself`, excerpt("{{"+rest))
		}
		src := strings.TrimSpace(rest[:end])
		if src == "" {
			return nil, errors.New("{{ }} is empty; put an expression between the braces")
		}
		parts = append(parts, Part{Text: src, Expr: true})
		template = rest[end+len("}}"):]
	}
	return parts, nil
}

// closing finds the first }} that is outside CEL's strings and map literals.
func closing(src string) int {
	depth := 0
	for i := 0; i < len(src); i++ {
		switch src[i] {
		case '"', '\'':
			i = stringEnd(src, i)
		case '{':
			depth++
		case '}':
			if depth == 0 && strings.HasPrefix(src[i:], "}}") {
				return i
			}
			depth = max(depth-1, 0)
		}
	}
	return -1
}

// stringEnd returns the index of the last byte of the string literal that opens at start.
func stringEnd(src string, start int) int {
	quote := src[start : start+1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(src[start:], triple) {
		quote = triple
	}
	raw := start > 0 && (src[start-1] == 'r' || src[start-1] == 'R')
	for i := start + len(quote); i < len(src); i++ {
		if strings.HasPrefix(src[i:], quote) {
			return i + len(quote) - 1
		}
		if src[i] == '\\' && !raw {
			i++
		}
	}
	return len(src)
}

// Bare strips one surrounding {{ }}, for places that take an expression either way.
func Bare(s string) string {
	if parts, err := Split(strings.TrimSpace(s)); err == nil && len(parts) == 1 && parts[0].Expr {
		return parts[0].Text
	}
	return s
}

// Render fills in the strings of a JSON value, in sorted key order. A string that
// is exactly one {{ }} takes the type of its result. Keys are not templates, and
// results are never read for templates again. The template and what eval returns
// are in jsonv's stored form, and so is the result.
func Render(template json.RawMessage, eval func(src string) (json.RawMessage, error)) (json.RawMessage, error) {
	if !bytes.Contains(template, []byte("{{")) {
		return template, nil
	}
	value, err := jsonv.Decode(template)
	if err != nil {
		return nil, fmt.Errorf("the template is not valid JSON: %w", err)
	}
	value = jsonv.Replace(value, func(part any) (filled any, isText bool) {
		text, isText := part.(string)
		if isText && err == nil {
			filled, err = renderText(text, eval)
		}
		return filled, isText
	})
	if err != nil {
		return nil, err
	}
	return jsonv.Encode(value), nil
}

func renderText(template string, eval func(string) (json.RawMessage, error)) (any, error) {
	parts, err := Split(template)
	if err != nil {
		return nil, err
	}
	if len(parts) == 1 && parts[0].Expr {
		return eval(parts[0].Text)
	}
	var text strings.Builder
	for _, part := range parts {
		if !part.Expr {
			text.WriteString(part.Text)
			continue
		}
		value, err := eval(part.Text)
		if err != nil {
			return nil, err
		}
		text.WriteString(jsonv.Text(value))
	}
	return text.String(), nil
}
