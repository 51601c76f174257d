package mask

import (
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

var filler = strings.Repeat("A1B2C3D4E5F6", 10)

// probes are ways in which a text may go on: not at all; with the rest of a token, a password or a URL, and
// whatever closes it; and with the rest of a closing tag, and an AWS key's ID, which gives away the secret beside it; and with the rest of a passphrase.
var probes = []string{"", filler + "@h.example/\\\"\"'`</a>", "/a> AKIA" + strings.Repeat("A2B3", 4), "x x x x\n"}

// lastLines returns where the last line of text starts, and the line with words that is above it.
func lastLines(text string) (start int, above string) {
	start = strings.LastIndexByte(text, '\n') + 1
	above = strings.TrimSpace(text[:start])
	return start, above[strings.LastIndexByte(above, '\n')+1:]
}

var dividers = []*regexp.Regexp{regexp.MustCompile(`,`), regexp.MustCompile(`;`), regexp.MustCompile(`\t`), regexp.MustCompile(`  +`)}

// rowEnds are probes that end the last line as a row of a table, whose header may name a secret. Prose has these dividers too, so it cannot wait for its line's end.
func rowEnds(text string) (ends []string) {
	start, above := lastLines(text)
	for _, divider := range dividers {
		if first := divider.FindString(above); first != "" {
			missing := len(divider.FindAllStringIndex(above, -1)) - len(divider.FindAllStringIndex(text[start:], -1))
			rest := strings.Repeat(`"`, strings.Count(text[start:], `"`)%2) + strings.Repeat(first+"x", max(missing, 0)) + "\n"
			ends = append(ends, rest, filler+rest)
		}
	}
	return ends
}

// beforeRow leaves out the unfinished row of a Markdown table.
func beforeRow(text string) int {
	start, above := lastLines(text)
	if strings.HasPrefix(strings.TrimSpace(text[start:]), "|") || strings.Contains(above, "|") && !strings.HasSuffix(text[:start], "\n\n") {
		return start
	}
	return len(text)
}

// ordinaryWord is a word or a small number, with its punctuation. Models send a word's space before it, so waiting for its end would cost a whole chunk.
var ordinaryWord = regexp.MustCompile("^[(\"'`*#$]{0,3}" + `(\p{Lu}?\p{Ll}{0,19}|\p{Lu}{1,5}|\d{1,4})(['-]\p{Ll}{1,15})?` + "[-.,;:!?%)\"'`*]{0,3}$")

// beforeWord leaves out a last word that may be the beginning of a value. A script that has no case may have no spaces, and ends a word too.
func beforeWord(text string) int {
	start := len(strings.TrimRightFunc(text, func(r rune) bool {
		return r == utf8.RuneError || joins(r) || r < utf8.RuneSelf && !unicode.IsSpace(r)
	}))
	if ordinaryWord.MatchString(text[start:]) {
		return len(text)
	}
	return start
}

// beforeBlock leaves out a PEM block, a part of a page or a JSON value that is not closed, since only the whole says what its parts are.
func beforeBlock(text string) int {
	for _, marks := range [][2]string{{"--BEGIN", "-----END"}, {"<![CDATA[", "]]>"}, {"<tr>", "</tr>"}, {"<tr ", "</tr>"}} {
		if i := strings.LastIndex(text, marks[0]); i >= 0 && !strings.Contains(text[i:], marks[1]) {
			text = strings.TrimRight(text[:i], "-")
		}
	}
	for i := 0; i < len(text); i++ {
		if text[i] != '{' && text[i] != '[' {
			continue
		}
		d := json.NewDecoder(strings.NewReader(text[i:]))
		if err := d.Decode(new(json.RawMessage)); errors.Is(err, io.ErrUnexpectedEOF) {
			return i
		} else if err == nil {
			i += int(d.InputOffset()) - 1
		}
	}
	return len(text)
}
