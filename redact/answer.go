package redact

import (
	"strings"

	"github.com/paraph-go/paraph/internal/ground/label"
)

// answer looks in v for each thing that its label, which is a question, asks for.
func (f *finder) answer(v label.Field) {
	question, text := v.Label[max(len(v.Label)-160, 0):], f.text[:min(v.End, v.Start+160)]
	numbered := classOf(text[v.Start:])&digit != 0
	if f.personal == 0 || !numbered && !strings.Contains(question, "name") {
		return
	}
	var asked uint32
	for end := 0; end < len(question); {
		end = letter.skip(question, (^letter).skip(question, end))
		t, rest := topicOf(question[:end]), question[end:]
		switch {
		case t == aboutAnyName && hasFold(question, end-len("your name"), "your name"):
			t = aboutName
		case hasFold(rest, 0, " on the back") && hasFold(question, end-len("digits"), "digits"):
			t = aboutCardCode
		case hasFold(rest, 0, " expir") && f.nearCard(v.Start):
			t = aboutExpiry
		}
		if asked&(1<<t) == 0 {
			asked |= 1 << t
			f.answerTo(t, question[:end], text, v.Start)
		}
	}
}

// assents open an answer.
var assents = byWord(map[bool]string{true: "yes yeah yep sure ok okay oh um er so of course certainly it that s is i m am my the " +
	"name surname first last full address"})

func (f *finder) answerTo(t topic, asked, text string, start int) {
	for end := letter.skip(text, start); lookUp(assents, text[start:end]) && !digit.has(at(text, end)); end = letter.skip(text, start) {
		start = (^(alnum | hole)).skip(text, end)
	}
	if t == aboutName {
		f.note(label.Field{Start: start, End: len(text), Loose: true}, t)
		return
	}
	for i := start; i < len(text); i++ {
		if !alnum.has(text[i]) || i > start && (text[i-1] != ' ' || digit.has(at(text, i-2))) {
			continue
		}
		if f.cuesBefore(i).unrelated {
			break
		}
		switch t {
		case aboutBirth:
			f.birthDate(i, len(text), false)
		case aboutBank:
			f.bankNumber(i, 6)
		case aboutPostcode:
			f.postcode(i)
		case aboutExpiry:
			if end := expiryEnd(text, i); end > 0 && f.personal&cards != 0 {
				f.addPersonal(i, end, kindCard)
			}
		}
	}
	switch rest := strings.TrimRight(text[start:], ". "); {
	case t == aboutCardCode:
		f.securityCode(start)
	case t == aboutNumber:
		inner := finder{Scanner: f.Scanner, key: asked, text: rest}
		inner.personalData(0, len(rest))
		f.adopt(start, inner.found)
	case t == aboutAddress && f.personal&addresses != 0 && digit.has(at(rest, 0)):
		if end, _ := streetAfter(text, houseEnd(text, digit.skip(text, start))); end > 0 {
			f.takeAddress(start, end, sure)
		}
	}
}
