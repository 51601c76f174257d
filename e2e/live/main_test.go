package main

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

func TestMain(m *testing.M) { e2etest.Main(m) }

// withNoKeys keeps a test from the real providers, whatever the environment holds.
func withNoKeys(t *testing.T) {
	for _, p := range providers {
		for _, name := range []string{"_API_KEY", "_BASE_URL", "_MODEL"} {
			t.Setenv(p.prefix+name, "")
		}
	}
}

func TestWithNoKeyNothingPasses(t *testing.T) {
	withNoKeys(t)
	var out strings.Builder
	if err := tryAll(&out, checkout{}); err == nil || strings.Count(out.String(), "not run") != len(providers) {
		t.Errorf("got %v after:\n%s", err, &out)
	}
}

func clerk(q modeltest.Request) modeltest.Reply {
	if len(q.Results()) > 0 {
		return modeltest.Reply{Text: "Refunded."}
	}
	return modeltest.Reply{Thinking: "It is broken.", Calls: []modeltest.Call{{Name: "refund", Args: `{"order":"ORD-8830","amount":80}`}}}
}

func TestAgainstStandIns(t *testing.T) {
	withNoKeys(t)
	keys := map[string]string{}
	servers := map[string]*modeltest.Server{
		"OPENAI":    modeltest.NewFunc(t, clerk).ExpectRefusals(), // away from OpenAI's address, Chat is tried first
		"ANTHROPIC": modeltest.NewFunc(t, clerk),
		"MISTRAL":   modeltest.NewFunc(t, clerk).Speak(modeltest.Mistral).ExpectRefusals(), // under another name, it is offered stream_options
		"GROQ":      modeltest.New(t, modeltest.Reply{Status: http.StatusUnauthorized}),
	}
	for prefix, s := range servers {
		keys[prefix] = rand.Text()
		t.Setenv(prefix+"_API_KEY", keys[prefix])
		t.Setenv(prefix+"_BASE_URL", s.URL)
	}
	t.Setenv("ANTHROPIC_BASE_URL", servers["ANTHROPIC"].Model(modeltest.Anthropic).BaseURL)

	var out strings.Builder
	err := tryAll(&out, checkout{e2etest.Binary(t, "starter"), e2etest.Binary(t, "verify"), filepath.Join(e2etest.Root(t), "examples")})
	want := regexp.MustCompile(`(?s)OpenAI +passed.*Anthropic +passed.*Gemini +not run: GEMINI_API_KEY.*Mistral +passed.*Groq +FAILED.*check GROQ_API_KEY`)
	if err == nil || err.Error() != "1 of the 4 that ran failed" || !want.MatchString(out.String()) {
		t.Fatalf("got %v after:\n%s", err, &out)
	}
	for prefix, s := range servers {
		if !strings.Contains(fmt.Sprint(s.Requests()[0].Header), keys[prefix]) {
			t.Errorf("%s did not get its own key", prefix)
		}
	}
}
