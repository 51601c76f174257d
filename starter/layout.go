package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"text/tabwriter"
	"time"

	xterm "golang.org/x/term"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/ground/escape"
)

// page is a stream that people read. It is styled only on a terminal.
type page struct {
	io.Writer
	terminal, styled bool
}

func pageOf(f *os.File) page {
	terminal := xterm.IsTerminal(int(f.Fd()))
	return page{f, terminal, terminal && runtime.GOOS != "windows" && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

func (p page) printf(format string, args ...any) { _, _ = fmt.Fprintf(p, format, args...) }

// The styles, as SGR parameters.
const (
	bold   = "1"
	faint  = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
)

func (p page) paint(style, text string) string {
	if !p.styled || style == "" {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

// quote writes outside text behind a bar, so that none of its lines can pass for Paraph's own.
func (p page) quote(text string) {
	for line := range strings.SplitSeq(escape.Block(strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\n")), "\n") {
		p.printf("  %s %s\n", p.paint(faint, "│"), line)
	}
}

// table aligns rows, whose cells it escapes.
func (p page) table(indent string, rows [][]string) {
	w := tabwriter.NewWriter(p, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = escape.Line(cell)
		}
		_, _ = fmt.Fprintln(w, indent+strings.TrimRight(strings.Join(row, "\t"), "\t"))
	}
	_ = w.Flush()
}

var styles = map[narrate.Tone]string{narrate.Good: green, narrate.Ask: yellow, narrate.Bad: red}

// nodeWidth is the width of a column of a graph's nodes.
func nodeWidth(def *graph.Definition) (width int) {
	const widest = 32
	for scope, def := range cmp.Or(def, new(graph.Definition)).Graphs() {
		for name := range def.Nodes {
			width = min(max(width, len(scope+name)), widest)
		}
	}
	return width
}

func stamp(t time.Time) string { return t.Local().Format(time.DateTime) }
