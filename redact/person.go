package redact

import (
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/paraph-go/paraph/internal/ground/label"
	"github.com/paraph-go/paraph/internal/ground/person"
)

type labelledName struct {
	label.Field
	topic topic
}

// note keeps what a label says of its value for names, which runs later.
func (f *finder) note(v label.Field, t topic) {
	value := f.text[v.Start:v.End]
	if t == aboutPriced {
		if t = aboutAnyName; person.MayBeThing(value) {
			t = aboutThing
		}
	}
	switch thing := t == aboutThing && namesThing(value); {
	case f.personal&persons == 0:
	case thing && len(value) == len(f.text):
		f.nameless = true
	case thing, t == aboutUser && (lower | digit | underscore | dot | hyphen).all(value):
		f.things = append(f.things, Span{Start: v.Start, End: v.End})
	case t != aboutThing && len(value) <= 4<<10:
		f.people = append(f.people, labelledName{v, t})
	}
}

// namesThing reports whether a value is short, and has no word that brings in a person, as "Assigned to Marta" has.
func namesThing(value string) bool {
	return strings.Count(value, " ") < 6 &&
		!slices.ContainsFunc([]string{" to ", " by ", " for ", " from ", " with "}, func(w string) bool { return strings.Contains(value, w) })
}

// names finds people by their labels and by the tagger. It comes after the rules, so it reads no address as a name.
func (f *finder) names() {
	for _, v := range f.people {
		// A mail header lists several.
		for rest := f.text[v.Start:v.End]; rest != ""; rest = f.text[v.Start:v.End] {
			if end := strings.IndexAny(rest, ">;"); end >= 0 {
				rest = rest[:end+1]
			}
			f.labelledName(v, strings.TrimSuffix(rest, ";"))
			v.Start += len(rest)
		}
	}
	f.displayNames()
	if f.nameless {
		return
	}
	things := merge(f.things)
	for _, name := range person.Find(f.text) {
		i := sort.Search(len(things), func(i int) bool { return things[i].End >= name.End })
		if i == len(things) || things[i].Start > name.Start {
			f.addPersonal(name.Start, name.End, Person)
		}
	}
}

// displayNames takes the name before each <address>, which is a hole by now.
func (f *finder) displayNames() {
	for from := 0; ; {
		n := strings.Index(f.text[from:], "<\xff>")
		if n < 0 {
			return
		}
		before := strings.TrimRight(f.text[from:from+n], ` "'`)
		start := person.Before(before)
		f.labelledName(labelledName{label.Field{Start: from + start}, aboutSomeone}, before[start:])
		from += n + len("<\xff>")
	}
}

// labelledName takes the name that opens piece, which starts at v.Start.
func (f *finder) labelledName(v labelledName, piece string) {
	start := len(piece) - len(strings.TrimLeftFunc(piece, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,;"'`, r) }))
	name := piece[start:]
	if end := strings.IndexAny(name, "<(\"\n"); end > 0 && (name[end] != '(' || name[end-1] == ' ') {
		name = name[:end]
	}
	if v.Loose {
		name = leadingName(name)
	}
	name, start = strings.TrimSpace(name), v.Start+start
	switch latin := strings.ContainsFunc(name, func(r rune) bool { return unicode.Is(unicode.Latin, r) }); {
	case !person.Plausible(asWritten(name)), v.topic == aboutAnyName && (lower | hyphen).all(name):
	case v.topic == aboutName, v.topic == aboutSomeone && !latin:
		f.addPersonal(start, start+len(name), Person)
	default:
		found := person.Suspect(name)
		if shaped, listed := person.Whole(name); listed || shaped && len(found) > 0 {
			found = []person.Span{{End: len(name)}}
		}
		for _, s := range found {
			f.addPersonal(start+s.Start, start+s.End, Person)
		}
	}
}

// asWritten undoes SQL's doubled apostrophe, and the slash of an airline's "SATO/YUKI".
func asWritten(name string) string {
	if surname, given, ok := strings.Cut(name, "/"); ok && len(surname) > 1 && len(given) > 1 && classOf(name)&lower == 0 {
		return surname + " " + given
	}
	return strings.ReplaceAll(name, "''", "'")
}

// leadingName cuts a line to the capitalised words that open it. A line in lower case is taken only if it is short.
func leadingName(line string) string {
	if r, _ := utf8.DecodeRuneInString(line); !unicode.IsUpper(r) {
		if strings.Count(line, " ") > 2 || strings.ContainsAny(line, ",.") || r < utf8.RuneSelf && len(person.Suspect(line)) == 0 {
			return ""
		}
		return line
	}
	end, offset := 0, 0
	for word := range strings.SplitSeq(line, " ") {
		bare := strings.TrimRight(word, ",.;")
		if r, _ := utf8.DecodeRuneInString(word); unicode.IsUpper(r) {
			end = offset + len(bare)
		} else if !isParticle(word) {
			break
		}
		// "Okonkwo, Marta" and "Dr. M. Okonkwo" go on.
		if bare != word && (offset > 0 || !strings.HasSuffix(word, ",")) && (len(bare) > 3 || !strings.HasSuffix(word, ".")) {
			break
		}
		offset += len(word) + 1
	}
	return line[:end]
}

// isParticle knows the small words inside the names of people and places.
func isParticle(word string) bool {
	switch word {
	case "van", "von", "der", "den", "de", "del", "della", "dei", "degli", "delle", "des", "di", "da", "do", "dos", "das", "du",
		"la", "le", "las", "los", "bin", "al", "el", "am", "upon":
		return true
	}
	return false
}
