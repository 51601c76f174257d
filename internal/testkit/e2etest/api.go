package e2etest

import (
	"bufio"
	"io"
	"net/http"
	"strings"
	"testing"
)

// API is a program that holds a token.
type API struct {
	Base, Token string
	// Header goes with each request. It may set Host.
	Header map[string]string
}

// Token makes a token with these flags, for a worker's API.
func (h *Home) Token(t testing.TB, w *Worker, name string, flags ...string) API {
	t.Helper()
	made := h.Starter(t, append([]string{"token", name}, flags...)...).Want(t, 0)
	return API{Base: w.API, Token: strings.TrimSpace(made.Stdout)}
}

// Client sends the token and the headers with each request.
func (a API) Client() *http.Client { return &http.Client{Transport: a} }

// RoundTrip is for Client.
func (a API) RoundTrip(r *http.Request) (*http.Response, error) {
	if r = r.Clone(r.Context()); a.Token != "" {
		r.Header.Set("Authorization", "Bearer "+a.Token)
	}
	for name, value := range a.Header {
		r.Header.Set(name, value)
	}
	r.Host = a.Header["Host"]
	return http.DefaultTransport.RoundTrip(r)
}

// Open sends a request such as "GET /v1/runs", and returns once the answer has begun. Its body closes with the test.
func (a API) Open(t testing.TB, route, body string) *http.Response {
	t.Helper()
	method, path, _ := strings.Cut(route, " ")
	r, err := http.NewRequestWithContext(Context(t), method, a.Base+path, strings.NewReader(body))
	Must(t, err)
	answer, err := a.Client().Do(r)
	Must(t, err)
	t.Cleanup(func() { _ = answer.Body.Close() })
	return answer
}

// Do returns an answer's status as Code, and its body as Stdout. An error must be a problem in JSON.
func (a API) Do(t testing.TB, route, body string) Result {
	t.Helper()
	answer := a.Open(t, route, body)
	text, err := io.ReadAll(answer.Body)
	Must(t, err)
	Must(t, answer.Body.Close())
	if kind := answer.Header.Get("Content-Type"); answer.StatusCode >= 400 && kind != "application/problem+json" {
		t.Errorf("%s gave %d as %s: %s", route, answer.StatusCode, kind, text)
	}
	return Result{Code: answer.StatusCode, Stdout: string(text)}
}

// Events opens a run's stream, and returns a function that reads on until a line holds some text, or else to the end.
func (a API) Events(t testing.TB, run string) (readTo func(text string) string) {
	t.Helper()
	answer := a.Open(t, "GET /v1/runs/"+run+"/events", "") //nolint:bodyclose // Open closes it
	if answer.StatusCode != http.StatusOK {
		t.Fatalf("the events of %s: %s", run, answer.Status)
	}
	lines := bufio.NewReader(answer.Body)
	return func(text string) string {
		t.Helper()
		for read := ""; ; {
			line, err := lines.ReadString('\n')
			if read += line; text != "" && strings.Contains(line, text) || text == "" && err == io.EOF {
				return read
			} else if err != nil {
				t.Fatalf("%v before %q, after:\n%s", err, text, read)
			}
		}
	}
}
