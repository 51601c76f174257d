//go:build unix

package tool_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/edge/tool"
	"github.com/paraph-go/paraph/internal/ground/file"
)

func shell(script string) []string { return []string{"sh", "-c", script} }

func TestExecArguments(t *testing.T) {
	const args = `{"list":["a b",9007199254740993,-5],"none":[],"opt":"-rf","opts":["a","--x"],"s":"$(id) ${HOME} {{ 1 }}","empty":""}`
	for _, c := range []struct {
		words []string
		want  string // empty: refused
	}{
		{[]string{"{{ args.list }}", "{{ args.none }}", "{{ args.empty }}", "{{ args.s }}"}, "<a b><9007199254740993><-5><><$(id) ${HOME} {{ 1 }}>"},
		{[]string{"--name={{ args.opt }}", "--", "{{ args.opt }}"}, "<--name=-rf><--><-rf>"},
		{[]string{`{{ size(args.list) > 0 ? ["--all"] : [] }}`}, "<--all>"},
		{[]string{"{{ args.opt }}"}, ""},
		{[]string{"{{ args.opts }}"}, ""},
		{[]string{"{{ args.empty }}{{ args.opt }}.txt"}, ""},
	} {
		argv := append([]string{"sh", "-c", `printf '<%s>' "$@"`, "sh"}, c.words...)
		got := tool.Exec(t.Context(), argv, nil, with(args))
		if c.want == "" {
			wantNotSent(t, got, "take it for an option")
		} else {
			wantResult(t, got, c.want, false)
		}
	}
}

func TestExecResults(t *testing.T) {
	for _, c := range []struct{ script, want, status string }{
		{`cat`, `{"id":9007199254740993}`, "exit status 0"},
		{`printf 'a\n\n'; echo noise >&2`, "a\n", "exit status 0"},
		{`printf '\377\376h\0i\0\n\0'`, "hi", "exit status 0"},
		{`printf '%%PDF-\377\n'`, string(file.New("file.pdf", "application/pdf", []byte("%PDF-\xff\n")).JSON()), "exit status 0"},
		{`printf '\0\1\2'; exit 1`, "(3 bytes, not text)", "exit status 1"},
		{`echo no such order >&2; exit 3`, "no such order", "exit status 3"},
		{`echo out; echo err >&2; exit 1`, `{"stderr":"err","stdout":"out"}`, "exit status 1"},
		{`yes abcdef | head -n 20000 >&2; exit 1`, strings.Repeat("abcdef\n", 65536/7) + "(cut off)", "exit status 1"},
		{`head -c 17000000 /dev/zero`, overLimit, "exit status 0"},
	} {
		got := tool.Exec(t.Context(), shell(c.script), nil, with(`{"id":9007199254740993}`))
		wantResult(t, got, c.want, c.status != "exit status 0" || c.want == overLimit)
		if got.Status != c.status {
			t.Errorf("%s: got %q", c.script, got.Status)
		}
	}
}

func TestExecEnvironment(t *testing.T) {
	t.Setenv("HOME", "/home/worker")
	t.Setenv("PRIVATE", "p")
	got := tool.Exec(t.Context(), []string{"env"}, map[string]string{"A": "${PRIVATE}-{{ args.a }}"}, with(`{"a":1}`))
	wantResult(t, got, "PATH="+os.Getenv("PATH")+"\nHOME=/home/worker\nA=p-1\nPARAPH_IDEMPOTENCY_KEY=key-1", false)
}

func TestExecStartsFromARelativeDir(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(os.Mkdir("g", 0o700), os.WriteFile("g/run.sh", []byte("#!/bin/sh\nls\n"), 0o700)); err != nil {
		t.Fatal(err)
	}
	got := tool.Exec(t.Context(), []string{"./run.sh"}, nil, tool.Call{Dir: "g"})
	wantResult(t, got, "run.sh", false)
	got = tool.Exec(t.Context(), []string{"./gone.sh"}, nil, tool.Call{Dir: "g"})
	wantNotSent(t, got, "cannot run ./gone.sh")
}

func TestExecKilledIsUnknown(t *testing.T) {
	for _, signal := range []string{"KILL", "TERM", "PIPE"} {
		wantUnknown(t, tool.Exec(t.Context(), shell(`echo done; kill -s `+signal+` $$`), nil, tool.Call{}))
	}
}

func TestExecGivesExactBytesForAFile(t *testing.T) {
	wantFile(t, tool.Exec(t.Context(), shell(`echo '{ "a": 1 }'`), nil, tool.Call{File: true}), "file", "text/plain", "{ \"a\": 1 }\n")
}
