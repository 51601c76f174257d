package escape

import (
	"encoding/json"
	"html"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/gomarkdown/markdown"
	mdhtml "github.com/gomarkdown/markdown/html"
	"github.com/gomarkdown/markdown/parser"
)

func TestLineAndBlock(t *testing.T) {
	for in, want := range map[string]string{
		"café 東京 🙂 C:\\dir \ufffd": "café 東京 🙂 C:\\dir \ufffd",
		"❤️ 👨\u200d👩\u200d👧 👩🏽\u200d❤️\u200d👨 1️⃣ می\u200cخواهم": "❤️ 👨\u200d👩\u200d👧 👩🏽\u200d❤️\u200d👨 1️⃣ می\u200cخواهم",
		"a\u200db 1\ufe0f2 ❤\ufe0f\ufe0f ی\u200c\u200cخ":         "a\\u200db 1\\ufe0f2 ❤\ufe0f\\ufe0f ی\\u200c\\u200cخ",
		"a\nb\tc\r":                `a\nb\tc\r`,
		"\x1b[2K\x00\x7f":          `\x1b[2K\x00\x7f`,
		"\u009b\u0085":             `\u009b\u0085`,
		"\u202e\u2066\u061c":       `\u202e\u2066\u061c`,
		"\u200b\u200d\ufeff\u00ad": `\u200b\u200d\ufeff\u00ad`,
		"\u2028\u3164\ufe0f":       `\u2028\u3164\ufe0f`,
		"\U000e0041":               `\U000e0041`,
		"\x9b\xe2\x80":             `\x9b\xe2\x80`,
	} {
		if got := Line(in); got != want || Line(got) != got {
			t.Errorf("Line(%q) = %q, want %q", in, got, want)
		}
	}
	if got := Block("a\n\tb\r\x1b"); got != "a\n\tb\\r\\x1b" {
		t.Errorf("Block = %q", got)
	}
}

func TestJSON(t *testing.T) {
	deep := strings.Repeat("[", 5000) + strings.Repeat("]", 5000)
	for in, want := range map[string]string{
		`{"id":9007199254740993,"a":[1.50]} `:   "{\n  \"id\": 9007199254740993,\n  \"a\": [\n    1.50\n  ]\n}",
		`"\u003cb\u003e \u0026 \\u003c \u001b"`: `"<b> & \\u003c \u001b"`,
		"\"\u202e\x7f\U000e0041\"":              `"\u202e\u007f\udb40\udc41"`,
		"not\x1bJSON":                           `not\x1bJSON`,
		deep:                                    deep,
	} {
		if got := JSON([]byte(in)); got != want || json.Valid([]byte(in)) != json.Valid([]byte(got)) {
			t.Errorf("JSON(%.60q) = %.80q, want %.80q", in, got, want)
		}
	}
}

// awkward returns seeded mixtures of everything that means something in Markdown or a shell.
func awkward(n int) []string {
	parts := strings.Split("<script>|</p>|<img src=x>|<!--|[a](b)|![a](b)|[a]: b|[^a]|https://example.com|mailto:a@example.com|&lt;|&#60;|&"+
		"|```|````|~~~|`|\\|\n|\n\n|\r|\t| |    |# |- |1. |> |: |===|---|*|_|$|$(id)|'|\"|a|é|{#a}|~|;|\u202e", "|")
	parts = append(parts, "|")
	random := rand.New(rand.NewPCG(1, 2))
	texts := append([]string{""}, parts...)
	for range n {
		var b strings.Builder
		for range 1 + random.IntN(8) {
			b.WriteString(parts[random.IntN(len(parts))])
		}
		texts = append(texts, b.String())
	}
	return texts
}

// render uses the Temporal UI's library and extensions, without its curly quotes.
func render(text string) string {
	p := parser.NewWithExtensions(parser.CommonExtensions | parser.AutoHeadingIDs)
	return string(markdown.ToHTML([]byte(text), p, mdhtml.NewRenderer(mdhtml.RendererOptions{})))
}

func TestMarkdownStaysText(t *testing.T) {
	for _, s := range awkward(3000) {
		want := strings.Trim(Line(s), " ")
		if want == "" {
			continue
		}
		for _, before := range []string{"", "above\n", "Subject "} {
			got := render(before + Markdown(s) + "\nbelow")
			inner := strings.TrimSuffix(strings.TrimPrefix(got, "<p>"), "</p>\n")
			if strings.Contains(inner, "<") || html.UnescapeString(inner) != before+want+"\nbelow" {
				t.Fatalf("%q after %q renders as %q", s, before, got)
			}
		}
	}
}

func TestCodeBlockHolds(t *testing.T) {
	for _, s := range awkward(3000) {
		got := render("above\n\n" + CodeBlock(s) + "\nbelow")
		inner := strings.TrimSuffix(strings.TrimPrefix(got, "<p>above</p>\n\n<pre><code>"), "</code></pre>\n\n<p>below</p>\n")
		if strings.Contains(inner, "<") || html.UnescapeString(inner) != strings.TrimSuffix(Block(s), "\n")+"\n" {
			t.Fatalf("%q renders as %q", s, got)
		}
	}
}

func TestShell(t *testing.T) {
	for _, bare := range []string{"alice@example.com", "127.0.0.1:7233", "--set=a/b.c"} {
		if Shell(bare) != bare {
			t.Errorf("%s was quoted", bare)
		}
	}
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("no POSIX shell")
	}
	script, want := `printf '%s\0'`, ""
	for _, s := range awkward(300) {
		script += " " + Shell(s)
		want += s + "\x00"
	}
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir = t.TempDir()
	if got, err := cmd.Output(); err != nil || string(got) != want {
		t.Errorf("the shell read other words: %v", err)
	}
}

func TestACellIsNoFormula(t *testing.T) {
	for in, want := range map[string]string{
		"=1+1": "'=1+1", " @SUM(A1)": "' @SUM(A1)", "-2": "'-2", "\t=1": `\t=1`, "a;=cmd": "a;'=cmd", "＝1": "'＝1", "ann@example.com": "ann@example.com",
	} {
		if got := Cell(in); got != want {
			t.Errorf("Cell(%q) = %q, want %q", in, got, want)
		}
	}
	if got := JSONCell([]byte(`{"a":"x;=1"}`)); got != `{"a":"x\u003b=1"}` {
		t.Errorf("got %s", got)
	}
}
