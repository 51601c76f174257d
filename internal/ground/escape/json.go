package escape

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// Indenting takes space quadratic in the depth, and a line for each element, so deeper and longer values stay on one line.
const (
	maxIndent   = 32
	maxIndented = 4 << 20
)

// encoding/json escapes these for HTML's sake. The first pair steps over an
// escaped backslash, so that the text after one is not taken for an escape.
var htmlEscapes = strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&")

// JSON indents a value for a terminal. The result is JSON for the same value, with
// its digits and key order intact. Anything that is not JSON is shown as by Block.
func JSON(raw []byte) string {
	var b bytes.Buffer
	var err error
	if len(raw) > maxIndented || jsonv.Depth(raw) > maxIndent {
		err = json.Compact(&b, raw)
	} else {
		err = json.Indent(&b, bytes.TrimSpace(raw), "", "  ")
	}
	if err != nil {
		return Block(string(raw))
	}
	return escape(htmlEscapes.Replace(b.String()), "\n", jsonEscape)
}

// JSONLine is JSON for a value that is compact, and stays so.
func JSONLine(raw []byte) string { return escape(string(raw), "", jsonEscape) }
