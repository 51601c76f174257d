package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/testkit/simulate"
)

const hostile = "<script>alert(1)</script>\x1b[2J\u202e"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func write(name string, data []byte) { must(0, os.WriteFile(name, data, 0o600)) }

// workIn moves to a folder with a capsule of each kind, the right key and a wrong one.
func workIn(t *testing.T) {
	wrong := must(os.ReadFile("../attest/testdata/vectors/second.pub"))
	t.Chdir(t.TempDir())
	write("wrong.pub", wrong)
	write("key.pub", []byte(attest.FormatKey(simulate.Attestor().PublicKey())+"\n"))
	def := must(graph.Parse("g.yaml", []byte(`
name: letter
channels: {to: {type: string}, text: {type: string}}
models: {default: {provider: openai, model: m}}
start: write
nodes:
  write: {agent: {prompt: "Write to {{ to }}", output: text}, next: review}
  review: {gate: {subject: "Send {{ text }} to {{ to }}?"}}`)))
	play := func(votes ...approval.Vote) *simulate.Run {
		reply := simulate.Say(hostile)
		reply.FailedOpen = true
		return must(simulate.Play(def, simulate.Script{
			Input: `{"to": "ann@example.com"}`, Replies: map[string][]record.ModelReplied{"write": {reply}}, Decisions: map[string][]approval.Vote{"review": votes},
		}))
	}
	export := func(name string, run *simulate.Run, reveal bool) []byte {
		var file bytes.Buffer
		must(must(run.Capsule(reveal)).WriteTo(&file))
		write(name, file.Bytes())
		return file.Bytes()
	}
	run := play(simulate.Approve("alice"))
	sealed := export("sealed.json", run, false)
	write("changed.json", bytes.Replace(sealed, []byte("alice"), []byte("alicf"), 1))
	write("windows.json", must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(bytes.ReplaceAll(sealed, []byte("\n"), []byte("\r\n")))))
	export("revealed.json", run, true)
	export("open.json", play(), false)
	result := &run.Records[len(run.Records)-1]
	result.Data = bytes.Replace(result.Data, []byte("alert"), []byte("greet"), 1)
	export("forged.json", run, false)
}

func verify(args ...string) (code int, output string) {
	var out bytes.Buffer
	return run(args, strings.NewReader("{}"), &out, &out), out.String()
}

func TestExitCodesAndWords(t *testing.T) {
	workIn(t)
	key := attest.FormatKey(simulate.Attestor().PublicKey())
	for _, c := range []struct {
		args string // KEY is the key as text, and '' is empty
		code int
		want []string
	}{
		{"sealed.json --key key.pub", 0, []string{"Verified.", "letter", "Approved by alice at 2026-01-31", "asserted", "2 re-derived", "scripted", "failed open", "1 masked, none disclosed"}},
		{"--key KEY sealed.json", 0, nil},
		{"sealed.json --key wrong.pub --key=key.pub", 0, nil},
		{"sealed.json --key wrong.pub wrong.pub KEY", 0, nil},
		{"windows.json --key key.pub", 0, nil},
		{"revealed.json --key key.pub", 0, []string{"to ann@example.com?", "1 of 1"}},
		{"open.json --key key.pub", 3, []string{"not sealed", "waiting"}},
		{"changed.json --key key.pub", 1, []string{"Not verified.", "record 7: its content was changed"}},
		{"forged.json --key key.pub", 1, []string{"Not verified.", "record 10 (run.finished)", "-channels.text:", "+channels.text:"}},
		{"sealed.json --key wrong.pub", 1, []string{"not a trusted key", "key --all"}},
		{"sealed.json --key key.pub --require-signed", 1, []string{"record 7 (decision at node review)"}},
		{"sealed.json", 2, []string{"no key, no verdict"}},
		{"sealed.json --key ''", 2, []string{"--key is empty"}},
		{"sealed.json --key ssh-ed25519 AAAA", 2, []string{"in quotes"}},
		{"sealed.json --key missing.pub", 2, []string{"neither a file nor"}},
		{"sealed.json --key sealed.json", 2, []string{"not a plain OpenSSH public key"}},
		{"--key wrong.pub sealed.json key.pub", 2, []string{"one capsule"}},
		{"sealed.json --key key.pub --approvers ''", 2, []string{"one file"}},
		{"sealed.json --key key.pub --approvers missing.yaml", 2, []string{"roster"}},
		{"sealed.json --key key.pub --html ./sealed.json", 2, []string{"would overwrite"}},
		{"sealed.json --key key.pub --html missing/page.html", 2, []string{"cannot write the page"}},
		{"missing.json --key key.pub", 2, []string{"cannot read the capsule"}},
		{"key.pub --key key.pub", 2, []string{"no verdict"}},
		{"- --key key.pub", 2, []string{"no verdict"}},
		{"--help", 0, []string{"--require-signed"}},
	} {
		args := strings.Fields(c.args)
		for i, arg := range args {
			args[i] = strings.NewReplacer("KEY", key, "''", "").Replace(arg)
		}
		code, output := verify(args...)
		ok := code == c.code && !strings.ContainsAny(output, "\x1b\u202e")
		for _, want := range c.want {
			ok = ok && strings.Contains(output, want)
		}
		if !ok {
			t.Errorf("verify %s: exit %d, want %d and %q in:\n%s", c.args, code, c.code, c.want, output)
		}
	}
}

func TestJSONHasTheSameKeysWhateverTheVerdict(t *testing.T) {
	workIn(t)
	for file, ok := range map[string]string{"sealed.json": "true", "open.json": "true", "changed.json": "false", "forged.json": "false"} {
		_, output := verify(file, "--key", "key.pub", "--json")
		var got map[string]json.RawMessage
		must(0, json.Unmarshal([]byte(output), &got))
		for _, key := range strings.Fields("ok mismatches run graph status scripted decisions verdict steps failedOpen disclosed") {
			if len(got[key]) == 0 || string(got[key]) == "null" || string(got["ok"]) != ok {
				t.Errorf("%s: %s is %s, and ok is %s", file, key, got[key], got["ok"])
			}
		}
	}
}

func TestThePageStandsAloneAndShowsOnlyWhatWasSigned(t *testing.T) {
	workIn(t)
	for file, shown := range map[string]bool{"sealed.json": true, "revealed.json": true, "forged.json": true, "changed.json": false} {
		name := filepath.Base(file) + ".html"
		verify(file, "--key", "key.pub", "--html", name)
		page := string(must(os.ReadFile(name)))
		for _, part := range []string{"<svg", "The agent said", "Approved by alice", "&lt;script&gt;"} {
			if strings.Contains(page, part) != shown {
				t.Errorf("%s: has %q: %v", name, part, !shown)
			}
		}
		for _, part := range []string{"<script", "src=", "href=", "url(", "\u202e"} {
			if strings.Contains(page, part) {
				t.Errorf("%s has %q", name, part)
			}
		}
		if strings.Contains(page, "ann@example.com") != (file == "revealed.json") || strings.Contains(page, "Not verified") != (file == "forged.json" || !shown) {
			t.Errorf("%s has the wrong values or verdict", name)
		}
	}
}

func TestItLinksNoTemporalSQLOrHTTPClient(t *testing.T) {
	for _, pkg := range strings.Fields(string(must(exec.Command("go", "list", "-deps", ".").Output()))) {
		if strings.Contains(pkg, "temporal") || strings.Contains(pkg, "sqlite") || strings.Contains(pkg, "pgx") || pkg == "database/sql" || pkg == "net/http" {
			t.Errorf("verify links %s", pkg)
		}
	}
}

func TestAPageNeverOutlivesItsVerdict(t *testing.T) {
	workIn(t)
	verify := func(args ...string) int { return run(args, nil, io.Discard, io.Discard) }
	write("broken.json", []byte(`{"format": `))
	for _, args := range [][]string{{"broken.json", "--key", "key.pub"}, {"absent.json", "--key", "key.pub"}, {"sealed.json", "--key", "absent.pub"}, {"sealed.json"}} {
		verify("sealed.json", "--key", "key.pub", "--html", "r.html")
		digest := fmt.Sprintf("%x", sha256.Sum256(must(os.ReadFile("sealed.json"))))
		if page := string(must(os.ReadFile("r.html"))); !strings.Contains(page, "<h1>Verified") || !strings.Contains(page, digest) {
			t.Fatalf("the page lacks its verdict or its capsule's digest:\n%s", page)
		}
		code := verify(append(args, "--html", "r.html")...)
		if page := string(must(os.ReadFile("r.html"))); code != 2 || !strings.Contains(page, "<h1>No verdict") {
			t.Errorf("%v: exit %d, and the page is:\n%s", args, code, page)
		}
	}
	before := must(os.ReadFile("broken.json"))
	if code := verify("sealed.json", "--key", "key.pub", "--html", "broken.json"); code != 2 || !bytes.Equal(before, must(os.ReadFile("broken.json"))) {
		t.Errorf("exit %d for a file that is no page, or it was changed", code)
	}
}
