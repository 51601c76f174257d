package graph_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/paraph-go/paraph/graph"
)

const sampleFile = "testdata/authoring/refund.yaml"

func loadSample(t *testing.T) *graph.Definition {
	t.Helper()
	def, err := graph.Load(sampleFile)
	if err != nil {
		t.Fatal(err)
	}
	return def
}

// graphFolder writes files to a new folder and moves into it.
func graphFolder(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestLoadKeepsValuesAsWritten(t *testing.T) {
	def := loadSample(t)
	dir, err := filepath.Abs(filepath.Dir(sampleFile))
	if err != nil {
		t.Fatal(err)
	}
	refund := def.Tools["refund"]
	for _, c := range [][2]any{
		{string(def.Channels["orders"].Default), `[9007199254740993,1.50]`},
		{def.Tools["lookup_order"].HTTP.Headers["X-Version"], "1.10"},
		{refund.Exec[2], "3"},
		{refund.Reveal, []string{}},
		{def.Tools["lookup_order"].Reveal, []string(nil)},
		{refund.Approval.Expires, graph.Duration(168 * time.Hour)},
		{def.Dir, dir},
		{def.Nodes["screen"].Graph.Definition.Dir, filepath.Join(dir, "checks")},
	} {
		if diff := cmp.Diff(c[1], c[0]); diff != "" {
			t.Error(diff)
		}
	}
	if err := def.Validate(); err != nil {
		t.Error(err)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := loadSample(t)
	data, err := os.ReadFile(sampleFile)
	if err != nil {
		t.Fatal(err)
	}
	text := strings.ReplaceAll(string(data), "\r\n", "\n")
	windows := strings.ReplaceAll(text, "\n", "\r\n")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	if err != nil {
		t.Fatal(err)
	}
	asJSON, err := json.MarshalIndent(want, "", "\t")
	if err != nil {
		t.Fatal(err)
	}
	merged := strings.NewReplacer("ticket:   {type: string,", "ticket:   {<<: &text {type: string},", "reply:    {type: string}", "reply: *text")
	for name, text := range map[string]string{
		"crlf.yaml": windows, "bom.yaml": "\ufeff" + text, "utf16.yaml": wide, "markers.yaml": "---\n" + text + "---\n",
		"schema.yaml": "$schema: graph.schema.json\n" + text, "anchors.yaml": merged.Replace(text), "pinned.json": string(asJSON),
	} {
		got, err := graph.Parse(filepath.Join(filepath.Dir(sampleFile), name), []byte(text))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestEveryMistakeOnceAndInOrder(t *testing.T) {
	t.Chdir("testdata/authoring")
	_, err := graph.Load("broken.yaml")
	var list graph.Errors
	if !errors.As(err, &list) {
		t.Fatalf("got %v, want a list of errors", err)
	}
	want := []string{
		`broken.yaml:3:28: channels.passport: unknown key "nolog" (did you mean "noLog"?)`,
		`broken.yaml:4:28: channels.amount.default: expected a number, got a string`,
		`broken.yaml:5:38: channels.reply.required: expected true or false, got text`,
		`broken.yaml:9:11: tools.pay.exec: expected a list, as in [a, b], got text`,
		`broken.yaml:10:16: tools.pay.approval.when: unknown argument "amuont" (did you mean "amount"?)`,
		`broken.yaml:10:51: tools.pay.approval.expires: "24" is not a duration; write one like 30s, 15m, 24h or 7d`,
		`broken.yaml:14:5: nodes.draft.agent: there is no model called default; add one under models, or name one with model`,
		`broken.yaml:15:15: a value that starts with {{ needs quotes, as in "{{ name }}"`,
		`broken.yaml:16:15: nodes.draft.agent.tools[0]: unknown tool "pai" (did you mean "pay"?)`,
		`broken.yaml:17:7: nodes.draft.agent.output: this gives a string, but channel "amount" holds a number`,
		"broken.yaml:19:10: nodes.draft.next[0].when: in `amount > \"50\"`: `>` does not apply to (number, string)",
		`broken.yaml:19:33: nodes.draft.next[0].to: unknown node "reviex" (did you mean "review"?)`,
		`broken.yaml:20:15: YAML reads a leading ! as a tag; put the value in quotes`,
		`broken.yaml:23:12: nodes.review.gate.subject: unknown channel "replay" (did you mean "reply"?)`,
		`broken.yaml:24:5: the key "gate" is already set on line 23; remove one of them`,
	}
	if diff := cmp.Diff(want, strings.Split(list.Error(), "\n")); diff != "" {
		t.Error(diff)
	}
}

func includes(name string, files ...string) string {
	text := "name: " + name + "\nstart: n0\nnodes:\n"
	for i, file := range files {
		text += fmt.Sprintf("  n%d: {graph: {file: %s}, next: n%d}\n", i, file, i+1)
	}
	return text + fmt.Sprintf("  n%d: {func: f}\n", len(files))
}

func TestIncludedFiles(t *testing.T) {
	files := map[string]string{
		"a.yaml": includes("a", "b.yaml"), "b.yaml": includes("b", "./a.yaml"),
		"gone.yaml":  includes("gone", "nowhere.yaml"),
		"twice.yaml": includes("twice", "bad.yaml", "bad.yaml"), "bad.yaml": includes("bad") + "extra: 1\n",
		"level40.yaml": includes("last"),
	}
	for i := range 40 {
		next := fmt.Sprintf("level%d.yaml", i+1)
		files[fmt.Sprintf("level%d.yaml", i)] = includes("doubling", next, next)
	}
	graphFolder(t, files)
	for file, want := range map[string]string{
		"a.yaml":      "b.yaml:4:16: nodes.n0.graph.file: a graph cannot include itself: a.yaml -> b.yaml -> a.yaml",
		"gone.yaml":   "gone.yaml:4:16: nodes.n0.graph.file: cannot read the graph",
		"twice.yaml":  `bad.yaml:5:1: unknown key "extra"`,
		"level0.yaml": "the limit is 512 KiB",
	} {
		if _, err := graph.Load(file); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s: got %v, want only %s", file, err, want)
		}
	}
	if _, err := graph.Load("nowhere.yaml"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
}

func TestDurationText(t *testing.T) {
	const refused = -1
	for text, want := range map[string]time.Duration{
		"90s": 90 * time.Second, "7d": 168 * time.Hour, "1d12h": 36 * time.Hour, "0.5d": 12 * time.Hour,
		"": refused, "7": refused, "d": refused, "7 days": refused, "1h2d": refused, "-1d": refused, "1d-1h": refused, "200000d": refused,
	} {
		got := graph.Duration(refused)
		if err := got.UnmarshalText([]byte(text)); time.Duration(got) != want || (err != nil) != (want == refused) {
			t.Errorf("%q = %v, %v", text, got, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, file := range []string{sampleFile, "testdata/authoring/broken.yaml"} {
		data, err := os.ReadFile(file)
		if err != nil {
			f.Fatal(err)
		}
		// With no file key to start from, the fuzzer stays away from the disk.
		f.Add(strings.Replace(string(data), "file: checks/screen.yaml", "definition: {name: s, start: v, nodes: {v: {func: f}}, channels: {passport: {type: any}}}", 1))
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "file:") {
			t.Skip()
		}
		def, err := graph.Parse("fuzz.yaml", []byte(text))
		var list graph.Errors
		if err == nil {
			if err := def.Validate(); err != nil {
				t.Fatalf("it loaded, but its stored form is not valid: %v", err)
			}
		} else if !errors.As(err, &list) || list[0].Line < 1 {
			t.Fatalf("an error has no position: %v", err)
		}
	})
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
