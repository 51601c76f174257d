package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/file"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/ground/textfile"
	"github.com/paraph-go/paraph/internal/ground/yamljson"
)

// input is what --input and --set gave, read but not yet typed by a graph's
// channels. No error about it repeats a value, which may be a secret.
type input struct {
	values record.Values
	texts  []setting
}

// setting is one --set. file is set if it names one, whose bytes text then holds as they are.
type setting struct{ channel, text, file string }

func (a *app) readInput(file string, sets []string) (input, error) {
	in, size := input{values: record.Values{}}, 0
	if file != "" {
		text, err := a.readText(file)
		if err != nil {
			return in, fmt.Errorf("--input: %w", err)
		}
		if in.values, err = parseInput(sourceName(file), text); err != nil {
			return in, err
		}
	}
	seen, stdinUsed := map[string]bool{}, file == "-"
	for _, set := range sets {
		channel, text, ok := strings.Cut(set, "=")
		s := setting{channel: strings.TrimSpace(channel), text: text}
		switch {
		case !ok || s.channel == "":
			return in, errors.New("--set takes CHANNEL=VALUE or CHANNEL=@FILE")
		case seen[s.channel]:
			return in, fmt.Errorf("--set gives %.64q twice; for a list, write it once as [a, b]", s.channel)
		case text == "@-" && stdinUsed:
			return in, errors.New("standard input can be read only once")
		case strings.HasPrefix(text, "@@"):
			s.text = text[1:]
		case strings.HasPrefix(text, "@"):
			data, err := a.readBytes(text[1:], maxPart, errLargeInput)
			if err != nil {
				return in, fmt.Errorf("--set %.64s: %w (for text that starts with @, write @@)", s.channel, err)
			}
			s.text, s.file, stdinUsed = string(data), sourceName(text[1:]), stdinUsed || text == "@-"
		}
		if size += len(s.text); size > maxPart {
			return in, errLargeInput
		}
		in.texts, seen[s.channel] = append(in.texts, s), true
	}
	return in, nil
}

var errLargeInput = fmt.Errorf("the input is larger than the limit of %d MiB, in which a file counts a third more than its size; let a tool fetch large data", wire.MaxInput>>20)

func parseInput(name string, text []byte) (record.Values, error) {
	raw, err := yamljson.ToJSON(name, text)
	if err != nil {
		return nil, err
	}
	if jsonv.Type(raw) != "object" {
		return nil, fmt.Errorf("%s: the input must map channels to values, as in {\"ticket\": \"…\"}; to give one channel a whole file, use --set CHANNEL=@FILE", name)
	}
	var values record.Values
	return values, json.Unmarshal(raw, &values)
}

// typed returns the run's input, checked against its graph.
func (in input) typed(name string, channels map[string]graph.Channel) (record.Values, error) {
	for _, s := range in.texts {
		value, err := s.value(channels[s.channel].Type)
		if err != nil {
			return nil, err
		}
		in.values[s.channel] = value
	}
	if err := (&graph.Definition{Name: name, Channels: channels}).CheckInput(in.values); err != nil {
		return nil, err
	}
	if len(jsonv.Encode(in.values)) > wire.MaxInput {
		return nil, errLargeInput
	}
	return in.values, nil
}

// value parses the text by its channel's type. An unknown channel has none, and is refused later.
func (s setting) value(t graph.Type) (json.RawMessage, error) {
	if t == graph.File && s.file != "" {
		return file.New(filepath.Base(s.file), "", []byte(s.text)).JSON(), nil
	}
	if s.file != "" {
		text, err := textfile.Decode([]byte(s.text))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.file, err)
		}
		s.text = string(text)
	}
	if !utf8.ValidString(s.text) || strings.HasPrefix(s.text, "%PDF-") {
		return nil, fmt.Errorf("--set %.64s: the value is not UTF-8 text; convert it first, or give the channel the type file", s.channel)
	}
	if t == graph.String || t == "" || t == graph.Any && !json.Valid([]byte(s.text)) {
		if s.file != "" {
			s.text = strings.ReplaceAll(s.text, "\r\n", "\n")
		}
		return jsonv.Encode(s.text), nil
	}
	name := "--set " + s.channel
	if s.file != "" {
		name = s.file
	}
	value, err := yamljson.ToJSON(name, []byte(s.text))
	if err != nil && s.file != "" {
		return nil, err
	}
	if err != nil || (graph.Channel{Type: t}).Check(value) != nil {
		return nil, fmt.Errorf("--set %s: the channel takes %s", s.channel, spellings[t])
	}
	return value, nil
}

var spellings = map[graph.Type]string{
	graph.Number:  "a number, such as 12.5",
	graph.Integer: "a whole number, such as 12",
	graph.Boolean: "true or false",
	graph.Array:   `a list in JSON or YAML, such as ["a", "b"]`,
	graph.Object:  `an object in JSON or YAML, such as {"a": 1}`,
	graph.File:    "a file, as in @scan.pdf",
	graph.Any:     "text, or JSON with no repeated key",
}

func sourceName(file string) string {
	if file == "-" {
		return "stdin"
	}
	return file
}

// maxPart leaves room for UTF-16, which takes twice as much as the text that it stands for.
const maxPart = 2*wire.MaxInput + 2

// readText reads a part of a run's input that is text.
func (a *app) readText(path string) ([]byte, error) {
	raw, err := a.readBytes(path, maxPart, errLargeInput)
	if err != nil {
		return nil, err
	}
	text, err := textfile.Decode(raw)
	if len(text) > wire.MaxInput {
		return nil, errLargeInput
	}
	return text, err
}

// readBytes reads a file, or stdin for "-". Ctrl-C ends the wait for a pipe or a terminal.
func (a *app) readBytes(file string, limit int64, tooLarge error) ([]byte, error) {
	r := a.stdin
	if file != "-" {
		f, err := os.Open(file)
		if err != nil {
			return nil, err
		}
		defer func() { _ = f.Close() }() // only read
		r = f
	} else if a.interactive() {
		a.sayf("Reading standard input. End it with Ctrl-D.\n")
	}
	var data bytes.Buffer
	done := make(chan error, 1)
	go func() {
		_, err := data.ReadFrom(io.LimitReader(r, limit+1))
		done <- err
	}()
	select {
	case <-a.ctx.Done():
		return nil, a.ctx.Err()
	case err := <-done:
		if int64(data.Len()) > limit {
			return nil, tooLarge
		}
		return data.Bytes(), err
	}
}
