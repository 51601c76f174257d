package label

import "strings"

// asks ends the part of a label that is a question in a conversation, and no caption.
const asks = " ??"

// MaxQuestion is how much of a question's end is read, in bytes.
const MaxQuestion = 1 << 10

// Answering returns the label of an answer to prompt that is kept under name.
func Answering(prompt, name string) string {
	return prompt[max(len(prompt)-MaxQuestion, 0):] + asks + name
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
