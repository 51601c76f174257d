package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode/utf16"

	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/service/home"
)

// app is what every command shares. Results go to stdout, all else to stderr.
type app struct {
	// ctx ends at Ctrl-C.
	ctx context.Context
	// program is this command as the user typed it.
	program        string
	stdin          io.Reader
	stdout, stderr io.Writer
	json           bool

	home *home.Home
	// typed delivers the line that is being read from stdin, if one is.
	typed chan typedLine
}

func (*app) settings() (home.Settings, error) {
	s, err := home.SettingsFromEnv()
	return s, exit.Usage(err)
}

// printf writes a result. The caller escapes outside text with package term.
func (a *app) printf(format string, args ...any) { _, _ = fmt.Fprintf(a.stdout, format, args...) }

// sayf writes progress or advice. The caller escapes outside text with package term.
func (a *app) sayf(format string, args ...any) { _, _ = fmt.Fprintf(a.stderr, format, args...) }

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
