package service

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/paraph-go/paraph/redact"
)

const (
	private = "Ada Lovelace"
	token   = "open-sesame"
)

// serve starts a stand-in and counts its requests.
func serve(t *testing.T, h http.HandlerFunc) (string, *atomic.Int32) {
	t.Helper()
	calls := new(atomic.Int32)
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		h(w, r)
	}))
	t.Cleanup(s.Close)
	return s.URL, calls
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func hang(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

// dial returns the named service's client, with short pauses, and a call that sends it the private text.
func dial(t *testing.T, name, url string) (*client, func(context.Context) error) {
	t.Helper()
	url += "/?key=" + token
	if name == "presidio" {
		p := newPresidio(t, url)
		return p.client, func(ctx context.Context) error { _, err := p.Analyze(ctx, private); return err }
	}
	r := newRewriter(t, url)
	return r.client, func(ctx context.Context) error { _, err := r.Rewrite(ctx, []string{private}); return err }
}

var both = []string{"texts", "presidio"}

func TestFailures(t *testing.T) {
	elsewhere, followed := serve(t, answer(200, "[]"))
	for _, c := range []struct {
		name, only string
		handler    http.HandlerFunc
		calls      int32
		says       string
	}{
		{"error status", "", answer(500, private), 3, "HTTP 500"},
		{"busy", "", answer(429, ""), 3, "HTTP 429"},
		{"refused", "", answer(401, token), 1, "check the token"},
		{"redirect", "", func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, elsewhere, http.StatusTemporaryRedirect)
		}, 1, "redirects are not followed"},
		{"bad JSON", "", answer(200, private), 3, "not"},
		{"empty", "", answer(200, ""), 3, "JSON"},
		{"too long", "", answer(200, strings.Repeat(" ", 2<<20)), 3, "longer than"},
		{"not HTTP", "", func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			conn, _, _ := http.NewResponseController(w).Hijack()
			_, _ = io.WriteString(conn, private+"\r\n\r\n")
			_ = conn.Close()
		}, 3, "not HTTP"},
		{"too many", "texts", answer(200, `{"texts":["a","b"]}`), 3, "2 texts for the 1 sent"},
		{"too few", "texts", answer(200, `{"blocked":false}`), 3, "0 texts for the 1 sent"},
		{"null text", "texts", answer(200, `{"texts":[null]}`), 3, "JSON"},
		{"null", "presidio", answer(200, `null`), 3, "JSON"},
		{"no offsets", "presidio", answer(200, `[{"entity_type":"PERSON","score":1}]`), 3, "JSON"},
		{"past the end", "presidio", answer(200, `[{"entity_type":"PERSON","start":0,"end":13,"score":1}]`), 3, "outside the text"},
		{"negative", "presidio", answer(200, `[{"entity_type":"PERSON","start":-1,"end":3,"score":1}]`), 3, "outside the text"},
		{"reversed", "presidio", answer(200, `[{"entity_type":"PERSON","start":3,"end":1,"score":1}]`), 3, "outside the text"},
	} {
		for _, name := range both {
			if c.only != "" && c.only != name {
				continue
			}
			t.Run(name+"/"+c.name, func(t *testing.T) {
				url, calls := serve(t, c.handler)
				_, call := dial(t, name, url)
				wantFailure(t, call(t.Context()), c.says)
				if calls.Load() != c.calls {
					t.Errorf("%d requests, want %d", calls.Load(), c.calls)
				}
			})
		}
	}
	if followed.Load() != 0 {
		t.Error("a redirect was followed")
	}
}

func wantFailure(t *testing.T, err error, says string) {
	t.Helper()
	if !errors.Is(err, redact.ErrServiceFailed) || errors.Is(err, redact.ErrBlocked) || !strings.Contains(err.Error(), says) {
		t.Fatalf("got %v, want a failure that says %q", err, says)
	}
	if strings.Contains(err.Error(), "Ada") || strings.Contains(err.Error(), "Lovelace") || strings.Contains(err.Error(), token) {
		t.Errorf("the error repeats the text or the token: %v", err)
	}
}

func TestTimeOut(t *testing.T) {
	for _, name := range both {
		url, _ := serve(t, hang)
		c, call := dial(t, name, url)
		c.http.Timeout = 20 * time.Millisecond
		wantFailure(t, call(t.Context()), "no answer in time (attempt 3 of 3)")
	}
}

func TestCancellingIsNoFailureOfTheService(t *testing.T) {
	for _, name := range both {
		ctx, cancel := context.WithCancel(t.Context())
		url, _ := serve(t, func(w http.ResponseWriter, r *http.Request) { cancel(); hang(w, r) })
		_, call := dial(t, name, url)
		if err := call(ctx); !errors.Is(err, context.Canceled) || errors.Is(err, redact.ErrServiceFailed) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAFailureIsRetriedAndNotRemembered(t *testing.T) {
	for name, good := range map[string]string{"texts": `{"texts":["x"]}`, "presidio": `[]`} {
		var n atomic.Int32
		url, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if n.Add(1) <= attempts+1 {
				answer(503, "")(w, r)
				return
			}
			answer(200, good)(w, r)
		})
		_, call := dial(t, name, url)
		wantFailure(t, call(t.Context()), "HTTP 503")
		if err := call(t.Context()); err != nil || n.Load() != attempts+2 {
			t.Errorf("%s: got %v after %d requests", name, err, n.Load())
		}
	}
}

func TestBadSettings(t *testing.T) {
	for _, url := range []string{"", "localhost:5002", "ftp://example.com", "http://", "http://u:" + token + "@bad host/"} {
		_, first := Presidio(url)
		_, second := Texts(url, "")
		if first == nil || second == nil || strings.Contains(first.Error()+second.Error(), token) {
			t.Errorf("%q: got %v and %v", url, first, second)
		}
	}
	if _, err := Texts("http://example.com", token+"\nx"); err == nil || strings.Contains(err.Error(), token) {
		t.Errorf("a token with a line break: got %v", err)
	}
}

func TestCacheIsBoundedInBytes(t *testing.T) {
	c := newCache(func(size int) int { return size })
	for _, text := range []string{"a", "b", "b", "c"} {
		c.put(text, cacheBytes/2)
	}
	for text, want := range map[string]bool{"a": false, "b": true, "c": true} {
		if _, ok := c.get(text); ok != want {
			t.Errorf("%s kept: %v, want %v", text, ok, want)
		}
	}
}
