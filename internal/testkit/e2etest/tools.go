package e2etest

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
)

// Tools is an HTTP server that stands for the outside world. It counts a request
// as an effect once its body has arrived, whatever becomes of the answer.
type Tools struct {
	// URL has no trailing slash.
	URL string

	mu       sync.Mutex
	calls    []Call
	handlers map[string]http.HandlerFunc
	closing  chan struct{}
}

// Call is one request that Tools received.
type Call struct {
	Method, Path string
	Query        url.Values
	Header       http.Header
	Body         string
}

// NewTools starts a server that answers {"ok":true} on every path without a handler.
func NewTools(t testing.TB) *Tools {
	s := &Tools{handlers: map[string]http.HandlerFunc{}, closing: make(chan struct{})}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(func() {
		close(s.closing)
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL
	return s
}

func (s *Tools) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	s.mu.Lock()
	s.calls = append(s.calls, Call{r.Method, r.URL.Path, r.URL.Query(), r.Header, string(body)})
	handler := s.handlers[r.URL.Path]
	s.mu.Unlock()
	if handler == nil {
		handler = succeed
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	handler(w, r)
}

func succeed(w http.ResponseWriter, _ *http.Request) { write(w, http.StatusOK, `{"ok":true}`) }

func write(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body) // the caller may have gone
}

// Handle sets how exactly this path answers from now on. Nil restores the default.
func (s *Tools) Handle(path string, handler http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handlers[path] = handler
}

// Reply gives a path a fixed JSON answer.
func (s *Tools) Reply(path string, status int, body string) {
	s.Handle(path, func(w http.ResponseWriter, _ *http.Request) { write(w, status, body) })
}

// Hold keeps calls to a path unanswered until release is called. They count all the same.
func (s *Tools) Hold(path string) (release func()) {
	released := make(chan struct{})
	s.Handle(path, func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-released:
			succeed(w, r)
		case <-r.Context().Done():
		case <-s.closing:
		}
	})
	return sync.OnceFunc(func() { close(released) })
}

// Calls returns the requests to exactly this path, in order of arrival. An empty path means all.
func (s *Tools) Calls(path string) []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	var calls []Call
	for _, c := range s.calls {
		if path == "" || c.Path == path {
			calls = append(calls, c)
		}
	}
	return calls
}

// Count is the number of Calls.
func (s *Tools) Count(path string) int { return len(s.Calls(path)) }

// Await waits until a path has had at least n calls, and returns them.
func (s *Tools) Await(t testing.TB, path string, n int) []Call {
	t.Helper()
	Eventually(t, fmt.Sprintf("call %d to %s", n, path), func() bool { return s.Count(path) >= n })
	return s.Calls(path)
}

// Want ends the test unless a path has had exactly n calls, and returns them.
func (s *Tools) Want(t testing.TB, path string, n int) []Call {
	t.Helper()
	calls := s.Calls(path)
	if len(calls) != n {
		t.Fatalf("%d calls to %q, want %d: %s", len(calls), path, n, clip(fmt.Sprint(calls)))
	}
	return calls
}
