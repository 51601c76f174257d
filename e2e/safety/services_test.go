package safety_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

// person is a name that only a service finds, since the built-in tagger reads no Cyrillic.
const person = "Адель Лавлейс"

// rewriter stands in for a {"texts": […]} service.
func rewriter(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Texts   []string `json:"texts"`
		Blocked bool     `json:"blocked"`
	}
	if json.NewDecoder(r.Body).Decode(&body) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	for i, text := range body.Texts {
		body.Texts[i] = strings.ReplaceAll(text, person, "<NAME>")
		body.Blocked = body.Blocked || strings.Contains(text, "forbidden")
	}
	_ = json.NewEncoder(w).Encode(body)
}

// presidio stands in for the analyzer: offsets count code points, spans overlap, and empty text is a 500.
func presidio(w http.ResponseWriter, r *http.Request) {
	var body struct{ Text, Language string }
	if json.NewDecoder(r.Body).Decode(&body) != nil || body.Text == "" || body.Language == "" {
		w.WriteHeader(http.StatusInternalServerError)
		return
	}
	entities := []map[string]any{}
	for _, found := range []struct{ text, kind string }{{person, "PERSON"}, {"Лавлейс", "LOCATION"}} {
		if before, _, ok := strings.Cut(body.Text, found.text); ok {
			start := utf8.RuneCountInString(before)
			entities = append(entities, map[string]any{
				"entity_type": found.kind, "start": start, "end": start + utf8.RuneCountInString(found.text), "score": 0.85,
			})
		}
	}
	_ = json.NewEncoder(w).Encode(entities)
}

// sentOnce checks that a service got no text twice, and no secret.
func sentOnce(t *testing.T, service *e2etest.Tools, secret string) {
	t.Helper()
	seen := map[string]bool{}
	for _, c := range service.Calls("") {
		lacks(t, "a request to the service", c.Body, secret)
		body := decode[struct {
			Text  string
			Texts []string
		}](t, c.Body)
		for _, text := range append(body.Texts, body.Text) {
			if seen[text] && text != "" {
				t.Errorf("the service got %q twice", text)
			}
			seen[text] = true
		}
	}
}

// failsClosed checks that each way for a service to fail stops the run before the model sees anything.
func failsClosed(t *testing.T, st *stage, service *e2etest.Tools, path string) {
	t.Helper()
	for name, answer := range map[string]http.HandlerFunc{
		"an error status": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) },
		"a redirect": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/moved", http.StatusTemporaryRedirect)
		},
		"a wrong answer": func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(`{"texts":[]}`)) },
	} {
		t.Run(name, func(t *testing.T) {
			service.Handle(path, answer)
			before := service.Count(path)
			s := st.scene(t, agent())
			s.start(record.Failed, "--set", "ticket="+person+" "+word())
			holds(t, "the error", s.ends(record.Failed).Error, "service")
			equal(t, "model requests", len(s.model.Requests()), 0)
			if attempts := service.Count(path) - before; attempts < 1 || attempts > 3 {
				t.Errorf("%d attempts, want 1 to 3", attempts)
			}
			service.Want(t, "/moved", 0)
		})
	}
}

func TestRewritingService(t *testing.T) {
	t.Parallel()
	service, token, secret := e2etest.NewTools(t), word(), freshSecret()
	service.Handle("/redact", rewriter)
	st := newStage(t, e2etest.NewHome(t, "PARAPH_PII_REDACTOR_URL="+service.URL+"/redact", "PARAPH_PII_REDACTOR_TOKEN="+token))

	lookup := calls(modeltest.Call{Name: "lookup", Args: "{}"})
	s := st.scene(t, agent(), lookup, lookup, done)
	s.tools.Reply("/lookup", http.StatusOK, `"ordered by `+person+` with `+secret+`"`)
	s.start(record.Completed, "--set", "ticket=I am "+person+", my key is "+secret)
	s.ends(record.Completed)
	holds(t, "the prompt", s.told(0), "I am <NAME>, my key is [GITHUB_TOKEN_")
	holds(t, "the result", s.told(2), "ordered by <NAME>")
	lacks(t, "what the model saw", s.seen(), "Лавлейс", secret)
	holds(t, "the chain", s.chain(), "NAME")
	lacks(t, "the chain and history", s.chain()+s.history(), token)
	equal(t, "the service's token", service.Calls("/redact")[0].Header.Get("Authorization"), "Bearer "+token)
	sentOnce(t, service, secret)

	failsClosed(t, st, service, "/redact")
}

func TestPresidioService(t *testing.T) {
	t.Parallel()
	service, secret := e2etest.NewTools(t), freshSecret()
	service.Handle("/analyze", presidio)
	st := newStage(t, e2etest.NewHome(t, "PARAPH_PRESIDIO_URL="+service.URL))

	s := st.sceneWith(t, agent("approval: never", "reveal: [personal, secrets]"), forwarder(t))
	s.tools.Reply("/refund", http.StatusOK, `{"to":"`+person+`","note":""}`)
	ticket := "😀 café " + secret + " for " + person + "."
	s.start(record.Completed, "--set", "ticket="+ticket)
	s.ends(record.Completed)
	name := onePlaceholder(t, s.told(1))
	holds(t, "the prompt", s.told(0), "😀 café [GITHUB_TOKEN_", "] for "+name+".")
	lacks(t, "the model's requests, the chain and history", s.seen()+s.chain()+s.history(), "Адель", "Лавлейс")
	s.refunded(refundArgs(ticket, 1))
	sentOnce(t, service, secret)

	t.Run("a failure after a call does not repeat the call", func(t *testing.T) {
		s := st.scene(t, eager(direct()))
		s.tools.Reply("/refund", http.StatusOK, `"paid to `+person+` `+word()+`"`)
		r := s.ask()
		service.Reply("/analyze", http.StatusBadGateway, `{}`)
		s.approve(r)
		s.ends(record.Failed)
		s.tools.Want(t, "", 1)
		lacks(t, "the chain and history", s.chain()+s.history(), "Лавлейс")
	})
	failsClosed(t, st, service, "/analyze")
}

func TestFailingOpenIsRecordedAndDoesNotLiftABlock(t *testing.T) {
	t.Parallel()
	service, secret := e2etest.NewTools(t), freshSecret()
	st := newStage(t, e2etest.NewHome(t, "PARAPH_PII_REDACTOR_FAIL_CLOSED=0",
		"PARAPH_PII_REDACTOR_URL="+service.URL+"/redact", "PARAPH_PRESIDIO_URL="+service.URL))
	failedOpen := func(s *scene, kind string) bool {
		return decode[struct{ FailedOpen bool }](t, s.Events(t, s.run, record.Kind(kind))[0].Data).FailedOpen
	}

	service.Reply("/redact", http.StatusForbidden, `{}`)
	service.Reply("/analyze", http.StatusForbidden, `{}`)
	down := st.scene(t, agent(), done)
	down.start(record.Completed, "--set", "ticket="+person+" "+secret)
	holds(t, "the prompt", down.told(0), person+" [GITHUB_TOKEN_")
	equal(t, "the input failed open", failedOpen(down, string(record.KindStarted)), true)
	equal(t, "the model call failed open", failedOpen(down, string(record.KindModelReplied)), true)

	service.Handle("/redact", rewriter)
	service.Handle("/analyze", presidio)
	up := st.scene(t, agent(), done)
	up.start(record.Completed)
	equal(t, "a sound call failed open", failedOpen(up, string(record.KindStarted)) || failedOpen(up, string(record.KindModelReplied)), false)

	blocked := st.scene(t, agent())
	equal(t, "the error's code", blocked.start(record.Failed, "--set", "ticket=something forbidden").Code, record.CodeRedactionBlocked)
	equal(t, "model requests", len(blocked.model.Requests()), 0)
}

func TestARunKeepsItsProtectionInAShellWithoutIt(t *testing.T) {
	t.Parallel()
	const graph = `
name: $NAME
channels: {found: {type: string}}
start: look
nodes:
  look: {tool: {name: lookup, output: found}, next: tell}
  tell: {agent: {prompt: "{{ found }}"}}
tools: {lookup: {http: {url: "$TOOLS/lookup"}}}
` + models
	service := e2etest.NewTools(t)
	service.Handle("/analyze", presidio)
	plain := e2etest.NewHome(t)
	guarded := plain.With("PARAPH_PRESIDIO_URL=" + service.URL)

	s := (&stage{Home: guarded}).scene(t, graph, modeltest.Reply{Text: "Done."})
	s.tools.Reply("/lookup", http.StatusOK, `"`+person+`"`)
	r := s.ask()
	plain.Starter(t, "approve", r.ID, "--as", "alice").Want(t, 1, "PARAPH_PRESIDIO_URL")
	s.tools.Want(t, "/lookup", 0)
	s.approve(r)
	holds(t, "the model's request", s.seen(), "[PERSON_")

	s = (&stage{Home: plain.With("PARAPH_SECRETS_POLICY=block")}).scene(t, graph)
	s.tools.Reply("/lookup", http.StatusOK, `"`+freshSecret()+`"`)
	plain.Starter(t, "approve", s.ask().ID, "--as", "alice").Want(t, 0, "PARAPH_SECRETS_POLICY is block")
	equal(t, "model requests", len(s.model.Requests()), 0)
}
