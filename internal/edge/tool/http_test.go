package tool_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/edge/tool"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

func with(args string) tool.Call { return tool.Call{Args: json.RawMessage(args), Key: "key-1"} }

// serve points ${SHOP} at a new server, and counts the requests that reach it.
func serve(t *testing.T, h http.HandlerFunc) (*httptest.Server, *atomic.Int64) {
	var hits atomic.Int64
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		hits.Add(1)
		h(w, r)
	}))
	t.Cleanup(s.Close)
	t.Setenv("SHOP", s.URL)
	return s, &hits
}

func wantNotSent(t *testing.T, got tool.Outcome, text string) {
	t.Helper()
	if got.End != tool.NotSent || !strings.Contains(got.Cause, text) || strings.Contains(got.Cause, "127.0.0.1") {
		t.Errorf("got %s, want not sent, with %q and no address", show(got), text)
	}
}

func wantUnknown(t *testing.T, got tool.Outcome) {
	t.Helper()
	if got.End != tool.Unknown || got.Cause == "" || strings.Contains(got.Cause, "127.0.0.1") {
		t.Errorf("got %s, want an unknown outcome with a cause and no address", show(got))
	}
}

func wantResult(t *testing.T, got tool.Outcome, text string, failed bool) {
	t.Helper()
	if got.End != tool.Answered || jsonv.Text(got.Value) != text || got.Failed != failed {
		t.Errorf("got %s\nwant %.200s, failed %v", show(got), text, failed)
	}
}

func show(o tool.Outcome) string {
	value := jsonv.Text(o.Value)
	o.Value = nil
	return fmt.Sprintf("%.300s %+v", value, o)
}

const overLimit = "the call was made, but its result was dropped: it is larger than the limit of 16 MiB"

func TestHTTPRequest(t *testing.T) {
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = fmt.Fprintf(w, "%s %s|%s|%s|%s|%s", r.Method, r.RequestURI, r.Header.Get("Idempotency-Key"), r.Header.Get("Content-Type"), r.Header.Get("X-A"), body)
	})
	t.Setenv("TRICK", "{{ args.id }}")
	const args = `{"id":9007199254740993,"s":"a/b?c=${SHOP} {{ 1 }}#"}`
	for want, h := range map[string]graph.HTTP{
		`POST /r|key-1|application/json||` + args: {URL: "${SHOP}/r"},
		`GET /my%20files/a%2Fb%3Fc=$%7BSHOP%7D%20%7B%7B%201%20%7D%7D%23/9007199254740993|key-1|||`: {
			Method: "get", URL: "${SHOP}/my files/{{ args.s }}/{{ args.id }}"},
		`GET /?q=a%2Fb%3Fc%3D%24%7BSHOP%7D+%7B%7B+1+%7D%7D%23&n=1&id=9007199254740993|key-1||{{ args.id }} a/b?c=${SHOP} {{ 1 }}#|`: {
			Method: "GET", URL: "${SHOP}/?q={{ args.s }}&n=1", Headers: map[string]string{"X-A": "${TRICK} {{ args.s }}"}},
		`PUT /|key-1|application/json||{"a":[9007199254740993,"#9007199254740993"],"b":"{{ args.id }}","c":1.10}`: {
			Method: "PUT", URL: "${SHOP}/", Body: json.RawMessage(`{"a":["{{ args.id }}","#{{ args.id }}"],"b":"${TRICK}","c":1.10}`)},
	} {
		got := tool.HTTP(t.Context(), h, with(args))
		wantResult(t, got, want, false)
	}
}

func TestHTTPRefusesBeforeSending(t *testing.T) {
	_, hits := serve(t, func(http.ResponseWriter, *http.Request) {})
	for _, c := range []struct{ url, header, value, want string }{
		{"${SHOP}/a/{{ args.v }}", "", "..", "path segment"},
		{"${SHOP}/a/{{ args.v }}/b", "", ".", "path segment"},
		{"${SHOP}/a/{{ args.v }}?b", "", "", "path segment"},
		{"${SHOP}/a/{{ args.v }}{{ args.v }}", "", ".", "path segment"},
		{"${SHOP}/a/{{ args.v }}", "", "../admin", "path segment"},
		{"${SHOP}{{ args.v }}", "", "/a", "choose the host"},
		{"${SHOP}/{{ args.missing }}", "", "", "missing"},
		{"${NO_SUCH}/a", "", "", "NO_SUCH is not set"},
		{"${SHOP}/", "{{ args.v }}", "a\r\nX-B: b", "header X-A"},
	} {
		h := graph.HTTP{URL: c.url, Headers: map[string]string{"X-A": c.header}}
		got := tool.HTTP(t.Context(), h, with(`{"v":`+string(jsonv.Encode(c.value))+`}`))
		wantNotSent(t, got, c.want)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	got := tool.HTTP(ctx, graph.HTTP{URL: "${SHOP}/"}, with(`{}`))
	wantNotSent(t, got, "canceled")
	if hits.Load() != 0 {
		t.Errorf("%d requests arrived", hits.Load())
	}
}

func TestHTTPWithNoConnectionIsNotSent(t *testing.T) {
	s := httptest.NewUnstartedServer(http.NotFoundHandler())
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.StartTLS()
	got := tool.HTTP(t.Context(), graph.HTTP{URL: s.URL}, with(`{}`))
	wantNotSent(t, got, "certificate")
	s.Close()
	got = tool.HTTP(t.Context(), graph.HTTP{URL: s.URL}, with(`{}`))
	wantNotSent(t, got, "refused")
}

func TestHTTPAnswers(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
		failed     bool
	}{
		{200, `{ "b": 9007199254740993, "a": 1.0 }`, `{"a":1.0,"b":9007199254740993}`, false},
		{204, "", "", false},
		{404, "no such order", "no such order", true},
		{404, "\x00\x01", "(2 bytes, not text)", true},
		{400, `{"got":[{"name":"a","base64":"AAEC"}]}`, `{"got":["(a file of 3 bytes)"]}`, true},
		{200, strings.Repeat("a", 5<<20), strings.Repeat("a", 5<<20), false},
		{200, strings.Repeat("a", tool.MaxResult+1), overLimit, true},
	} {
		_, hits := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		})
		got := tool.HTTP(t.Context(), graph.HTTP{URL: "${SHOP}/"}, with(`{}`))
		wantResult(t, got, c.want, c.failed)
		if got.Status != fmt.Sprint("HTTP ", c.status) || got.Lost != (c.want == overLimit) || got.Again || hits.Load() != 1 {
			t.Errorf("status %d: got %q after %d requests", c.status, got.Status, hits.Load())
		}
	}
}

// The first call leaves a connection to reuse, on which net/http would repeat the second.
func TestHTTPRepeatsOnlyIdempotentCalls(t *testing.T) {
	for _, method := range []string{"GET", "POST"} {
		for _, idempotent := range []bool{false, true} {
			var n atomic.Int64
			serve(t, func(http.ResponseWriter, *http.Request) {
				if n.Add(1) == 2 {
					panic(http.ErrAbortHandler)
				}
			})
			h, c := graph.HTTP{Method: method, URL: "${SHOP}/"}, tool.Call{Key: "k", Idempotent: idempotent}
			wantResult(t, tool.HTTP(t.Context(), h, c), "", false)
			got := tool.HTTP(t.Context(), h, c)
			if idempotent {
				wantResult(t, got, "", false)
			} else if wantUnknown(t, got); n.Load() != 2 {
				t.Errorf("%s: two calls made %d requests", method, n.Load())
			}
		}
	}
}

func TestHTTPOutlivesDroppedConnections(t *testing.T) {
	s, _ := serve(t, func(http.ResponseWriter, *http.Request) {})
	for range 50 {
		got := tool.HTTP(t.Context(), graph.HTTP{URL: "${SHOP}/"}, with(`{}`))
		wantResult(t, got, "", false)
		s.CloseClientConnections()
	}
}

func TestHTTPInterruptedIsUnknown(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/short" {
			w.Header().Set("Content-Length", "10")
			return
		}
		cancel()
		<-r.Context().Done()
	})
	for _, path := range []string{"/short", "/slow"} {
		got := tool.HTTP(ctx, graph.HTTP{Method: "GET", URL: "${SHOP}" + path}, with(`{}`))
		wantUnknown(t, got)
	}
}
