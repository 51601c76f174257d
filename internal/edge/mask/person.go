package mask

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Sought is an address, a name or a number that someone is known by. It is found whatever its case,
// and whatever stands between its words and digits, but not as a part of a longer word or address.
type Sought struct {
	// email is set for such an address. Any other value is words, which joined has with nothing between.
	email  *regexp.Regexp
	words  []string
	joined string
}

const (
	fewestLetters = 3
	fewestDigits  = 5
	// A phone number is known by its digits from the area code on, of which a country's code has at most three before them.
	fewestPhoneDigits, longestCountry = 8, 3
)

func plain(text string) string { return strings.ToLower(norm.NFKC.String(text)) }

func inWord(r rune) bool { return unicode.In(r, unicode.L, unicode.N, unicode.M) }

// wordsOf takes each character of a script that has no spaces for a word.
func wordsOf(text string) (words []string) {
	for word := range strings.FieldsFuncSeq(plain(text), func(r rune) bool { return !inWord(r) }) {
		from := 0
		for i, r := range word {
			if r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Hangul) {
				words, from = append(words, word[from:i], string(r)), i+len(string(r))
			}
		}
		words = append(words, word[from:])
	}
	return slices.DeleteFunc(words, func(word string) bool { return word == "" })
}

// Seek refuses a value so short that it would be found in other people's runs.
func Seek(value string) (*Sought, error) {
	s := &Sought{words: wordsOf(value)}
	s.joined = strings.Join(s.words, "")
	if len(s.joined) < fewestLetters || s.number() && len(s.joined) < fewestDigits {
		return nil, errors.New("it is too short to tell one person by; give a whole address, name or number")
	}
	if local, domain, ok := strings.Cut(strings.Trim(plain(value), " \t\r\n<>"), "@"); ok {
		const edge = `\pL\pN`
		s.email = regexp.MustCompile(`(^|[^` + edge + `._+'-]|(^|[^` + edge + `])[._+'-]+|%[[:xdigit:]]{2})` + regexp.QuoteMeta(local) + `(@|%40)` +
			regexp.QuoteMeta(domain) + `($|[^` + edge + `.-]|[.-]($|[^` + edge + `]))`)
	}
	return s, nil
}

func (s *Sought) number() bool { return strings.Trim(s.joined, "0123456789") == "" }

// In reports whether a text holds the value.
func (s *Sought) In(text string) bool {
	if s.email != nil {
		return strings.ContainsAny(text, "@%＠") && s.email.MatchString(plain(text))
	}
	words := wordsOf(text)
	for i := range words {
		for rest, j := s.joined, i; j < len(words) && strings.HasPrefix(rest, words[j]); j++ {
			if rest = rest[len(words[j]):]; rest == "" {
				return true
			}
		}
	}
	return false
}

// dials reports whether a phone number is the value, with or without its country's code.
func (s *Sought) dials(phone string) bool {
	a, b := strings.TrimLeft(s.joined, "0"), strings.TrimLeft(strings.Join(wordsOf(strings.Replace(phone, "(0)", "", 1)), ""), "0")
	if len(a) > len(b) {
		a, b = b, a
	}
	return s.number() && len(a) >= fewestPhoneDigits && len(b)-len(a) <= longestCountry && strings.HasSuffix(b, a)
}

// spelt reports whether names that have only the value's words have all of them, as a first and a last name in two fields do.
func (s *Sought) spelt(names []string) bool {
	var found []string
	for _, name := range names {
		if words := wordsOf(name); !slices.ContainsFunc(words, func(w string) bool { return !slices.Contains(s.words, w) }) {
			found = append(found, words...)
		}
	}
	return s.email == nil && !slices.ContainsFunc(s.words, func(w string) bool { return !slices.Contains(found, w) })
}
