package escape

import (
	"regexp"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// formula matches where a spreadsheet would begin one. In many countries it takes a semicolon to start a cell.
var formula = regexp.MustCompile(`(^|;)([\s\p{Zs}"]*[=+\-@＝＋－＠])`)

// Cell is Line for a cell of a CSV file, with an apostrophe before whatever could be run as a formula.
func Cell(s string) string {
	if s = Line(s); !strings.ContainsAny(s, "=+-@＝＋－＠") {
		return s
	}
	return formula.ReplaceAllString(s, "$1'$2")
}

// JSONCell is Cell for a value. An object is still JSON for the same value.
func JSONCell(raw []byte) string {
	if jsonv.Type(raw) != "object" {
		return Cell(jsonv.Text(raw))
	}
	return strings.ReplaceAll(JSONLine([]byte(jsonv.Text(raw))), ";", `\u003b`)
}
