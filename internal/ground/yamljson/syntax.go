package yamljson

import (
	"regexp"
	"sort"
	"strconv"
	"strings"
)

const removeFence = "remove the ``` lines around the document"

var (
	strayNoBreak = regexp.MustCompile(`^ *([\w-]+:|-)?\x{a0}`)
	yamlPrefix   = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

	// hints name the usual causes of a syntax error, by the look of its line.
	hints = []struct {
		line *regexp.Regexp
		text string
	}{
		{regexp.MustCompile("^```"), removeFence},
		{regexp.MustCompile(`^ *\t`), "indent with spaces, not tabs"},
		{regexp.MustCompile(`(^\s*-|:|[\[,])\s*\{\{`), quoteTemplate},
		{regexp.MustCompile(`(:\s+|^\s*-\s+)[\[{].*(\$\{|\{\{)`), "inside [ ] or { }, a value that holds ${ or {{ needs quotes"},
		{regexp.MustCompile(`[\[{][^"']*\?\s`), "inside [ ] or { }, a value that holds ? and a space needs quotes"},
		{regexp.MustCompile(`:\s+[^\s"'\[{].*:(\s|$)`), `a value that holds ": " needs quotes`},
	}
)

// syntaxFault places a YAML syntax error. The parser names the line where the
// enclosing block starts, which can be far off, so this looks for the first line
// that is enough to cause the same error.
func syntaxFault(text string, err error) Fault {
	const searchable = 1 << 20
	message := yamlPrefix.ReplaceAllString(err.Error(), "")
	if strings.HasPrefix(message, "unknown anchor") {
		message = "this alias names no anchor; put a value that starts with * in quotes"
	}
	lines := strings.SplitAfter(text, "\n")
	index := 0
	if len(text) <= searchable {
		index = sort.Search(len(lines)-1, func(i int) bool {
			_, partial := decodeYAML(strings.Join(lines[:i+1], ""))
			return partial != nil && partial.Error() == err.Error()
		})
	} else if m := yamlPrefix.FindStringSubmatch(err.Error()); m != nil {
		number, _ := strconv.Atoi(m[1]) // no number means the first line
		index = min(max(number, 1), len(lines)) - 1
	}
	// A no-break space is not a separator, and the error it causes may come a line late.
	for i := max(index-1, 0); i <= index; i++ {
		if strayNoBreak.MatchString(lines[i]) {
			return Fault{Position{i + 1, 1}, "not valid YAML: this line has a no-break space; retype it as a plain one"}
		}
	}
	line := lines[index]
	for _, hint := range hints {
		if hint.line.MatchString(line) {
			message += "; " + hint.text
			break
		}
	}
	return Fault{Position{index + 1, 1 + len(line) - len(strings.TrimLeft(line, " "))}, "not valid YAML: " + message}
}
