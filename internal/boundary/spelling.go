package boundary

import (
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/paraph-go/paraph/internal/jsonv"
)

// maxRespelt is the longest value, in bytes, that is also searched for in the rarer spellings.
const maxRespelt = 8 << 10

// spellings lists the ways in which a tool may echo value: as it is, in JSON
// text, or in a URL. Encoders differ on what they escape, hence the variety.
func spellings(value string) []string {
	if !strings.ContainsFunc(value, needsEscape) {
		return []string{value}
	}
	minimal, query := inJSON(value), url.QueryEscape(value)
	stored := jsonv.Encode(value)
	ascii := asciiOnly(minimal)
	all := []string{value, minimal, ascii, string(stored[1 : len(stored)-1]), query}
	if len(value) <= maxRespelt {
		component := strings.ReplaceAll(query, "+", "%20")
		all = append(all,
			inJSON(minimal), // JSON text inside JSON text
			strings.ReplaceAll(minimal, "/", `\/`),
			strings.ReplaceAll(ascii, "/", `\/`),
			component,
			strings.ReplaceAll(component, "%2F", "/"),
			keepMarks.Replace(component),
			url.PathEscape(value),
			url.User(value).String(),
		)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// keepMarks turns a strictly escaped component into what encodeURIComponent writes.
var keepMarks = strings.NewReplacer("%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*")

func needsEscape(r rune) bool {
	return r >= utf8.RuneSelf || !isAlphanumeric(r) && r != '-' && r != '_' && r != '.'
}

// inJSON escapes only what a JSON string must.
func inJSON(value string) string {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(value) // neither a string nor a Builder can fail
	return b.String()[1 : b.Len()-len("\"\n")]
}

func asciiOnly(text string) string {
	var b strings.Builder
	for _, r := range text {
		if r < utf8.RuneSelf {
			b.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}

// endsInEscape matches text whose last letter or digit only closes an escape, as in \n or %20.
var endsInEscape = regexp.MustCompile(`(\\[bfnrt]|\\u[[:xdigit:]]{4}|%[[:xdigit:]]{2})$`)

// isWord reports whether text[start:end] is no part of a longer word or number.
func isWord(text string, start, end int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:start])
	first, _ := utf8.DecodeRuneInString(text[start:])
	last, _ := utf8.DecodeLastRuneInString(text[:end])
	after, _ := utf8.DecodeRuneInString(text[end:])
	if joins(last) && joins(after) {
		return false
	}
	if !joins(before) || !joins(first) {
		return true
	}
	tail := text[max(0, start-len(`\u0000`)):start]
	return strings.ContainsAny(tail, `\%`) && endsInEscape.MatchString(tail)
}

// joins leaves out scripts with no case, many of which put no space between words.
func joins(r rune) bool { return unicode.IsLower(r) || unicode.IsUpper(r) || unicode.IsDigit(r) }
