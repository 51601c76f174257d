package approval

import (
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// SameName reports whether two names are equal but for case, surrounding space
// and the way their accents are encoded.
func SameName(a, b string) bool { return fold(a) == fold(b) }

func fold(name string) string {
	return cases.Fold().String(norm.NFD.String(strings.TrimSpace(name)))
}

// A Person is all of someone's names, sorted, one a line. Spelling them out lets
// the rules see, with no roster at hand, that an approver started the run under
// another name. No name can hold the separator.
const nameSeparator = "\n"

func (v Vote) names() []string {
	return append(strings.Split(v.Person, nameSeparator), v.By)
}

func (v Vote) knownAs(name string) bool {
	name = fold(name)
	return name != "" && slices.ContainsFunc(v.names(), func(own string) bool { return fold(own) == name })
}

func (v Vote) samePerson(w Vote) bool {
	if slices.ContainsFunc(w.names(), v.knownAs) {
		return true
	}
	// The key on an authenticated vote is a worker's, which vouches for everyone.
	if v.Assurance == Authenticated || w.Assurance == Authenticated {
		return v.Subject != "" && v.Subject == w.Subject && v.Issuer == w.Issuer
	}
	return v.Key != "" && v.Key == w.Key
}
