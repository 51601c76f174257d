package audit

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/replay"
)

const (
	shownLines = 60
	// A line is folded at the first space past foldAt, and at longLine if it has none.
	foldAt   = 72
	longLine = 160
)

// Explain says where a mismatch is and why, in one line that is safe for a terminal.
func Explain(m replay.Mismatch) string {
	var place string
	switch {
	case m.Seq < 0:
	case m.Kind == "":
		place = fmt.Sprintf("record %d: ", m.Seq)
	case m.Node == "":
		place = fmt.Sprintf("record %d (%s): ", m.Seq, m.Kind)
	default:
		place = fmt.Sprintf("record %d (%s at node %s): ", m.Seq, m.Kind, m.Node)
	}
	return escape.Line(place + m.Reason)
}

// Diff shows how the two sides of a mismatch differ, safely for a terminal. It is empty unless there are two.
func Diff(m replay.Mismatch) string {
	if len(m.Recorded) == 0 || len(m.Replayed) == 0 {
		return ""
	}
	var lines []string
	for line := range strings.Lines(udiff.Unified("recorded", "replayed", outline(m.Recorded), outline(m.Replayed))) {
		// Line numbers would refer to nothing that the reader has.
		if strings.HasPrefix(line, "@@") {
			if line = " …\n"; len(lines) == 2 {
				continue
			}
		}
		lines = append(lines, line)
	}
	if rest := len(lines) - shownLines; rest > 0 {
		lines = append(lines[:shownLines], fmt.Sprintf(" … and %d more lines; --json has both sides whole\n", rest))
	}
	return strings.Join(lines, "")
}

// outline writes a value with one leaf a line, and a prompt as its own lines, so that a small change is a small diff.
func outline(raw json.RawMessage) string {
	value, err := jsonv.Decode(raw)
	if err != nil {
		value = string(raw)
	}
	var b strings.Builder
	writeLeaves(&b, "", value)
	return b.String()
}

func writeLeaves(b *strings.Builder, path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			writeLeaves(b, strings.TrimPrefix(path+"."+escape.Line(key), "."), value[key])
		}
		if len(value) > 0 {
			return
		}
	case []any:
		for i, element := range value {
			writeLeaves(b, fmt.Sprintf("%s[%d]", path, i), element)
		}
		if len(value) > 0 {
			return
		}
	case string:
		if len(value) <= foldAt && !strings.Contains(value, "\n") {
			fmt.Fprintf(b, "%s: \"%s\"\n", path, escape.Line(value))
			return
		}
		fmt.Fprintf(b, "%s:\n", path)
		for line := range strings.SplitSeq(value, "\n") {
			fold(b, escape.Line(line))
		}
		return
	}
	fmt.Fprintf(b, "%s: %s\n", path, jsonv.Encode(value))
}

func fold(b *strings.Builder, line string) {
	b.WriteString("    ")
	column := 0
	for _, r := range line {
		b.WriteRune(r)
		if column++; column > foldAt && r == ' ' || column > longLine {
			b.WriteString("\n      ")
			column = 0
		}
	}
	b.WriteString("\n")
}
