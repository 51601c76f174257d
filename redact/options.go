package redact

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

// Options tunes a Scanner. The zero value finds secrets and the default personal data.
type Options struct {
	// Personal lists the kinds of personal data to find: person, address, birth_date,
	// email, phone, card, iban, bank, ssn and ip. Nil means all but ip; an empty list means none.
	Personal []string

	// Patterns maps further kinds to regular expressions. Kinds are upper-cased.
	Patterns map[string]string

	// Allow holds regular expressions. A value that one of them matches from end
	// to end is left alone, unless it is a secret.
	Allow []string
}

// kindSet is a set of the kinds of personal data.
type kindSet uint16

const (
	emails kindSet = 1 << iota
	phones
	cards
	ibans
	ssns
	ips
	persons
	addresses
	births
	banks
)

// Defaults returns the kinds of personal data that a nil Options.Personal stands for.
func Defaults() []string {
	return []string{"person", "address", "birth_date", "email", "phone", "card", "iban", "bank", "ssn"}
}

var personalKinds = map[string]kindSet{
	kindEmail: emails, kindPhone: phones, kindCard: cards, kindIBAN: ibans, kindSSN: ssns, kindIP: ips,
	Person: persons, kindAddress: addresses, kindBirth: births, kindBank: banks,
}

type pattern struct {
	kind string
	re   *regexp.Regexp
}

// NewScanner checks the options and returns a Scanner for them.
func NewScanner(o Options) (*Scanner, error) {
	s := &Scanner{}
	if o.Personal == nil {
		o.Personal = Defaults()
	}
	for _, name := range o.Personal {
		kind, ok := personalKinds[strings.ToUpper(name)]
		if !ok {
			return nil, fmt.Errorf("redact.personal: unknown kind %q: use %s or ip", name, strings.Join(Defaults(), ", "))
		}
		s.personal |= kind
	}
	for _, name := range slices.Sorted(maps.Keys(o.Patterns)) {
		p, err := compilePattern(name, o.Patterns[name])
		if err != nil {
			return nil, fmt.Errorf("redact.patterns: %q: %w", name, err)
		}
		s.patterns = append(s.patterns, p)
	}
	for i, src := range o.Allow {
		re, err := regexp.Compile(src)
		if err != nil {
			return nil, fmt.Errorf("redact.allow[%d]: %w", i, err)
		}
		re.Longest() // so that a match of the whole value is preferred to any other
		s.allow = append(s.allow, re)
	}
	return s, nil
}

func compilePattern(name, src string) (pattern, error) {
	kind := strings.ToUpper(name)
	switch {
	case kind == "" || !upper.has(kind[0]) || !(upper | digit | underscore).all(kind):
		return pattern{}, fmt.Errorf("a kind starts with a letter and holds only letters, digits and underscores, such as %s", "EMPLOYEE_ID")
	case len(kind) > placeholder.MaxKind:
		return pattern{}, fmt.Errorf("a kind has at most %d characters: shorten it", placeholder.MaxKind)
	case placeholder.Reserved(kind):
		return pattern{}, fmt.Errorf("the kind %s is reserved: choose another name", kind)
	case IsSecret(kind):
		return pattern{}, fmt.Errorf("the kind %s names a built-in secret, and patterns find personal data: choose another name", kind)
	}
	re, err := regexp.Compile(src)
	if err != nil {
		return pattern{}, err
	}
	if re.MatchString("") {
		return pattern{}, fmt.Errorf("the pattern %#q matches empty text: make it require at least one character", src)
	}
	return pattern{kind, re}, nil
}
