package mask

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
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

// reshapings lists the commonest changes that a tool makes to a short value: its case, the
// marks between its groups, and base64. None of them is short enough to turn up by chance.
func reshapings(value string) []string {
	const shortest, longest = 9, 256
	if len(value) < shortest || len(value) > longest {
		return nil
	}
	var all []string
	for _, form := range slices.Compact([]string{value, withoutDashes.Replace(value), withoutMarks.Replace(value)}) {
		all = append(all, form, strings.ToUpper(form), strings.ToLower(form))
	}
	// Inside a longer text, base64 spells a value in one of three ways, and its ends mix with its neighbours.
	for shift := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, shift), value...))
		all = append(all, encoded[(8*shift+5)/6:8*(shift+len(value))/6])
	}
	return slices.DeleteFunc(all, func(s string) bool { return s == value || len(s) < shortest })
}

// forms lists all that is searched for to find a value: its spellings and reshapings,
// and those of each word in it that is too odd to be anyone else's.
func forms(value string) []string {
	const shortestWord = 12
	all := append(spellings(value), reshapings(value)...)
	if len(value) > maxRespelt {
		return all
	}
	for word := range strings.FieldsSeq(value) {
		if word != value && len(word) >= shortestWord && !plainWord.MatchString(word) {
			all = append(all, forms(word)...)
		}
	}
	return all
}

var (
	plainWord     = regexp.MustCompile(`^\pP*[\pL\pM'’-]+\pP*$`)
	withoutDashes = strings.NewReplacer("-", "")
	withoutMarks  = strings.NewReplacer("-", "", " ", "", "(", "", ")", "", ".", "", "+", "")
)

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
