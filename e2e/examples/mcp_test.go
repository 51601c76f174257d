package examples

import (
	"crypto/rand"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

func TestNotesReadsFreelyAndAsksToWrite(t *testing.T) {
	e2etest.Need(t, "mcp-server-filesystem")
	h := checkout(t)
	waiting := start(t, h, 3, "examples/mcp/notes.yaml")
	h.Starter(t, "events", waiting.Run, "--json").Want(t, 0, "all in the thin boxes")
	if _, err := os.Stat(h.File("examples/mcp/desk/todo.md")); err == nil || waiting.Request(t).Tool != "files.write_file" {
		t.Fatalf("todo.md exists already, or the request is not for it: %+v", waiting.Request(t))
	}
	finish(t, h, "approve", waiting)
	if todo := h.Read(t, "examples/mcp/desk/todo.md"); !strings.Contains(todo, "sturdier boxes") {
		t.Errorf("todo.md holds %q", todo)
	}
}

// An agent that reads a file and writes it back has only seen placeholders.
func TestPlaceholderNeverOverwritesTheRealValue(t *testing.T) {
	e2etest.Need(t, "mcp-server-filesystem")
	for name, c := range map[string]struct {
		text    string
		written bool
	}{
		"personal data is restored": {"owner: ada@example.com\n", true},
		"a secret refuses the call": {"password: " + rand.Text() + "9\n", false},
	} {
		t.Run(name, func(t *testing.T) {
			h := checkout(t)
			file := h.Write(t, "examples/mcp/desk/settings.txt", c.text)
			model := withModel(t, h, func(q modeltest.Request) modeltest.Reply {
				switch q.Index {
				case 0:
					return call("files__read_text_file", `{"path":"settings.txt"}`)
				case 1:
					var read struct{ Content string }
					_ = json.Unmarshal([]byte(q.Last().Content), &read) // the file's text is checked below
					args, _ := json.Marshal(map[string]string{"path": "settings.txt", "content": read.Content + "edited: yes\n"})
					return call("files__write_file", string(args))
				}
				return modeltest.Reply{Text: "Done."}
			})
			args, want := []string{"examples/mcp/notes.yaml", "--model", "openai:some-model"}, c.text
			if c.written {
				finish(t, h, "approve", start(t, h, 3, args...))
				want += "edited: yes\n"
			} else {
				start(t, h, 0, args...)
			}
			if got := h.Read(t, file); got != want {
				t.Errorf("the file holds %q, want %q", got, want)
			}
			last := model.Requests()[2]
			if _, value, _ := strings.Cut(strings.TrimSpace(c.text), " "); strings.Contains(string(last.Body), value) {
				t.Error("the model saw the real value")
			}
			if refused := strings.Contains(last.Last().Content, "secret"); refused == c.written {
				t.Errorf("the model was told: %s", last.Last().Content)
			}
		})
	}
}
