package mask

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Sought is an address, a name or a number that someone is known by. It is found whatever its case and accents,
// and whatever marks or initials stand between its words and digits, but not as a part of a longer word or address.
type Sought struct {
	// email is set for such an address. Any other value is words, which joined has with nothing between.
	email  *regexp.Regexp
	words  []string
	joined string
	// short is joined without the initials of a name.
	short string
	// date is its plainDate.
	date string
}

const (
	fewestLetters = 3
	fewestDigits  = 5
	mostInitials  = 3
	// A phone number is known by its digits from the area code on, of which a country's code has at most three before them.
	fewestPhoneDigits, longestCountry = 8, 3
)

func plain(text string) string { return strings.ToLower(norm.NFKC.String(text)) }

func inWord(r rune) bool { return unicode.In(r, unicode.L, unicode.N, unicode.M) }

// bare drops the accents that people leave out when they type a name.
func bare(text string) string {
	return strings.ReplaceAll(strings.Map(func(r rune) rune {
		if r >= '\u0300' && r <= '\u036f' {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(text)), "ß", "ss")
}

func initial(word string) bool { return len(word) == 1 && word[0] > '9' }

// wordsOf takes each character of a script that has no spaces for a word.
func wordsOf(text string) (words []string) {
	for word := range strings.FieldsFuncSeq(norm.NFC.String(bare(text)), func(r rune) bool { return !inWord(r) }) {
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
	s.short = s.joined
	s.date, _ = plainDate(value)
	if whole := slices.DeleteFunc(slices.Clone(s.words), initial); len(whole) > 1 && !strings.ContainsAny(value, "@0123456789") {
		s.words, s.short = whole, strings.Join(whole, "")
	}
	if len(s.joined) < fewestLetters || s.number() && len(s.joined) < fewestDigits {
		return nil, errors.New("it is too short to tell one person by; give a whole address, name or number")
	}
	if local, domain, ok := strings.Cut(strings.Trim(plain(value), " \t\r\n<>"), "@"); ok {
		const edge = `\pL\pN`
		s.words = wordsOf(local)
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
		if leads(words[i:], s.joined) || s.short != s.joined && leads(words[i:], s.short) {
			return true
		}
	}
	return false
}

// leads reports whether the first of these words spell a value, perhaps with initials between them.
func leads(words []string, value string) bool {
	for i, word := range words {
		rest, spells := strings.CutPrefix(value, word)
		switch {
		case spells && (rest == "" || leads(words[i+1:], rest)):
			return true
		case !initial(word), i >= mostInitials:
			return false
		}
	}
	return false
}

// Hints reports whether a text holds the value, or any word of it that is no number.
func (s *Sought) Hints(text string) bool {
	return s.In(text) || slices.ContainsFunc(wordsOf(text), func(word string) bool {
		return len(word) >= fewestLetters && word[0] > '9' && slices.Contains(s.words, word)
	})
}

// dials reports whether a phone number is the value, with or without its country's code.
func (s *Sought) dials(phone string) bool {
	a, b := strings.TrimLeft(s.joined, "0"), strings.TrimLeft(strings.Join(wordsOf(strings.Replace(phone, "(0)", "", 1)), ""), "0")
	if len(a) > len(b) {
		a, b = b, a
	}
	return s.number() && len(a) >= fewestPhoneDigits && len(b)-len(a) <= longestCountry && strings.HasSuffix(b, a)
}

// born reports whether a date of birth is the value.
func (s *Sought) born(date string) bool {
	plain, _ := plainDate(date)
	return plain == s.date
}

// spelt reports whether names that have only the value's words have all of them, as a first and a last name in two fields do,
// or whether one name has them all, in another order or with a middle name.
func (s *Sought) spelt(names []string) bool {
	var found []string
	for _, name := range names {
		if words := slices.DeleteFunc(wordsOf(name), initial); among(words, s.words) || among(s.words, words) {
			found = append(found, words...)
		}
	}
	return s.email == nil && among(s.words, found)
}

func among(words, others []string) bool {
	return !slices.ContainsFunc(words, func(w string) bool { return !slices.Contains(others, w) })
}
