package examples

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

func page(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(e2etest.Root(t), name))
	e2etest.Must(t, err)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// samples returns a page's code blocks in one language.
func samples(t *testing.T, name, language string) (blocks []string) {
	t.Helper()
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(page(t, name), -1) {
		blocks = append(blocks, match[1])
	}
	if len(blocks) == 0 {
		t.Fatalf("%s has no %s sample", name, language)
	}
	return blocks
}

// follow types a page's shell samples in order, and returns what they wrote.
// REQUEST stands for the last request that a command printed.
func follow(t *testing.T, h *e2etest.Home, name string, fill *strings.Replacer) (output string) {
	t.Helper()
	var request string
	for line := range strings.Lines(strings.Join(samples(t, name, "sh"), "")) {
		code := 0
		if strings.Contains(line, "--no-wait") {
			code = 3
		}
		result := h.Run(t, "sh", "-c", fill.Replace(strings.ReplaceAll(line, "REQUEST", request))).Want(t, code)
		if match := regexp.MustCompile(`Request (\S+)`).FindStringSubmatch(result.Stdout); match != nil {
			request = match[1]
		}
		output += result.Output()
	}
	return output
}

func TestManualCanBeFollowed(t *testing.T) {
	h := checkout(t)
	e2etest.Must(t, os.Mkdir(h.File("bin"), 0o700))
	for _, name := range []string{"starter", "verify"} {
		e2etest.Must(t, os.Symlink(e2etest.Binary(t, name), h.File("bin/"+name)))
	}

	output := follow(t, h, "README.md", strings.NewReplacer())
	for _, want := range []string{"Run first completed", "approved by bob", "the photo shows the crack", "wants to call send_email"} {
		if !strings.Contains(output, want) {
			t.Errorf("the README's commands did not print %q:\n%s", want, output)
		}
	}
	wantRefunds(t, h, teapot)
	if report := h.Read(t, "first.html"); !strings.Contains(report, "bob") || strings.Contains(report, customer) {
		t.Error("the report should name the approver, and not the customer")
	}
	h.Starter(t, "check", h.Write(t, "support.yaml", samples(t, "README.md", "yaml")[0])).Want(t, 0, "graph support is valid")

	h.Setenv("PATH", h.File("bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
	follow(t, h, "docs/evidence.md", strings.NewReplacer("RUN", "first"))
}

func TestEveryGoSampleIsCodeThatRuns(t *testing.T) {
	flat := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	code := flat(page(t, "example_test.go") + page(t, "examples/agent/main.go") + page(t, "paraphtest/paraphtest_test.go"))
	for _, sample := range samples(t, "docs/go.md", "go") {
		if !strings.Contains(code, flat(sample)) {
			t.Errorf("no example or test has this sample of docs/go.md:\n%s", sample)
		}
	}
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	root := e2etest.Root(t)
	pages, err := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	e2etest.Must(t, err)
	for _, path := range append(pages, filepath.Join(root, "README.md"), filepath.Join(root, "examples", "README.md")) {
		name, err := filepath.Rel(root, path)
		e2etest.Must(t, err)
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`).FindAllStringSubmatch(page(t, name), -1) {
			target := name
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(name), link[1])
			}
			if _, err := os.Stat(filepath.Join(root, target)); err != nil {
				t.Errorf("%s links to %s, which is not there", name, target)
			} else if link[2] != "" && !hasHeading(page(t, target), link[2]) {
				t.Errorf("%s links to #%s, which %s does not have", name, link[2], target)
			}
		}
	}
}

func hasHeading(text, anchor string) bool {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(text, -1) {
		plain := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		if strings.ReplaceAll(plain, " ", "-") == anchor {
			return true
		}
	}
	return false
}

func TestTheTutorialCanBeFollowed(t *testing.T) {
	e2etest.Need(t, "ssh-keygen")
	h := e2etest.NewHome(t)
	h.Setenv("PATH", filepath.Dir(e2etest.Binary(t, "starter"))+":"+filepath.Dir(e2etest.Binary(t, "verify"))+":"+os.Getenv("PATH"))
	h.Write(t, "rules", samples(t, "docs/tutorial.md", "yaml")[0])
	const edit = `starter init && sed -e '/^      - {/d' -e '/^    approval:/r rules' graph.yaml > edited && mv edited graph.yaml`
	output := follow(t, h, "docs/tutorial.md", strings.NewReplacer("starter init", edit))
	for _, want := range []string{"It goes outside.", "approved by bob (signed)", "[EMAIL_", "One mail a day to each address.", "denied"} {
		if !strings.Contains(output, want) {
			t.Errorf("the tutorial's commands did not print %q:\n%s", want, output)
		}
	}
}
