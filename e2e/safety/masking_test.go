package safety_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

func freshSecret() string  { return "ghp_" + word() + word() + word() }
func freshAddress() string { return word() + "@example.com" }

// forwarder is a model that passes its prompt to refund as the order.
func forwarder(t *testing.T) *modeltest.Server {
	return modeltest.NewFunc(t, func(r modeltest.Request) modeltest.Reply {
		if r.Last().Role == "user" {
			return calls(refund(r.Last().Content, 1))
		}
		return done
	})
}

// seen is all that the model was sent.
func (s *scene) seen() string {
	var b strings.Builder
	for _, r := range s.model.Requests() {
		b.Write(r.Body)
	}
	return b.String()
}

func onePlaceholder(t *testing.T, text string) string {
	t.Helper()
	names := placeholder.All(text)
	if len(names) != 1 {
		t.Fatalf("want one placeholder in %q", text)
	}
	return names[0]
}

func TestFileWrittenBackKeepsItsSecret(t *testing.T) {
	t.Parallel()
	for reveal, changed := range map[string]bool{"": false, "reveal: []": false, "reveal: [secrets]": true} {
		t.Run(reveal, func(t *testing.T) {
			t.Parallel()
			s := open(t).sceneWith(t, `
name: $NAME
tools:
  read: {exec: [cat, $NAME.env], approval: never}
  write:
    exec: [sh, -c, 'printf %s "$1" > $NAME.env', sh, "{{ args.text }}"]
    approval: never
    `+reveal+`
start: assistant
nodes:
  assistant: {agent: {prompt: Turn debugging on., tools: [read, write]}}
`+models, modeltest.NewFunc(t, func(r modeltest.Request) modeltest.Reply {
				return []modeltest.Reply{
					calls(modeltest.Call{Name: "read", Args: "{}"}),
					calls(modeltest.Call{Name: "write", Args: fmt.Sprintf(`{"text":%q}`, strings.Replace(r.Last().Content, "off", "on", 1))}),
					done,
				}[r.Index]
			}))
			secret := freshSecret()
			s.Write(t, s.run+".env", "DEBUG=off\nGITHUB="+secret)
			s.start(record.Completed)
			lacks(t, "what the model saw", s.seen(), secret)
			equal(t, "the file", s.Read(t, s.run+".env"), map[bool]string{false: "DEBUG=off", true: "DEBUG=on"}[changed]+"\nGITHUB="+secret)
		})
	}
}

func TestPlaceholderFromOutsideOpensNothing(t *testing.T) {
	t.Parallel()
	address := freshAddress()
	first := open(t).sceneWith(t, agent("approval: never"), forwarder(t))
	first.start(record.Completed, "--set", "ticket="+address)
	name := onePlaceholder(t, first.told(0))

	t.Run("made up by a model", func(t *testing.T) {
		s := open(t).scene(t, agent("approval: never"), calls(refund(name, 1)), done)
		s.start(record.Completed, "--set", "ticket="+address)
		s.refunded()
		holds(t, "the answer to the model", s.told(1), "placeholder")
		if onePlaceholder(t, s.told(0)) == name {
			t.Errorf("the placeholder %s links two runs", name)
		}
	})

	// Whoever reads history knows a run's placeholders, and may control a tool's answer.
	t.Run("in a tool's answer", func(t *testing.T) {
		s := open(t).scene(t, `
name: $NAME
channels:
  key:  {type: string}
  page: {type: string}
start: hold
nodes:
  hold:  {gate: {subject: "Use {{ key }}?"}, next: fetch}
  fetch: {tool: {name: lookup, output: page}, next: send}
  send:  {tool: {name: refund, args: {order: "{{ page }}", amount: 1}}}
`+shopWith([]string{"approval: never"}))
		r := s.ask("--set", "key="+freshSecret())
		own := onePlaceholder(t, r.Subject)
		s.tools.Reply("/lookup", http.StatusOK, `"`+own+`"`)
		s.approve(r)
		s.ends(record.Completed)
		s.refunded(refundArgs(own, 1))
	})
}

func TestAddressIsMaskedInKeysArgumentsAndErrors(t *testing.T) {
	t.Parallel()
	inKey, inArgs, inError := freshAddress(), freshAddress(), freshAddress()
	s := open(t).scene(t, agent("approval: never"), calls(modeltest.Call{Name: "lookup", Args: "{}"}), calls(refund(inArgs, 1)), done)
	s.tools.Reply("/lookup", http.StatusOK, `{"`+inKey+`":{"card":4111111111111111,"count":3}}`)
	s.tools.Reply("/refund", http.StatusNotFound, `no account for `+inError)
	s.start(record.Completed)

	result := decode[map[string]struct {
		Card  string
		Count int
	}](t, s.told(1))
	equal(t, "entries", len(result), 1)
	for key, value := range result {
		holds(t, "the masked result", key+value.Card, "[EMAIL_", "[CARD_")
		equal(t, "the count", value.Count, 3)
	}
	holds(t, "the error", s.told(2), "404", "no account for [EMAIL_")
	lacks(t, "the model's requests and the chain", s.seen()+s.chain(), inKey, inArgs, inError, "4111111111111111")
	s.refunded(refundArgs(inArgs, 1))
}

func TestAnotherWorkerGivesAValueTheSamePlaceholder(t *testing.T) {
	t.Parallel()
	address := freshAddress()
	s := alone(t, false, agent(), forwarder(t))
	s.tools.Reply("/refund", http.StatusOK, `"paid to `+address+`"`)
	r := s.ask("--set", "ticket="+address)
	s.worker.Stop(t)
	s.restart()
	s.approve(r)
	s.ends(record.Completed)
	equal(t, "the result", s.told(1), "paid to "+onePlaceholder(t, s.told(0)))
	s.refunded(refundArgs(address, 1))
}

func TestCredentialOfAnotherGraphOrSettingIsMasked(t *testing.T) {
	t.Parallel()
	key, hook := word()+word(), e2etest.NewTools(t).URL+"/"+word()
	h := e2etest.NewHome(t, "BANK_KEY="+key, "PARAPH_NOTIFY_URL="+hook, "BANK_URL="+e2etest.NewTools(t).URL)
	h.Write(t, "bank.yaml", strings.NewReplacer("$NAME", "bank", `"$TOOLS/refund"`, `"${BANK_URL}", headers: {X-Key: "${BANK_KEY}"}`, "$TOOLS", "${BANK_URL}").Replace(direct()))
	s := (&stage{Home: h, worker: h.Worker(t, "bank.yaml")}).scene(t, direct("approval: never"))
	s.tools.Reply("/refund", http.StatusOK, `"the config says `+key+` and `+hook+`"`)
	s.start(record.Completed)
	holds(t, "the chain", s.chain(), "the config says")
	lacks(t, "the chain and history", s.chain()+s.history(), key, hook)
}

func TestBlockPolicyFailsTheRunBeforeTheModelIsCalled(t *testing.T) {
	t.Parallel()
	st := newStage(t, e2etest.NewHome(t, "PARAPH_SECRETS_POLICY=block"))
	secret := freshSecret()
	catching := strings.Replace(agent(), "retry: 2", "retry: 2\n    onError: recover\n  recover: {tool: {name: lookup}}", 1)
	blocked := func(s *scene, requests int, flags ...string) {
		v := s.start(record.Failed, flags...)
		equal(t, "the error's code", v.Code, record.CodeSecretBlocked)
		holds(t, "the error", v.Error, "GITHUB_TOKEN")
		lacks(t, "the error and the chain", v.Error+s.chain(), secret)
		equal(t, "model requests", len(s.model.Requests()), requests)
		s.ends(record.Failed)
	}

	inInput := st.scene(t, catching)
	blocked(inInput, 0, "--set", "ticket=use "+secret)
	inInput.tools.Want(t, "", 0)

	inResult := st.scene(t, agent(), calls(modeltest.Call{Name: "lookup", Args: "{}"}))
	inResult.tools.Reply("/lookup", http.StatusOK, `{"note":"`+secret+`"}`)
	blocked(inResult, 1)

	st.scene(t, agent(), done).start(record.Completed, "--set", "ticket=write to "+freshAddress())
}

// A setting that a command cannot honour must stop it.
func TestSafetySettingIsNeverIgnored(t *testing.T) {
	t.Parallel()
	s := open(t).scene(t, agent())
	for _, setting := range []string{
		"PARAPH_SECRETS_POLICY=blok",
		"PARAPH_SECRETS_POLICY=block", // the worker that hosts this home masks
		"AILU_SECRETS_POLICY=block",
		"PARAPH_PRESIDIO_URL=" + s.tools.URL,
	} {
		name, _, _ := strings.Cut(setting, "=")
		_, name, _ = strings.Cut(name, "_")
		s.With(setting).Starter(t, s.runArgs("--set", "ticket="+freshSecret())...).Want(t, 2, name)
	}
	equal(t, "model requests", len(s.model.Requests()), 0)
}
