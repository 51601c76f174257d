package escape

import (
	"bytes"
	"encoding/json"
	"strings"
)

// Indenting takes space quadratic in the depth, so deeper values stay on one line.
const maxIndent = 32

// encoding/json escapes these for HTML's sake. The first pair steps over an
// escaped backslash, so that the text after one is not taken for an escape.
var htmlEscapes = strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&")

// JSON indents a value for a terminal. The result is JSON for the same value, with
// its digits and key order intact. Anything that is not JSON is shown as by Block.
func JSON(raw []byte) string {
	var b bytes.Buffer
	var err error
	if depth(raw) > maxIndent {
		err = json.Compact(&b, raw)
	} else {
		err = json.Indent(&b, bytes.TrimSpace(raw), "", "  ")
	}
	if err != nil {
		return Block(string(raw))
	}
	return escape(htmlEscapes.Replace(b.String()), "\n", jsonEscape)
}

func depth(raw []byte) (deepest int) {
	level, quoted := 0, false
	for i := 0; i < len(raw); i++ {
		switch c := raw[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '[' || c == '{':
			level++
			deepest = max(deepest, level)
		case c == ']' || c == '}':
			level--
		}
	}
	return deepest
}
