package redact

import (
	"regexp"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/label"
)

// wants is what a question asks for.
type wants struct {
	topics   uint32
	numbers  []string // a word for each sort of number that needs one: "phone", "SSN"
	password bool
	// live is set on a question that a run put. What follows one in a document may be no answer at all.
	live bool
}

func (w wants) has(t topic) bool { return w.topics&(1<<t) != 0 }

// mayWantWords is a quick test that most questions fail, whose answer can matter only if it has a digit.
func mayWantWords(question string) bool {
	question = strings.ToLower(question)
	return strings.Contains(question, "name") || strings.Contains(question, "address") || namesPassword(question)
}

func namesPassword(lower string) bool {
	return slices.ContainsFunc(passwordNames, func(name string) bool { return strings.Contains(lower, name) })
}

// wanted reads a question. nearCard says that its answer speaks of a card.
func wanted(question string, live, nearCard bool) wants {
	requests := label.Requests(question)
	w := wants{password: asksForPassword(requests), live: live}
	if !live {
		requests = []string{question[max(len(question)-160, 0):]}
	}
	for _, request := range requests {
		for end := 0; end < len(request); {
			from := (^letter).skip(request, end)
			end = letter.skip(request, from)
			switch t, noun := askedFor(request, end, nearCard); {
			case t != aboutNumber:
				w.topics |= 1 << t
			case meaningOf(noun) == cardNoun:
				w.topics |= 1 << aboutCard
			case !slices.ContainsFunc(w.numbers, func(n string) bool { return meaningOf(n) == meaningOf(noun) }):
				w.numbers = append(w.numbers, noun)
			}
		}
	}
	return w
}

// askedFor returns the topic of the words of a request that end at end, and the last of them.
func askedFor(request string, end int, nearCard bool) (topic, string) {
	closes := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(p string) bool { return hasFold(request, end-len(p), p) && startsWord(request, end-len(p)) })
	}
	switch last := request[letter.back(request, end, 0):end]; {
	case closes("your name"):
		return aboutName, last
	case closes("digits on the back"):
		return aboutCardCode, last
	case closes("pin", "passcode", "otp", "one-time code", "verification code"):
		return aboutPIN, last
	case closes("bank details"):
		return aboutBank, last
	case closes("reach you", "call you", "contact number"):
		return aboutNumber, "phone"
	case hasFold(request, end, " expir") && (nearCard || (&finder{text: request}).nearCard(end)):
		return aboutExpiry, last
	default:
		return topicOf(request[:end]), last
	}
}

var (
	anyPassword = `((me|us|in|your|the|a) )*(\w+ ){0,2}(` + strings.Join(passwordNames, "|") + `)\b`
	// wantsPassword matches a caption or a request.
	wantsPassword = regexp.MustCompile(`^\W*` + anyPassword + `\W*(please\W*)?$|\b(what( i|'|’)s|enter|type|give|provide|tell|send|share|confirm|need|have|choose|and) ` + anyPassword)
	wantsOther    = regexp.MustCompile(`\b(which|where|who|when|why|how|did|not|never|reset|forg\w*|error|ready|you (need|have))\b|n['’]t`)
)

// asksForPassword reports whether one is asked for, with no other question after it. A secret stops
// a model's call, so the user name that is given for a forgotten password must not pass for one.
func asksForPassword(requests []string) bool {
	for _, request := range slices.Backward(requests) {
		request = strings.ToLower(request)
		request, _, _ = strings.Cut(request, ", we ") // "…, we will never share it"
		if namesPassword(request) && wantsPassword.MatchString(request) && !wantsOther.MatchString(request) {
			return true
		} else if strings.HasSuffix(request, "?") {
			break
		}
	}
	return false
}
