package redact

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/paraph-go/paraph/internal/ground/label"
	"github.com/paraph-go/paraph/internal/ground/person"
)

// maxAnswer is how much of an answer is searched for what was asked, in bytes.
const maxAnswer = 512

// answer looks in v for each thing that question, which may be empty, asks for.
func (f *finder) answer(question string, v label.Field) {
	end := min(v.End, v.Start+maxAnswer)
	if question == "" || classOf(f.text[v.Start:end])&digit == 0 && !mayWantWords(question) {
		return
	}
	if question != f.lastAsked { // the cells of a column share theirs
		f.lastAsked, f.wants = question, wanted(question, question == f.question, f.nearCard(v.Start))
	}
	w := f.wants
	for !utf8.RuneStart(at(f.text, end)) && end > v.Start {
		end--
	}
	if w.has(aboutBirth) && lookUp(senses, lastWords(v.Label)[0]) == datePart {
		f.named(label.Field{Start: v.Start, End: v.End, Label: "birth day"})
	}
	// The name that an answer is kept under does not say what is in it, but the name of a part does.
	said := finder{Scanner: f.Scanner}
	if strings.Contains(v.Label, ".") {
		said.key, w.password = v.Label, w.password && topicOf(v.Label) == noTopic
	}
	for start, number := v.Start, byte('1'); start < end; {
		if start = space.skip(f.text[:end], start); isItem(f.text[:end], start, number) {
			start, number = start+len("1. "), number+1
		}
		stop := start
		for stop < end && !newline.has(f.text[stop]) && (stop == start || !isItem(f.text[:end], stop, number)) {
			stop++
		}
		said.text = f.text[:stop]
		said.item(w, start, stop < end || end == v.End)
		w.topics &^= 1 << aboutName // it comes first
		start = max(stop, start+1)
	}
	f.adopt(0, said.found)
	f.people = append(f.people, said.people...)
}

// isItem reports whether a list's entry with this number starts at i.
func isItem(text string, i int, number byte) bool {
	return at(text, i) == number && oneOf(at(text, i+1), ".)") && at(text, i+2) == ' ' && !alnum.has(at(text, i-1)) &&
		!oneOf(at(text, i-1), "-/.") && monthEnd(text, i+3) == 0
}

var (
	// assents open an answer, and courtesies end one.
	assents = byWord(map[bool]string{true: "yes yeah yep sure ok okay oh um er so of course certainly hi hello hey it its that thats this s is i im m am my the " +
		"name surname first last full address"})
	courtesies = byWord(map[bool]string{true: "thanks thank you please cheers here i think"})
	// evasions are what people say in place of an answer.
	evasions     = byWord(map[bool]string{true: "do dont know why what rather sorry skip help later cancel forgot forgotten unsure unknown nope continue"})
	endsInDomain = regexp.MustCompile(`@[\w.-]+\.[a-z]{2,}$`)
)

// only reports whether a word, as it stands between spaces, is made of those in a list. So a password may start with "my-".
func only(list map[string]bool, word string) bool {
	return !slices.ContainsFunc(strings.FieldsFunc(word, func(r rune) bool { return strings.ContainsRune("'’,.:!-–", r) }),
		func(part string) bool { return !lookUp(list, part) })
}

// item reads one line or entry of an answer, from start to the end of the text. If it is not whole, it has been cut.
func (f *finder) item(w wants, start int, whole bool) {
	if n := letter.skip(f.text, start); lookUp(assents, f.text[start:n]) && (at(f.text, n) == ',' || strings.HasPrefix(f.text[n:], "...")) {
		start = len(f.text) - len(strings.TrimLeft(f.text[n:], ",."))
	}
	words := strings.FieldsFunc(f.text[start:], func(r rune) bool { return r == ' ' || r == '\t' })
	for ; len(words) > 1 && only(assents, words[0]); words = words[1:] {
		start = blank.skip(f.text, start) + len(words[0])
	}
	start, end := blank.skip(f.text, start), len(f.text)
	alone := len(words) == 1
	for ; len(words) > 1 && only(courtesies, words[len(words)-1]); words = words[:len(words)-1] {
		end = blank.back(f.text, end, start) - len(words[len(words)-1])
	}
	said := strings.TrimRight(f.text[start:end], " \t.,")
	if said == "" || len(words) == 1 && (only(assents, said) || only(courtesies, said)) {
		return
	}
	plain := whole && !slices.ContainsFunc(words, func(word string) bool { return only(evasions, word) || lookUp(sentenceWords, word) })
	if w.has(aboutName) {
		f.note(label.Field{Start: start, End: start + len(said), Loose: !plain || len(words) > 3 || !(lower | blank).all(said)}, aboutName)
	}
	// A user name or a number may come first. A word with no digit counts only alone.
	if last := said[strings.LastIndexAny(said, " \t")+1:]; w.password && whole && (alone || w.live && len(words) <= 3) && !endsInDomain.MatchString(last) &&
		(isChosen(last) || w.live && alone && plain && isOdd(last)) {
		f.add(start+len(said)-len(last), start+len(said), kindPassword)
	}
	found := len(f.found)
	if classOf(said)&digit != 0 {
		f.values(w, start)
	}
	house := plain && !slices.ContainsFunc(words, func(word string) bool { return !isCapital(word, 0) })
	if w.has(aboutAddress) && f.personal&addresses != 0 && len(f.found) == found && whole && len(words) <= 8 &&
		(digit.has(said[0]) && (len(words) > 2 || w.has(aboutPostcode)) || house) && isAddressLine(said, false, true) {
		f.addPersonal(start, start+len(said), kindAddress)
	}
}

// values tries each place from start on at which one can begin, and goes on after each that it finds.
func (f *finder) values(w wants, start int) {
	for i, fresh := start, true; i < len(f.text); i++ {
		if !alnum.has(f.text[i]) && !oneOf(f.text[i], "+(") {
			continue
		}
		before := len(f.found)
		if (fresh || startsValue(f.text, i)) && !f.cuesBefore(i).unrelated {
			f.value(w, i)
		}
		fresh = len(f.found) > before
		for _, s := range f.found[before:] {
			i = max(i, s.End-1)
		}
	}
}

// isOdd reports whether a word is long enough for a password, and none that people say.
func isOdd(word string) bool {
	c := classOf(word)
	return len(word) >= 6 && c&letter != 0 && c&hole == 0 && (strings.ContainsAny(word, "$@#%&*<>+=^~") || !person.Ordinary(strings.TrimRight(word, "!?")))
}

// value takes the first thing that was asked for and starts at i. What is surer of its form comes first.
func (f *finder) value(w wants, i int) {
	text, before := f.text, len(f.found)
	digits := digit.skip(text, i) - i
	next := func(t topic) bool { return w.has(t) && len(f.found) == before }
	take := func(kinds kindSet, kind string, end int) {
		if f.personal&kinds != 0 && end > i && endsAt(text, end) {
			f.addPersonal(i, end, kind)
		}
	}
	var n number
	if digits > 0 {
		n.start = i
		n.read(text, i, i+digits)
	}
	if next(aboutBirth) && digits < 6 && (!w.has(aboutBank) || !n.shaped(0, 2, 2, 2)) { // or a sort code
		f.birthDate(i, len(text), false)
	}
	if next(aboutExpiry) {
		take(cards, kindCard, expiryEnd(text, i))
	}
	if next(aboutCard) { // even with a slip in it
		if n.shaped(0, 4, 4, 4, 4) {
			n.keep(4)
		} else if digits >= 13 {
			n.keep(1)
		}
		if n.digits >= 13 {
			take(cards, kindCard, n.end)
		}
	}
	if next(aboutBank) {
		f.bankNumber(i, 6)
	}
	for _, noun := range w.numbers {
		if inner := (finder{Scanner: f.Scanner, key: noun, text: text[i:]}); len(f.found) == before {
			inner.personalData(0, min(len("(+0"), len(inner.text)))
			f.adopt(i, inner.found)
		}
	}
	if next(aboutBirth) && !f.birthDate(i, len(text), false) && digits == 6 {
		take(births, kindBirth, i+digits)
	}
	if next(aboutPIN) && digits >= 4 && digits <= 6 || next(aboutCardCode) && (digits == 3 || digits == 4) {
		take(cards, kindCard, i+digits)
	}
	if (next(aboutAddress) || next(aboutStreet)) && digits > 0 && f.personal&addresses != 0 {
		if end, _ := streetAfter(text, houseEnd(text, i+digits)); end > 0 {
			f.takeAddress(i, end, sure)
		}
	}
	if next(aboutPostcode) {
		f.postcode(i)
	}
}

// startsValue reports whether text[i] is no later part of a word, a number or a code.
func startsValue(text string, i int) bool {
	group := i - 1 - digit.back(text, i-1, i-6)
	switch before := text[i-1]; {
	case word.has(before), before == '-' && alnum.has(at(text, i-2)):
		return false
	case before == '.' || before == '/':
		return group == 0 || group > 4 && before == '/'
	default:
		return before != ',' || group == 0 || group > 3
	}
}
