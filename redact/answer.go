package redact

import (
	"strings"

	"github.com/paraph-go/paraph/internal/ground/label"
)

// maxAnswer is how much of an answer is searched for what was asked, in bytes.
const maxAnswer = 512

// answer looks in v for each thing that question asks for.
func (f *finder) answer(question string, v label.Field) {
	question, text := question[max(len(question)-label.MaxQuestion, 0):], f.text[:min(v.End, v.Start+maxAnswer)]
	if classOf(text[v.Start:])&digit == 0 && !strings.Contains(question, "name") {
		return
	}
	start := pastAssents(text, v.Start)
	if said := strings.TrimRight(text[start:], " \t\r\n"); isChosen(said) && asksForPassword(question) {
		f.add(start, start+len(said), kindPassword)
	}
	type want struct {
		topic
		meaning
	}
	var asked map[want]bool
	for end := 0; end < len(question) && f.personal != 0; {
		from := (^letter).skip(question, end)
		end = letter.skip(question, from)
		w := want{f.askedFor(question, end, v.Start), meaningOf(question[from:end])}
		if w.topic != noTopic && !asked[w] {
			if asked == nil {
				asked = map[want]bool{}
			}
			asked[w] = true
			f.answerTo(w.topic, question[:end], text, start)
		}
	}
}

// askedFor returns the topic of the words of a question that end at end. Its answer is at start.
func (f *finder) askedFor(question string, end, start int) topic {
	switch t := topicOf(question[:end]); {
	case t == aboutAnyName && hasFold(question, end-len("your name"), "your name"):
		return aboutName
	case hasFold(question, end, " on the back") && hasFold(question, end-len("digits"), "digits"):
		return aboutCardCode
	case hasFold(question, end-len("pin"), "pin") && startsWord(question, end-len("pin")), hasFold(question, end-len("passcode"), "passcode"):
		return aboutPIN
	case hasFold(question, end, " expir") && (f.nearCard(start) || (&finder{text: question}).nearCard(end)):
		return aboutExpiry
	default:
		return t
	}
}

// asksForPassword reports whether that is the last thing that a question asks for. A secret
// stops a model's call, so the user name that is given for a forgotten one must not pass for it.
func asksForPassword(question string) bool {
	question = question[:(^letter).back(question, len(question), 0)]
	sentence := strings.ToLower(question[strings.LastIndexAny(question, ".?!\n")+1:])
	for _, tail := range []string{", ", " please", " again", " so ", " to ", " for ", " below", " here", " ("} {
		if end := strings.LastIndex(sentence, tail); end > 0 && roleOf(splitName(sentence)) != password {
			sentence = sentence[:end]
		}
	}
	return roleOf(splitName(sentence)) == password && !strings.Contains(sentence, "reset") && !strings.Contains(sentence, "forg")
}

// assents open an answer.
var assents = byWord(map[bool]string{true: "yes yeah yep sure ok okay oh um er so of course certainly it that s is i m am my the " +
	"name surname first last full address"})

func pastAssents(text string, start int) int {
	start = space.skip(text, start)
	for end := letter.skip(text, start); lookUp(assents, text[start:end]) && !digit.has(at(text, end)); end = letter.skip(text, start) {
		for start = end; start < len(text) && !(alnum | hole).has(text[start]) && !oneOf(text[start], "+("); {
			start++
		}
	}
	return start
}

// answerTo tries each place in an answer at which a value can start, since one answer may give several.
func (f *finder) answerTo(t topic, asked, text string, start int) {
	if t == aboutName {
		f.note(label.Field{Start: start, End: start + strings.IndexAny(text[start:]+"\n", "\r\n"), Loose: true}, t)
		return
	}
	for i := start; i < len(text); i++ {
		if i > start && !startsValue(text, i) || f.cuesBefore(i).unrelated {
			continue
		}
		switch end := digit.skip(text, i); t {
		case aboutBirth:
			f.birthDate(i, len(text), false)
		case aboutBank:
			f.bankNumber(i, 6)
		case aboutPostcode:
			f.postcode(i)
		case aboutCardCode:
			f.securityCode(i)
		case aboutPIN:
			if end >= i+4 && end <= i+6 && endsAt(text, end) && f.personal&cards != 0 {
				f.addPersonal(i, end, kindCard)
			}
		case aboutExpiry:
			if end := expiryEnd(text, i); end > 0 && f.personal&cards != 0 {
				f.addPersonal(i, end, kindCard)
			}
		case aboutNumber:
			inner := finder{Scanner: f.Scanner, key: asked, text: text[i:]}
			inner.personalData(0, min(len("(+0"), len(inner.text)))
			f.adopt(i, inner.found)
		case aboutAddress, aboutStreet:
			if end == i || f.personal&addresses == 0 {
				continue
			}
			if end, _ := streetAfter(text, houseEnd(text, end)); end > 0 {
				f.takeAddress(i, end, sure)
			}
		}
	}
}

// startsValue reports whether text[i] opens a word that is no later group of a number.
func startsValue(text string, i int) bool {
	group := i - 1 - digit.back(text, i-1, i-6)
	switch before := text[i-1]; {
	case !alnum.has(text[i]) && !oneOf(text[i], "+("):
		return false
	case before == ' ':
		return group == 0 || group > 4
	default:
		return space.has(before) || oneOf(before, ",;:(") && (group == 0 || group > 3) || quote.has(before)
	}
}
