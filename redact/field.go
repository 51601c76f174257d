package redact

import (
	"regexp"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/label"
)

// fields gives every detector each value of the text with its label.
func (f *finder) fields() {
	f.things, f.people = f.things[:0], f.people[:0]
	f.answer(f.question, label.Field{End: len(f.text), Label: f.key})
	f.named(label.Field{End: len(f.text), Label: f.key})
	if label.Possible(f.text) {
		inner := *f // so that a plain value costs no allocation
		inner.meanings = map[string]labelMeaning{}
		label.Each(f.text, f.key, inner.field)
		*f = inner
	}
}

func (f *finder) field(v label.Field) {
	question, name := label.Split(v.Label)
	v.Label = name
	f.answer(question, v)
	f.named(v)
}

// named takes a value whose label is a name.
func (f *finder) named(v label.Field) {
	value := f.text[v.Start:v.End]
	if v.Label == "" || value == "" || value == "\xff" {
		return
	}
	v.Label, v.Key = strings.TrimSuffix(v.Label, customField), strings.TrimSuffix(v.Key, customField)
	if at(f.text, v.Start-1) == '=' && f.personal != 0 && !f.decoded {
		f.encoded(v)
	}
	m := f.meaningOf(v.Label)
	// A value right after its name is judged as an assignment, which may be code.
	if first, _, _ := strings.Cut(value, " "); m.secret && (!v.Loose ||
		v.Label != v.Key && v.Key != "" && first != "" && !isExpression(first, ",") || v.Key == "" && first == value && mixed(value)) {
		inner := f.alone(v)
		inner.secretField()
		f.adopt(v.Start, inner.found)
	}
	whole := func(kinds kindSet, kind string, holds bool) {
		if f.personal&kinds != 0 && holds {
			f.addPersonal(v.Start, v.End, kind)
		}
	}
	switch t := m.topic; t {
	case aboutNumber:
		if inner := f.alone(v); isReformatted(value) {
			whole(phones, kindPhone, inner.cuesBefore(0).near == phones)
			whole(ssns, kindSSN, inner.cuesBefore(0).near == ssns)
		} else if len(value) < len(f.text) && len(value) <= 256 {
			inner.personalData(0, len(value))
			f.adopt(v.Start, inner.found)
		}
	case aboutName, aboutSomeone, aboutAnyName, aboutUser, aboutThing, aboutPriced:
		f.note(v, t)
	case aboutStreet, aboutAddress:
		whole(addresses, kindAddress, isAddressLine(value, t == aboutStreet, v.Loose))
	case aboutPostcode:
		whole(addresses, kindAddress, len(value) <= 10 && (alnum|blank|hyphen).all(value) && classOf(value)&digit != 0 && (len(value) < 3 || !letter.all(value[:3])))
	case aboutBirth:
		f.birthDate(v.Start, v.End, true)
	case aboutBirthPart:
		whole(births, kindBirth, len(value) <= 4 && digit.all(value) || monthEnd(value, 0) == len(value))
	case aboutBank:
		f.bankNumbers(v, 5)
	case aboutAccount:
		f.bankNumbers(v, 8)
	case aboutCardCode:
		f.securityCode(v.Start)
	case aboutExpiry:
		whole(cards, kindCard, len(value) <= 10 && digit.has(value[0]) && strings.Trim(value, "0123456789/- ") == "")
	case aboutCookie:
		if !v.Loose {
			f.cookies(v.Start, v.End)
		}
	case aboutLogin:
		if v.Label[0] == '-' || len(value) == len(f.text) && !strings.Contains(value, "://") {
			f.login(v.Start, v.End)
		}
	}
}

// isReformatted recognises what spreadsheets make of a long number: 4155552671.0, 536,904,399 or 5.36904399E+08.
func isReformatted(value string) bool {
	return len(value) <= 24 && digit.has(value[0]) && reformatted.MatchString(value)
}

var reformatted = regexp.MustCompile(`^(\d{8,15}[.,]0+|\d{1,3}([,. \x{a0}\x{202f}']\d{3}){2,3}|\d[.,]\d{5,}[Ee]\+?\d\d)$`)

// A labelMeaning is a label's topic, and whether it may name a secret.
type labelMeaning struct {
	topic  topic
	secret bool
}

// meaningOf remembers its answers, since every row of a table repeats the labels.
func (f *finder) meaningOf(label string) labelMeaning {
	m, ok := f.meanings[label]
	if !ok {
		_, ending := splitName(label)
		if m = (labelMeaning{topicOf(label), ending != ""}); f.meanings != nil {
			if len(f.meanings) == 1<<12 {
				clear(f.meanings)
			}
			f.meanings[label] = m
		}
	}
	return m
}

// alone returns a finder for a field's value, under its label.
func (f *finder) alone(v label.Field) finder {
	return finder{Scanner: f.Scanner, key: v.Label, text: f.text[v.Start:v.End]}
}

func (f *finder) adopt(offset int, found []Span) {
	for _, s := range found {
		f.add(offset+s.Start, offset+s.End, s.Kind)
	}
}
