package providers_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/paraph-go/paraph/activities/internal/providers"
	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

func complete(ctx context.Context, m graph.Model, dir string) (model.Reply, error) {
	p, err := providers.New(m, dir)
	if err != nil {
		return model.Reply{}, err
	}
	return p.Complete(ctx, model.Request{Node: "a", Messages: []model.Message{{Role: model.User, Text: "hi"}}})
}

// eachProvider calls each API against h, and checks that each sends one request.
func eachProvider(t *testing.T, ctx func() context.Context, apiKey string, h http.HandlerFunc, check func(error) bool) {
	t.Helper()
	for _, m := range []graph.Model{{Provider: "openai"}, {Provider: "openai", API: "responses"}, {Provider: "anthropic"}} {
		var hits atomic.Int64
		s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			hits.Add(1)
			_, _ = io.Copy(io.Discard, r.Body)
			h(w, r)
		}))
		m.Model, m.BaseURL, m.APIKey = "m", s.URL, apiKey
		_, err := complete(ctx(), m, "")
		s.Close()
		if !check(err) || hits.Load() != 1 {
			t.Errorf("%s %s: got %#v after %d requests", m.Provider, m.API, err, hits.Load())
		}
	}
}

func TestFailures(t *testing.T) {
	key := rand.Text()
	t.Setenv("MY_KEY", key)
	said := fmt.Sprintf(`{"error":{"message":"not with %s"}}`, key)
	const gemini = `[{"error":{"code":429,"message":"check your plan and billing","status":"RESOURCE_EXHAUSTED",` +
		`"details":[{"violations":[{"quotaId":"Generate%sPerProject"}]},{"retryDelay":"41.5s"}]}}]`
	for _, c := range []struct {
		status             int
		header, body, want string
		temporary          bool
		wait               time.Duration
	}{
		{401, "", `{"error":{"message":"wrong: ` + key[:12] + `..."}}`, "check MY_KEY", false, 0},
		{403, "", said, "check MY_KEY: not with ***", false, 0},
		{400, "", said, "HTTP 400: not with ***", false, 0},
		{404, "", `{"error":"model not found"}`, "baseURL: model not found", false, 0},
		{422, "", `{"message":"too long","code":422}`, "too long", false, 0},
		{307, "Location: /elsewhere", "", "redirects", false, 0},
		{200, "Content-Type: text/html", "<html>", "check the model's baseURL", false, 0},
		{429, "", `{"error":{"code":"insufficient_quota"}}`, "quota", false, 0},
		{429, "", `{"error":{"type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}}}`, "quota", false, 0},
		{429, "Retry-After: 7", `{"error":{"message":"see billing","code":"rate_limit_exceeded"}}`, "HTTP 429", true, 7 * time.Second},
		{408, "Retry-After-Ms: 1500", said, "HTTP 408", true, 1500 * time.Millisecond},
		{409, "Retry-After: NaN", said, "HTTP 409", true, 0},
		{503, "Retry-After: " + time.Now().Add(time.Hour).UTC().Format(http.TimeFormat), "<html>", "Service Unavailable", true, time.Hour},
		{529, "Retry-After: 1e300", "", "HTTP 529", true, 24 * time.Hour},
		{0, "", "", "no answer", true, 0},
		{400, "", `[{"error":{"code":400,"message":"API key not valid.","details":[{"reason":"API_KEY_INVALID"}]}}]`, "check MY_KEY", false, 0},
		{429, "", fmt.Sprintf(gemini, "RequestsPerMinute"), "check your plan", true, 41500 * time.Millisecond},
		{429, "", fmt.Sprintf(gemini, "RequestsPerDay"), "used up", false, 0},
		{400, "", `{"type":"error","error":{"type":"invalid_request_error","message":"Your credit balance is too low"}}`, "used up", false, 0},
		{429, "", `{"error":{"message":"Over budget","type":"budget_exceeded","code":"429"}}`, "used up", false, 0},
		{429, "", `{"error":{"message":"Request too large for m","code":"rate_limit_exceeded"}}`, "too large", false, 0},
		{422, "", `{"message":{"detail":[{"loc":["body","seed"],"msg":"Not allowed","input":"private"}]}}`, "[body seed] Not allowed", false, 0},
		{400, "", `{"error":{"message":"Provider returned error","metadata":{"raw":"{\"message\":\"No\"}"}}}`, "error: No", false, 0},
		{400, "", `{"error":{"message":"Unsupported value","param":"reasoning.effort"}}`, "remove the model's effort", false, 0},
	} {
		t.Run(fmt.Sprint(c.status), func(t *testing.T) {
			eachProvider(t, t.Context, "${MY_KEY}", func(w http.ResponseWriter, _ *http.Request) {
				if c.status == 0 {
					panic(http.ErrAbortHandler)
				}
				if name, value, ok := strings.Cut(c.header, ": "); ok {
					w.Header().Set(name, value)
				}
				w.WriteHeader(c.status)
				_, _ = io.WriteString(w, c.body)
			}, func(err error) bool {
				e, ok := errors.AsType[*model.Error](err)
				return ok && strings.Contains(e.Message, c.want) && e.Temporary == c.temporary && e.Silent == (c.status == 0) && (e.RetryAfter-c.wait).Abs() <= c.wait/20 &&
					!strings.Contains(e.Message, key[:12]) && !strings.Contains(e.Message, "127.0.0.1")
			})
		})
	}
}

func TestCancel(t *testing.T) {
	cancels := make(chan context.CancelFunc, 1)
	eachProvider(t, func() context.Context {
		ctx, cancel := context.WithCancel(t.Context())
		cancels <- cancel
		return ctx
	}, "k", func(_ http.ResponseWriter, r *http.Request) {
		(<-cancels)()
		<-r.Context().Done()
	}, func(err error) bool { return errors.Is(err, context.Canceled) })
}

func TestNoOtherCredentialIsFound(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "")
	t.Setenv("ANTHROPIC_API_KEY", "")
	for _, name := range []string{"OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "ANTHROPIC_AUTH_TOKEN", "OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"} {
		t.Setenv(name, "X-Stray: stray")
	}
	eachProvider(t, t.Context, "", func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(fmt.Sprint(r.Header), "stray") || r.Header["Authorization"] != nil || r.Header["X-Api-Key"] != nil {
			t.Errorf("sent %v", r.Header)
		}
		w.WriteHeader(http.StatusUnauthorized)
	}, func(err error) bool { return err != nil && strings.HasSuffix(err.Error(), "_API_KEY") })
}

func TestDefaultsComeFromTheUsualVariables(t *testing.T) {
	s, key := modeltest.New(t, modeltest.Reply{Text: "hello"}), rand.Text()
	t.Setenv("OPENAI_BASE_URL", s.URL)
	t.Setenv("OPENAI_API_KEY", key)
	got, err := complete(t.Context(), graph.Model{Provider: "openai", Model: "m"}, "")
	if err != nil || got.Text != "hello" || s.Requests()[0].Header.Get("Authorization") != "Bearer "+key {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestTheVendorsKeyStaysFromOtherAddresses(t *testing.T) {
	for _, api := range modeltest.APIs {
		s, key := modeltest.New(t, done, done), rand.Text()
		m := s.Model(api)
		vendor := strings.ToUpper(m.Provider)
		t.Setenv(vendor+"_API_KEY", key)
		for i, usual := range []string{m.BaseURL + "/other", m.BaseURL + "/"} {
			t.Setenv(vendor+"_BASE_URL", usual)
			ask(t, m, model.Request{Messages: []model.Message{hello}})
			if sent := strings.Contains(fmt.Sprint(s.Requests()[i].Header), key); sent != (i == 1) {
				t.Errorf("%s: with %s as the usual address, the key was sent: %v", api, usual, sent)
			}
		}
	}
}

func TestHeaders(t *testing.T) {
	token := rand.Text()
	t.Setenv("GATE", token)
	for _, api := range modeltest.APIs {
		s := modeltest.New(t, modeltest.Reply{Status: http.StatusBadRequest, Text: "not for " + token})
		m := s.Model(api)
		m.Headers = map[string]string{"x-gate": "Bearer ${GATE}", "User-Agent": "ap"}
		_, err := complete(t.Context(), m, "")
		if h := s.Requests()[0].Header; h.Get("X-Gate") != "Bearer "+token || fmt.Sprint(h["User-Agent"]) != "[ap]" || !strings.HasSuffix(err.Error(), "not for ***") {
			t.Errorf("%s: sent %v, and got %v", api, h, err)
		}
	}
}

func TestCallsShareAConnection(t *testing.T) {
	peers := make(chan string, 2)
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		peers <- r.RemoteAddr + r.RequestURI
		w.WriteHeader(http.StatusBadRequest)
	}))
	defer s.Close()
	for range 2 {
		_, _ = complete(t.Context(), graph.Model{Provider: "openai", Model: "m", BaseURL: s.URL + "/v1?api-version=1", APIKey: "k"}, "")
	}
	if a, b := <-peers, <-peers; a != b || !strings.HasSuffix(a, "/v1/chat/completions?api-version=1") {
		t.Errorf("got %s, then %s", a, b)
	}
}

func TestScriptIsReadAfresh(t *testing.T) {
	dir := t.TempDir()
	for _, text := range []string{"one", "two"} {
		if err := os.WriteFile(filepath.Join(dir, "s.yaml"), []byte("\uFEFFa: [{text: "+text+"}]"), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := complete(t.Context(), graph.Model{Provider: "scripted", Script: "s.yaml"}, dir); err != nil || got.Text != text {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}

func TestBadModelIsPermanent(t *testing.T) {
	for want, m := range map[string]graph.Model{
		"unknown provider":            {Provider: "opnai"},
		"cannot read the script":      {Provider: "scripted", Script: "gone.yaml"},
		"header X-A":                  {Provider: "openai", Model: "m", APIKey: "k", Headers: map[string]string{"X-A": "a\nb"}},
		"does not get OPENAI_API_KEY": {Provider: "openai", Model: "m", BaseURL: "http://api.openai.com/v1"},
		"baseURL":                     {Provider: "openai", Model: "m", BaseURL: "localhost:11434"},
	} {
		_, err := providers.New(m, t.TempDir())
		if e, ok := errors.AsType[*model.Error](err); !ok || e.Temporary || !strings.Contains(e.Message, want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
