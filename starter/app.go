package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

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
	_, err = fmt.Fprintln(a.stdout, escape.JSONLine(data))
	return err
}
