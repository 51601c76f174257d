// Package escape shows text that a model, a tool or a stranger wrote, so that what
// a person reads is what the text holds: in a terminal, in Markdown, in a shell.
package escape

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Line returns s as one line, with everything that could move the cursor, reorder
// text or hide in it written as an escape. Applying it twice changes nothing.
func Line(s string) string { return escape(s, "", goEscape) }

// Block is Line for text whose newlines and tabs are kept.
func Block(s string) string { return escape(s, "\n\t", goEscape) }

const maxName = 256

// CheckName refuses a name that could not be shown and recorded as it is.
// The error does not repeat the name.
func CheckName(s string) error {
	switch {
	case len(s) > maxName:
		return fmt.Errorf("is longer than %d bytes", maxName)
	case strings.TrimSpace(s) == "":
		return errors.New("is empty")
	case Line(s) != s || strings.ContainsFunc(s, hidden): // a joiner would give one name two spellings
		return errors.New("holds a control or invisible character; type it again as plain text")
	}
	return nil
}

func goEscape(r rune) string {
	switch {
	case r == '\n':
		return `\n`
	case r == '\r':
		return `\r`
	case r == '\t':
		return `\t`
	case r < utf8.RuneSelf:
		return fmt.Sprintf(`\x%02x`, r)
	case r <= 0xffff:
		return fmt.Sprintf(`\u%04x`, r)
	}
	return fmt.Sprintf(`\U%08x`, r)
}

func jsonEscape(r rune) string {
	if r <= 0xffff {
		return fmt.Sprintf(`\u%04x`, r)
	}
	high, low := utf16.EncodeRune(r)
	return fmt.Sprintf(`\u%04x\u%04x`, high, low)
}

// Clip shortens text to at most n characters, the last of them an ellipsis.
func Clip(s string, n int) string {
	if utf8.RuneCountInString(s) <= n {
		return s
	}
	return fmt.Sprintf("%.*s…", n-1, s)
}

// Brief is Line for a list: white space is collapsed, and the rest clipped.
func Brief(s string, n int) string {
	return Clip(Line(strings.Join(strings.Fields(s[:min(len(s), 8*n)]), " ")), n)
}
