package redact

import (
	"slices"
	"strings"
	"unicode"
)

// passwordBinding reads the further ways in which SQL and people give a password, whose name is text[start:end].
func passwordBinding(text string, start, end int) (binding, int) {
	i := blank.skip(text[:min(end+8, len(text))], end)
	if i == end {
		return unbound, 0
	}
	before := strings.ToLower(text[max(start-24, 0):start])
	switch {
	case at(text, i) == '\'' && (upper.all(text[start:end]) || strings.HasSuffix(before, "with ")):
		return spaced, i
	case hasFold(text, i, "was "), hasFold(text, i, "ist "), hasFold(text, i, "lautet "), hasFold(text, i, "est "), hasFold(text, i, "es "):
		return spoken, letter.skip(text, i) + 1
	case hasFold(text, i, "to ") && (strings.Contains(before, "change") || strings.Contains(before, "set ") || strings.Contains(before, "update")):
		return spoken, i + len("to ")
	case hasFold(text, i, "for "):
		clause := text[i:(alnum|blank|hole).skip(text[:min(i+48, len(text))], i)]
		if n := strings.Index(clause+" ", " is "); n >= 0 {
			return spoken, blank.skip(text, min(i+n+len(" is "), len(text)))
		}
	}
	return unbound, 0
}

// directive starts at words that a password follows at once: requirepass, or SQL's IDENTIFIED BY, which prose has too.
func (f *finder) directive(start, end int) {
	text := f.text
	from, to, _ := nextWord(text, end)
	if from <= end || from >= end+4 || to <= from || !quote.has(text[from-1]) && !isChosen(text[from:to]) {
		return
	}
	if before := strings.ToLower(text[max(start-96, 0):start]); text[end-1] != 'y' || strings.Contains(before, "create user ") || strings.Contains(before, "alter user ") {
		f.literalPassword(from, to)
	}
}

// isChosen reports whether a value, under a name that may mean something else, looks like a password that someone chose.
func isChosen(value string) bool {
	return len(value) >= 6 && mixed(value) && classOf(value)&(space|hole) == 0 && !strings.Contains(value[:len(value)-2], "=") && !isExpression(value, ",") && !standsIn(value)
}

// valueBelow finds a password on the line after its label: the first of a YAML block, or one word with a letter and a digit.
func valueBelow(text string, i int) (from, to int) {
	const longest = 256
	block := oneOf(at(text, i), "|>")
	if block {
		if i++; oneOf(at(text, i), "-+") {
			i++
		}
	}
	if !newline.has(at(text, i)) {
		return 0, 0
	}
	from = space.skip(text[:min(i+longest, len(text))], i)
	line := text[from:min(from+longest, len(text))]
	if end := strings.IndexAny(line, "\r\n"); end >= 0 {
		line = line[:end]
	}
	line = strings.TrimRight(line, " \t")
	if !block && (strings.ContainsAny(line, " \t:=(") || !strings.ContainsAny(line, "0123456789") || !strings.ContainsFunc(line, unicode.IsLetter)) {
		return 0, 0
	}
	return from, from + len(line)
}

// sentenceWords make the rest of a line a sentence about a password.
var sentenceWords = byWord(map[bool]string{true: "a an the is are was be not no to for of in at by as or if with your you it too see same used use sent " +
	"try please invalid incorrect wrong failed denied"})

// phraseEnd returns the end of the line if all that it has from i on is a passphrase of plain words, and otherwise i.
func phraseEnd(ending, text string, i int) int {
	end, least := (lower|blank).skip(text[:min(i+128, len(text))], i), 4
	if ending == "passphrase" {
		least = 2
	}
	words := strings.Fields(text[i:end])
	if !newline.has(at(text, end)) || len(words) < least || slices.ContainsFunc(words, func(w string) bool { return sentenceWords[w] }) || standsIn(words[0]) {
		return i
	}
	return blank.back(text, end, i)
}
