package tool_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/edge/tool"
)

// describe answers with all that a request could give away.
func describe(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	user, _, _ := r.BasicAuth()
	_, _ = fmt.Fprintf(w, "%s %s|%s|%s|%s|%s%s", r.Method, r.RequestURI, user, r.Header.Get("X-Team"), r.Header.Get("Idempotency-Key"), r.Referer(), body)
}

func TestRedirects(t *testing.T) {
	other, strays := serve(t, describe)
	gone, _ := serve(t, describe)
	gone.Close()
	const unsure = "?"
	for _, c := range []struct {
		method   string
		status   int
		location string
		want     string // a part of the result
		failed   bool
		requests int64
	}{
		{"POST", 303, "/done", "GET /done|ann|ap||", false, 2},
		{"POST", 303, other.URL + "/done", "GET /done||||", false, 2},
		{"POST", 303, "/500", "the call took effect, but the address that it named could not be read (HTTP 500)", false, 2},
		{"POST", 303, "/hangup", `"location":"/hangup","note":"the call took effect`, false, 2},
		{"POST", 303, "", "the call took effect", false, 1},
		{"POST", 303, "file:///done", "the call took effect", false, 1},
		{"POST", 302, "/done", unsure, false, 1},
		{"DELETE", 301, "/done", unsure, false, 1},
		{"POST", 307, "/done", `POST /done|ann|ap|key-1|{"a":1}`, false, 2},
		{"PUT", 308, other.URL, "another origin", true, 1},
		{"DELETE", 307, other.URL, "another origin", true, 1},
		{"POST", 307, "/start", "loop", true, 1},
		{"GET", 301, "/done", "GET /done|ann|ap|key-1|", false, 2},
		{"GET", 302, strings.Replace(other.URL, "//", "//bob:x@", 1) + "/done?sig=1", "GET /done?sig=1||||", false, 2},
		{"GET", 303, gone.URL, "could not be reached", true, 1},
		{"GET", 302, "/on", "more than 10 redirects", true, 11},
	} {
		t.Run(fmt.Sprint(c.method, c.status), func(t *testing.T) {
			strays.Store(0)
			s, hits := serve(t, func(w http.ResponseWriter, r *http.Request) {
				switch r.URL.Path {
				case "/start":
					reply(c.status, "", "Location: "+c.location)(w, r)
				case "/on":
					reply(c.status, "", "Location: /on?"+r.URL.RawQuery+"x")(w, r)
				case "/500":
					w.WriteHeader(http.StatusInternalServerError)
				case "/hangup":
					panic(http.ErrAbortHandler)
				default:
					describe(w, r)
				}
			})
			h := graph.HTTP{Method: c.method, URL: strings.Replace(s.URL, "//", "//ann:x@", 1) + "/start", Headers: map[string]string{"X-Team": "ap"}}
			got := tool.HTTP(t.Context(), h, with(`{"a":1}`))
			whole := strings.Contains(c.want, "|")
			if c.want == unsure {
				wantUnknown(t, got)
			} else if whole {
				wantResult(t, got, c.want, false)
			} else if got.End != tool.Answered || got.Failed != c.failed || !strings.Contains(got.Excerpt(), c.want) {
				t.Errorf("got %s, want %q", show(got), c.want)
			}
			if n := hits.Load() + strays.Load(); n != c.requests || got.Again || got.ReadOnly != (c.method == "GET") {
				t.Errorf("got %s after %d requests, want %d", show(got), n, c.requests)
			}
		})
	}
}
