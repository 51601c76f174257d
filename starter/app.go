package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"unicode/utf16"

	"github.com/paraph-go/paraph/internal/command/launch"
	"github.com/paraph-go/paraph/internal/ground/escape"
)

// app is what every command shares. Results go to stdout, all else to stderr.
type app struct {
	// ctx ends at Ctrl-C.
	ctx context.Context
	// program is this command as the user typed it.
	program        string
	stdin          *os.File
	stdout, stderr page
	// json and reveal are the flags of those names.
	json, reveal bool

	site *launch.Site
	// typed delivers the line that is being read from stdin, if one is.
	typed chan typedLine
}

// printf writes a result. The caller escapes outside text with package escape.
func (a *app) printf(format string, args ...any) { a.stdout.printf(format, args...) }

// sayf writes progress or advice. The caller escapes outside text with package escape.
func (a *app) sayf(format string, args ...any) { a.stderr.printf(format, args...) }

// prose is where a result in words goes: stdout, unless JSON has that to itself.
func (a *app) prose() page {
	if a.json {
		return a.stderr
	}
	return a.stdout
}

// printJSON writes v as one line of JSON that is also safe to show in a terminal.
func (a *app) printJSON(v any) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(a.stdout, jsonLine(data))
	return err
}

// jsonLine escapes, in compact JSON, the characters that could mislead in a terminal.
func jsonLine(data []byte) string {
	text := string(data)
	if escape.Line(text) == text {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if s := string(r); escape.Line(s) == s {
			b.WriteString(s)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}
