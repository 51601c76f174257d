// Package placeholder is the syntax of the names that stand in for values a run
// must not hold, such as [EMAIL_7f3a9c21]: a kind, then 8 to 64 hex digits.
package placeholder

import (
	"encoding/json"
	"strings"
)

// Kinds with a meaning of their own. No detector or graph pattern may use them.
const (
	NoLog    = "NOLOG"    // a whole value written to, or made from, a noLog channel
	Hidden   = "HIDDEN"   // a noLog value found in other text, or a value made from one
	Large    = "LARGE"    // a masked value too big to travel in workflow history
	Literal  = "TEXT"     // outside text that only looks like a placeholder
	Provider = "PROVIDER" // what a model provider needs echoed back
)

// File is the kind of a file, and of its base64 wherever that turns up as text. Both are personal data.
const File = "FILE"

// MaxKind is the longest kind, in bytes.
const MaxKind = 48

const (
	minDigits = 8
	maxDigits = 64
)

// Reserved reports whether kind is one of the kinds above.
func Reserved(kind string) bool {
	return kind == NoLog || kind == Hidden || kind == Large || kind == Literal || kind == Provider
}

// Name writes a placeholder.
func Name(kind, digits string) string { return "[" + kind + "_" + digits + "]" }

// Kind returns the kind of a well-formed placeholder.
func Kind(name string) string { return name[1:strings.LastIndexByte(name, '_')] }

// Next returns the byte range of the first placeholder in text, or -1, -1.
func Next(text string) (start, end int) {
	for from := 0; ; from = start + 1 {
		i := strings.IndexByte(text[from:], '[')
		if i < 0 {
			return -1, -1
		}
		start = from + i
		if n := length(text[start:]); n > 0 {
			return start, start + n
		}
	}
}

// length measures the placeholder that opens text, or returns 0.
func length(text string) int {
	if len(text) < 2 || text[1] < 'A' || text[1] > 'Z' {
		return 0
	}
	// Digits belong to both halves, so the last underscore divides them.
	divide, lower, upper := 0, false, false
	for i := 2; i < min(len(text), MaxKind+maxDigits+3); i++ {
		switch c := text[i]; {
		case c == ']':
			if n := i - divide - 1; divide > 0 && divide <= MaxKind+1 && !upper && n >= minDigits && n <= maxDigits {
				return i + 1
			}
			return 0
		case c == '_' && !lower:
			divide, upper = i, false
		case c >= 'A' && c <= 'Z':
			upper = true
		case c >= 'a' && c <= 'f':
			lower = true
		case c < '0' || c > '9':
			return 0
		}
	}
	return 0
}

// All lists the placeholders in text, in order, repeats included.
func All(text string) []string {
	var names []string
	for {
		start, end := Next(text)
		if start < 0 {
			return names
		}
		names = append(names, text[start:end])
		text = text[end:]
	}
}

// In reports whether text, or the stored form of a JSON value, holds a placeholder.
func In[T ~string | ~[]byte](text T) bool {
	start, _ := Next(string(text))
	return start >= 0
}

// Whole returns the placeholder that a JSON value consists of, if it is nothing else.
// Such a value may stand for a value of any type.
func Whole(raw json.RawMessage) (name string, ok bool) {
	if len(raw) < 4 || len(raw) > MaxKind+maxDigits+5 || raw[0] != '"' || raw[1] != '[' {
		return "", false
	}
	name = string(raw[1 : len(raw)-1])
	return name, length(name) == len(name)
}

// Inline is the largest value, in bytes, that a run holds itself. A larger one becomes a Large placeholder.
const Inline = 32 << 10
