package label

import (
	"slices"
	"strings"
)

// asks ends the part of a label that is a question in a conversation, and no caption.
const asks = " ??"

// maxQuestion is how much of a question's end is read, in bytes.
const maxQuestion = 1 << 10

// Answering returns the label of an answer to a question, which is kept under name.
func Answering(question, name string) string {
	return question[max(len(question)-maxQuestion, 0):] + asks + name
}

// Standing returns the question that the last of a run's prompts puts. One that asks only for another try goes on into the one before it.
func Standing(prompts []string) (question string) {
	for _, prompt := range slices.Backward(prompts) {
		question += "\n" + prompt
		words := wordsOf(prompt)
		again := hasAny(words, "again", "re") && hasAny(words, "try", "type", "enter", "send", "give", "say") ||
			hasAny(words, "retype", "repeat", "match", "incorrect", "invalid", "digits", "format")
		if !again || hasAny(words, "what", "what's", "which", "how", "when", "where", "who") {
			break
		}
	}
	return question
}

func wordsOf(sentence string) []string {
	return strings.FieldsFunc(strings.ToLower(sentence), func(r rune) bool { return (r < 'a' || r > 'z') && r != '\'' && r != '’' })
}

func hasAny(words []string, some ...string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return slices.Contains(some, w) })
}

// Split divides a label into the question that its value answers, and the name that it stands under. Either may be
// empty, and a form's caption that asks is both. An answer may have what was asked for anywhere in it.
func Split(label string) (question, name string) {
	switch end := strings.LastIndexByte(label, '?') + 1; {
	case strings.HasSuffix(label[:end], asks):
		return label[:end-len(asks)], label[end:]
	case end == len(label):
		return label, label
	}
	return "", label
}

// question returns what a turn of a conversation asks, as a label, or "".
func question(turn string) string {
	turn = turn[max(len(turn)-4*maxKey, 0):]
	if end := strings.LastIndexByte(turn, '?'); end > 0 && !inName(at(turn, end+1)) {
		return turn[max(end-2*maxKey, 0):end] + asks
	}
	if asked, ok := strings.CutSuffix(strings.TrimRight(turn, ". \r"), " please"); ok {
		return asked[max(len(asked)-2*maxKey, 0):] + asks
	}
	if before, asked, ok := strings.Cut(turn, " your "); ok {
		switch strings.ToLower(before[strings.LastIndexByte(before, ' ')+1:]) {
		case "confirm", "verify", "provide", "enter", "need", "me", "us", "out":
			return "your " + asked + asks
		}
	}
	return ""
}

// Requests returns the sentences and list items of a question that ask for something. The others only mention things.
func Requests(question string) (requests []string) {
	question = strings.TrimSpace(question[max(len(question)-maxQuestion, 0):])
	var mention string
	for start, i := 0, 0; i < len(question); i++ {
		if !endsSentence(question, start, i) {
			continue
		}
		sentence := strings.TrimSpace(question[start : i+1])
		if start = i + 1; sentence == "" {
			continue
		}
		words, last := wordsOf(sentence), sentence[len(sentence)-1]
		statement := (last == '.' || last == '!') && isLetter(sentence[0])
		opening, _, _ := strings.Cut(sentence, ",")
		if statement && (hasAny(wordsOf(opening), "never") || start < len(question) &&
			!hasAny(words, "please", "need", "provide", "send", "give", "enter", "type", "confirm", "verify", "tell", "share", "know")) {
			mention = sentence
			continue
		}
		if mention != "" && len(words) <= 12 && hasAny(words, "it", "that", "this", "them", "those", "these", "yours") {
			requests = append(requests, mention) // "What is it?"
		}
		requests, mention = append(requests, sentence), ""
	}
	return requests
}

// endsSentence reports whether text[i] ends the sentence that began at start. The dot of a list's number or of "Mr." does not.
func endsSentence(text string, start, i int) bool {
	switch c := text[i]; {
	case i+1 == len(text), c == '\n':
		return true
	case c != '.':
		return (c == '?' || c == '!') && isSpace(text[i+1])
	case !isSpace(text[i+1]):
		return false
	}
	word, next := text[start+strings.LastIndexByte(text[start:i], ' ')+1:i], at(text, i+2)
	short := len(word) <= 3 && (i-start < 4 || slices.Contains([]string{"Mr", "Mrs", "Ms", "Mx", "Dr", "e.g", "i.e"}, word))
	return !short && (next < 'a' || next > 'z')
}

// questions reads each line that asks something.
func (r *reader) questions() {
	for _, sign := range [...]string{"?", "your ", " please"} {
		r.after(sign, func(i int) int {
			end := lineEnd(r.text, i)
			line := r.text[max(end-4*maxKey, 0):end]
			if asked := question(line[strings.LastIndexByte(line, '\n')+1:]); asked != "" {
				r.answer(asked, end)
			}
			return end
		})
	}
}

// answer labels what is said after the line that ends at end, without its speaker.
func (r *reader) answer(asked string, end int) {
	text := r.text
	for range 2 { // the speaker may have a line of their own
		start := skip(text, end, isSpace)
		end = start + lineEnd(text[start:min(start+4*maxKey, len(text))], 0)
		head := text[start:min(start+maxKey, end+1, len(text))]
		for i := range len(head) {
			if head[i] == ':' && (isSpace(at(head, i+1)) || at(head, i+1) == '*') {
				start += i + 1
				break
			}
		}
		if from, to, _ := trim(text, start, end); to > from {
			r.visit(Field{Start: from, End: to, Label: asked, Loose: true})
			return
		}
	}
}

// turn does the same for the messages of a conversation in JSON.
func (r *reader) turn(f Field) {
	switch f.Key {
	case "content", "text", "message", "body", "utterance", "question", "answer":
		if f.Label = r.asked; f.Label != "" && f.End > f.Start {
			r.visit(f)
		}
		r.asked = question(r.text[f.Start:f.End])
	}
}
