package service

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/paraph-go/paraph/redact"
)

func newRewriter(t *testing.T, url string) *rewriter {
	t.Helper()
	r, err := Texts(url, token)
	if err != nil {
		t.Fatal(err)
	}
	r.(*rewriter).backoff = time.Millisecond
	return r.(*rewriter)
}

func TestEachTextIsSentOnce(t *testing.T) {
	sent := make(chan []string, 3)
	url, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		var body map[string][]string
		if err := json.NewDecoder(r.Body).Decode(&body); err != nil || r.Method != http.MethodPost ||
			r.URL.Path != "/v1/redact" || r.Header.Get("Authorization") != "Bearer "+token {
			http.Error(w, "bad request", http.StatusBadRequest)
			return
		}
		sent <- slices.Clone(body["texts"])
		for i, text := range body["texts"] {
			body["texts"][i] = strings.ReplaceAll(text, "Ada", "<NAME>")
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"texts": body["texts"], "blocked": false})
	})
	r := newRewriter(t, url+"/v1/redact")
	for _, c := range []struct{ texts, want, sent []string }{
		{[]string{"hi Ada", "", "bye", "hi Ada"}, []string{"hi <NAME>", "", "bye", "hi <NAME>"}, []string{"hi Ada", "bye"}},
		{[]string{"bye", "Ada?", "hi Ada"}, []string{"bye", "<NAME>?", "hi <NAME>"}, []string{"Ada?"}},
		{[]string{"Ada?", " "}, []string{"<NAME>?", " "}, nil},
	} {
		got, err := r.Rewrite(t.Context(), c.texts)
		var saw []string
		if len(sent) > 0 {
			saw = <-sent
		}
		if err != nil || !slices.Equal(got, c.want) || !slices.Equal(saw, c.sent) {
			t.Errorf("%q: got %q, %v, having sent %q", c.texts, got, err, saw)
		}
	}
}

func TestBlockedWinsOverEveryOtherFault(t *testing.T) {
	for _, h := range []http.HandlerFunc{
		answer(200, `{"texts":["x"],"blocked":true}`),
		answer(200, `{"blocked":true}`),
		answer(200, `{"texts":"no","blocked":true}`),
		answer(403, `{"blocked":true}`),
		answer(500, `{"blocked":true}`),
	} {
		url, calls := serve(t, h)
		got, err := newRewriter(t, url).Rewrite(t.Context(), []string{private})
		if got != nil || !errors.Is(err, redact.ErrBlocked) || errors.Is(err, redact.ErrServiceFailed) || calls.Load() != 1 {
			t.Errorf("got %q, %v after %d requests", got, err, calls.Load())
		}
	}
}
