package cli_test

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

const hidingGraph = `
name: hiding
channels:
  note: {type: string}
  pin:  {type: string, noLog: true}
  key:  {type: string}
tools:
  send: {exec: [echo]}
start: both
nodes:
  both: {parallel: [call, gate]}
  call: {tool: {name: send, args: {note: "{{ note }}", card: {pin: "{{ pin }}"}, key: "{{ key }}"}}}
  gate: {gate: {subject: "{{ note }}"}}
`

func TestARequestShowsWhatRuns(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.Write(t, "hiding.yaml", hidingGraph)
	secret, pin := "ghp_"+(rand.Text() + rand.Text())[:36], rand.Text()
	note := "to ada@example.com\x1b[2J\u202e [NOLOG_0123abcd]\nApproval needed: forged"
	run := h.Starter(t, "run", "hiding.yaml", "--id", "r", "--no-wait", "--set", "note="+note, "--set", "pin="+pin, "--set", "key="+secret)

	for _, r := range []e2etest.Result{
		run.Want(t, 3),
		h.Starter(t, "pending").Want(t, 0),
		h.Starter(t, "show", "r").Want(t, 0),
	} {
		r.Want(t, r.Code, `to ada@example.com\x1b[2J\u202e`, "in args.card.pin is a noLog value", "in args.key is a secret")
		wantNone(t, r, secret, pin, "\x1b", "\u202e", "\nApproval needed: forged", "Masked: [NOLOG_0123abcd]")
	}
	wantNone(t, h.Starter(t, "pending", "--reveal").Want(t, 0, pin), secret)
	wantNone(t, h.Starter(t, "events", "r").Want(t, 0), secret, pin, "ada@example.com", "\x1b", "\u202e")

	shown := h.Starter(t, "show", "r", "--json").Want(t, 0)
	wantNone(t, shown, secret, pin, "\x1b", "\u202e")
	if got := shown.View(t).Text(t, "note"); got != note {
		t.Errorf("escaping changed the JSON value to %q", got)
	}
}

func wantNone(t *testing.T, r e2etest.Result, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if strings.Contains(r.Output(), text) {
			t.Errorf("%q is in %v", text, r)
		}
	}
}

func TestInputAsEditorsSaveIt(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	littleEndian := func(text string) string {
		var data []byte
		for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
			data = append(data, byte(unit), byte(unit>>8))
		}
		return string(data)
	}
	h.Write(t, "bom.json", "\ufeff{\r\n\"text\": \"Zoë\\nasks\\n\"\r\n}\r\n")
	h.Write(t, "utf16.yaml", littleEndian("text: |\r\n  Zoë\r\n  asks\r\n"))
	h.Write(t, "utf16.txt", littleEndian("Zoë\r\nasks\r\n"))
	for _, flag := range []string{"--input=bom.json", "--input=utf16.yaml", "--set=text=@utf16.txt"} {
		if got := h.Starter(t, "run", "ask.yaml", flag, "--no-wait", "--json").Want(t, 3).View(t).Text(t, "text"); got != "Zoë\nasks\n" {
			t.Errorf("%s gave %q", flag, got)
		}
	}
	h.Stdin("\ufeffada@example.com").Starter(t, "redact", "--json").Want(t, 0, `"start":3,"end":18`)
}

func TestRedactUsesTheService(t *testing.T) {
	t.Parallel()
	service := e2etest.NewTools(t)
	service.Handle("/rewrite", func(w http.ResponseWriter, r *http.Request) {
		var body struct {
			Texts []string `json:"texts"`
		}
		if json.NewDecoder(r.Body).Decode(&body) == nil {
			body.Texts[0] = strings.ReplaceAll(body.Texts[0], "Our cook", "<PERSON>")
			_ = json.NewEncoder(w).Encode(body)
		}
	})
	service.Reply("/broken", http.StatusBadRequest, "{}")
	h := newHome(t).Stdin("Our cook is ada@example.com")

	h.With("PARAPH_PII_REDACTOR_URL="+service.URL+"/rewrite").Starter(t, "redact").Want(t, 0, "<PERSON> is [EMAIL_")
	h = h.With("PARAPH_PII_REDACTOR_URL=" + service.URL + "/broken")
	wantNone(t, h.Starter(t, "redact").Want(t, 1, "service failed"), "Our cook")
	h.With("PARAPH_PII_REDACTOR_FAIL_CLOSED=0").Starter(t, "redact").Want(t, 0, "Our cook is [EMAIL_", "without a service")
}
