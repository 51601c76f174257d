package schema

import (
	"regexp"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	// space is ECMA-262's \s as the inside of a class, and notSpace is all the rest.
	space    = `\t-\r \xa0\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff}`
	notSpace = `\x00-\x08\x0e-\x1f!-\x9f\xa1-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}\x{202a}-\x{202e}` +
		`\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{fefe}\x{ff00}-\x{10ffff}`
	// maxBacktrack bounds the memory of one match, in words.
	maxBacktrack = 1 << 21
)

var (
	// token matches a quotation, an escape, a class or a dot, in Go's syntax.
	token  = regexp.MustCompile(`(?s)\\Q.*?(?:\\E|$)|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]|\.`)
	escape = regexp.MustCompile(`(?s)\\.-?`)
	dotAll = regexp.MustCompile(`\(\?[imU]*s`)
	// emptyClass is [] or [^], which Go would read as the start of a longer class.
	emptyClass = regexp.MustCompile(`\[\^?\]`)
	// foreign matches what ECMA-262 without Unicode would take for plain letters, as no author means it to.
	foreign = regexp.MustCompile(`(^|[^\\])(\\\\)*\\[pPAZzQ]|\[:\w+:\]`)
)

// pattern is a regular expression that draws on a meter. It has one of the two engines.
type pattern struct {
	source       string
	linear       *regexp.Regexp
	backtracking *regexp2.Regexp
	meter        *meter
}

// pattern reads ECMA-262, and failing that the syntax of Go, Python or .NET, in which servers also write.
func (m *meter) pattern(source string) (jsonschema.Regexp, error) {
	p := &pattern{source: source, meter: m}
	if _, err := regexp.Compile(source); err == nil {
		p.linear, _ = regexp.Compile(widen(source)) // nil if that made it too large
	}
	if p.linear != nil && !emptyClass.MatchString(source) {
		return p, nil
	}
	dialects := []regexp2.RegexOptions{regexp2.ECMAScript | regexp2.Unicode, regexp2.ECMAScript, regexp2.RE2}
	if p.linear != nil {
		dialects = dialects[:1]
	} else if foreign.MatchString(source) {
		dialects[1] = regexp2.RE2
	}
	var err error
	for _, dialect := range dialects {
		if p.backtracking, err = regexp2.Compile(source, dialect, regexp2.OptionMaxBacktrackingStackSize(maxBacktrack)); err == nil {
			return p, nil
		}
	}
	if p.linear != nil {
		return p, nil
	}
	return nil, err
}

// widen gives \s, \S and the dot the meaning that ECMA-262 has for them.
func widen(source string) string {
	sets := map[string]string{`\s`: space, `\S`: notSpace}
	return token.ReplaceAllStringFunc(source, func(t string) string {
		switch {
		case t == "." && !dotAll.MatchString(source):
			return `[^\n\r\x{2028}\x{2029}]`
		case sets[t] != "":
			return "[" + sets[t] + "]"
		case t[0] != '[':
			return t
		}
		return escape.ReplaceAllStringFunc(t, func(e string) string {
			if set := sets[e[:2]]; set != "" {
				return set + strings.Replace(e[2:], "-", `\-`, 1) // a dash after a set starts no range
			}
			return e
		})
	})
}

func (p *pattern) String() string { return p.source }

// MatchString gives no answer if it runs out of time, since under "not" either answer could admit the value.
func (p *pattern) MatchString(s string) bool {
	p.meter.spend(1)
	if p.backtracking == nil {
		return p.linear.MatchReader(&meteredText{Reader: strings.NewReader(s), meter: p.meter})
	}
	p.backtracking.MatchTimeout = time.Until(p.meter.deadline)
	matched, err := p.backtracking.MatchString(s)
	if err != nil {
		panic(overrun("matching the pattern " + p.source + " takes too long"))
	}
	return matched
}

// meteredText lets a meter stop Go's engine, whose time is the product of the text's length and the pattern's.
type meteredText struct {
	*strings.Reader
	meter *meter
	read  int
}

func (t *meteredText) ReadRune() (rune, int, error) {
	if t.read++; t.read%1024 == 0 {
		t.meter.spend(0)
	}
	return t.Reader.ReadRune()
}
