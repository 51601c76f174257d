// Package markup reads a text as a person would see it: without the HTML tags that only change its
// looks, and with the letters that JSON, HTML or a mail's quoted-printable form has escaped.
// Nothing that gives a text its structure is changed.
package markup

import (
	"html"
	"io"
	"iter"
	"mime/quotedprintable"
	"regexp"
	"sort"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A View is a text as it reads, with the way back to its source.
type View struct {
	Text   string
	source string
	edits  []edit
}

// An edit has put Text[start:end] in place of the source's [from:to].
type edit struct {
	start, end, from, to int
	tag                  bool
}

// Plain is the Text of a View.
func Plain(text string) string { return Read(text, func(string) bool { return true }).Text }

var opens = [256]bool{'<': true, '&': true, '\\': true, '=': true}

// nextOpener stays apart from its caller so that the loop runs in registers.
//
//go:noinline
func nextOpener(text string, i int) int {
	for n, c := range []byte(text[i:]) {
		if opens[c] {
			return i + n
		}
	}
	return len(text)
}

// Read drops a tag that has attributes only if idle says that nothing in it matters.
func Read(text string, idle func(tag string) bool) View {
	r := reader{text: text}
	for i := nextOpener(text, 0); i < len(text); i = nextOpener(text, i+1) {
		if size, plain := r.at(i, idle); size > 0 {
			r.out = append(append(r.out, text[r.read:i]...), plain...)
			r.edits = append(r.edits, edit{len(r.out) - len(plain), len(r.out), i, i + size, text[i] == '<'})
			r.read, i = i+size, i+size-1
		}
	}
	if r.edits == nil {
		return View{Text: text}
	}
	return View{string(append(r.out, text[r.read:]...)), text, r.edits}
}

// Changed reports whether Text differs from the source.
func (v View) Changed() bool { return v.edits != nil }

// Source yields the range of the source that Text[start:end] stands for. With cut, it yields the pieces between its tags and their spaces.
func (v View) Source(start, end int, cut bool) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		i := sort.Search(len(v.edits), func(i int) bool { return v.edits[i].end > start })
		shift := 0
		if i > 0 {
			shift = v.edits[i-1].to - v.edits[i-1].end
		}
		from := start + shift
		if i < len(v.edits) {
			from = min(from, v.edits[i].from)
		}
		for ; i < len(v.edits) && v.edits[i].start < end; i++ {
			e := v.edits[i]
			if shift, end = e.to-e.end, max(end, e.end); cut && e.tag {
				if piece := strings.TrimRight(v.source[min(from, e.from):e.from], " "); piece != "" && !yield(from, from+len(piece)) {
					return
				}
				from = len(v.source) - len(strings.TrimLeft(v.source[e.to:], " "))
			}
		}
		if from < end+shift {
			yield(from, end+shift)
		}
	}
}

type reader struct {
	text  string
	read  int // how much of text is in out
	out   []byte
	edits []edit
	// inCode is set after a <code> that was dropped. Right inside another tag it may name a field of XML.
	inCode bool
}

var (
	inline    = regexp.MustCompile(`^</?(?:b|i|u|em|strong|span|font|mark|tt|code)( (?:style|class|color|face|size)=\\?"[\w :;#,.%'-]*\\?")*>`)
	prefix    = regexp.MustCompile(`\b[ODN]$`) // O'Neill
	lineEnd   = regexp.MustCompile(` ([A-Z]?[a-z.@]{1,24}|[0-9]{1,4}) ?$`)
	lineStart = regexp.MustCompile(`^([A-Z]?[a-z]+|[0-9]+)([ ,.;!?@\r\n]|$)`)
	entity    = regexp.MustCompile(`^&#?\w{2,8};`)
	escaped   = regexp.MustCompile(`^\\{1,4}u([[:xdigit:]]{4})`)
	quoted    = regexp.MustCompile(`^(=[CD][0-9A-F]|=E[0-9A-F]=[89AB][0-9A-F])=[89AB][0-9A-F]`)
)

// at returns the size of the markup at i, or 0, and what it reads as.
func (r *reader) at(i int, idle func(string) bool) (size int, plain string) {
	rest := r.text[i:min(i+256, len(r.text))]
	switch {
	case len(rest) < 3:
	case rest[0] == '<' && strings.IndexByte("/biuesfmtc", rest[1]) >= 0:
		if tag := inline.FindString(rest); tag != "" && (!strings.Contains(tag, " ") || idle(tag)) {
			return r.tag(i, tag)
		}
	case rest[0] == '&' && strings.Contains(rest[:min(len(rest), 11)], ";"):
		found := entity.FindString(rest)
		// Any other straight apostrophe may be a quote.
		if plain = html.UnescapeString(found); plain == "'" && prefix.MatchString(r.text[max(i-2, 0):i]) {
			return len(found), plain
		}
		return letter(found, plain)
	case rest[0] == '\\' && strings.Contains(rest[:min(len(rest), 5)], `\u`):
		if m := escaped.FindStringSubmatch(rest); m != nil {
			unquoted, _ := strconv.Unquote(`"\u` + m[1] + `"`) // half of a pair is no letter
			return letter(m[0], unquoted)
		}
	case rest[0] == '=' && rest[1] >= 'C' && rest[1] <= 'E':
		if found := quoted.FindString(rest); found != "" {
			decoded, _ := io.ReadAll(quotedprintable.NewReader(strings.NewReader(found))) // the pattern has checked it
			return letter(found, string(decoded))
		}
	case rest[0] == '=' && (rest[1] == '\n' || rest[1:3] == "\r\n"):
		if size = strings.IndexByte(rest, '\n') + 1; r.wraps(i, i+size) {
			return size, ""
		}
	}
	return 0, ""
}

// letter accepts an escape that stands for a letter with an accent, a curly apostrophe or a space that does not break.
func letter(source, plain string) (int, string) {
	switch c, size := utf8.DecodeRuneInString(plain); {
	case size != len(plain):
	case c == '\u00a0':
		return len(source), " "
	case c == '’', c >= utf8.RuneSelf && (unicode.IsLetter(c) || unicode.IsMark(c)):
		return len(source), plain
	}
	return 0, ""
}

func (r *reader) tag(i int, tag string) (size int, plain string) {
	last := r.last(i)
	switch {
	case strings.HasPrefix(tag, "<code"):
		before := string(r.out[max(len(r.out)-32, 0):]) + r.text[max(i-32, r.read):i]
		if r.inCode = !strings.HasSuffix(strings.TrimSpace(before), ">"); !r.inCode {
			return 0, ""
		}
	case tag == "</code>" && !r.inCode:
		return 0, ""
	}
	// Two spans side by side are two words.
	if next, _ := utf8.DecodeRuneInString(r.text[i+len(tag):]); inWord(last) && (inWord(next) || next == '[') {
		plain = " "
	}
	return len(tag), plain
}

// last returns the character that is read before text[i].
func (r *reader) last(i int) rune {
	c, _ := utf8.DecodeLastRuneInString(r.text[r.read:i])
	if i == r.read {
		c, _ = utf8.DecodeLastRune(r.out)
	}
	return c
}

func inWord(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) || c == ']' }

// wraps reports whether the "=" and line break at text[i:end] are a mail program's. Those divide plain words or a
// number's groups, as base64's padding and an empty setting do not.
func (r *reader) wraps(i, end int) bool {
	return lineEnd.MatchString(r.text[max(i-32, 0):i]) && lineStart.MatchString(r.text[end:min(end+24, len(r.text))])
}
