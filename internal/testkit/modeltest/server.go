// Package modeltest is a stand-in for model providers, for tests. One server speaks
// OpenAI's Chat Completions and Responses APIs and Anthropic's Messages API, so one
// test body runs on any of them:
//
//	for _, api := range modeltest.APIs {
//		s := modeltest.New(t, modeltest.Reply{Text: "Done."})
//		source := "models: {default: " + s.YAML(api) + "}"
//
// It refuses what the provider refuses, and each rule names its source. "SDK" is
// the vendor's Go SDK at the version in go.mod; OWNER/REPO#N is a thread on GitHub
// that reports the provider's answer; "quoted" words are the provider's as several
// public repositories record them. A rule marked "unconfirmed" has no such source.
package modeltest

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// API names a wire format.
type API string

// The APIs.
const (
	Chat      API = "chat"
	Responses API = "responses"
	Anthropic API = "anthropic"
)

// APIs lists them all.
var APIs = []API{Chat, Responses, Anthropic}

// Server is a running stand-in.
type Server struct {
	// URL is the baseURL of an openai model. Model gives that of any API.
	URL string

	t      testing.TB
	answer func(Request) Reply

	mu       sync.Mutex
	dialect  Dialect
	expected bool
	requests []Request
	refused  []string
	// extras are the fields that replies added to messages, which may therefore come back.
	extras []string
	// reasoned marks, by Request.prefix, the turns that were given with reasoning.
	reasoned map[string]bool
}

// New starts a server that gives replies in order, and fails the test if it is asked for more.
func New(t testing.TB, replies ...Reply) *Server {
	return NewFunc(t, func(r Request) Reply {
		if r.Index >= len(replies) {
			t.Errorf("modeltest: request %d has no reply: there are %d", r.Index+1, len(replies))
			return Reply{Status: http.StatusBadRequest, Text: "The stand-in has no more replies."}
		}
		return replies[r.Index]
	})
}

// NewFunc starts a server that asks answer, perhaps from several goroutines at once.
// An invalid request gets status 400 and fails the test. The server stops with the test.
func NewFunc(t testing.TB, answer func(Request) Reply) *Server {
	s := &Server{t: t, answer: answer, reasoned: map[string]bool{}}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/chat/completions", s.handler(Chat, s.readChat, writeChat))
	mux.Handle("POST /v1/responses", s.handler(Responses, s.readResponses, writeResponses))
	mux.Handle("POST /v1/messages", s.handler(Anthropic, s.readMessages, writeMessages))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.URL = server.URL + "/v1"
	return s
}

// Model returns an entry of a graph's models that reaches this server by api.
func (s *Server) Model(api API) graph.Model {
	if api == Anthropic {
		return graph.Model{Provider: "anthropic", Model: "m", BaseURL: strings.TrimSuffix(s.URL, "/v1")}
	}
	return graph.Model{Provider: "openai", Model: "m", BaseURL: s.URL, API: string(api)}
}

// YAML is Model as one line of a graph file, with more keys such as "effort: low".
func (s *Server) YAML(api API, more ...string) string {
	keys := strings.Trim(string(jsonv.Encode(s.Model(api))), "{}")
	return "{" + strings.Join(append([]string{keys}, more...), ", ") + "}"
}

// Speak makes Chat Completions follow a compatible server's rules in place of OpenAI's.
func (s *Server) Speak(d Dialect) *Server {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dialect = d
	return s
}

// ExpectRefusals keeps a refused request from failing the test.
func (s *Server) ExpectRefusals() *Server {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.expected = true
	return s
}

// Requests returns the valid requests so far, in order of arrival.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Refused returns what was wrong with each of the others.
func (s *Server) Refused() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.refused)
}

func (s *Server) handler(api API, read func(*Request) error, write func(http.ResponseWriter, Request, Reply)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the client has gone
		}
		req := Request{API: api, Body: body, Header: r.Header, Done: r.Context().Done()}
		err = s.admit(&req, read)
		if own, ok := errors.AsType[answer](err); ok {
			send(w, own.status, own.body)
			return
		} else if err != nil {
			Reply{Status: http.StatusBadRequest, Text: err.Error()}.fail(w, req)
			return
		}
		reply := s.answer(req)
		maps.Copy(w.Header(), reply.Header)
		if reply.Status != 0 {
			reply.fail(w, req)
			return
		}
		s.remember(req, reply)
		reply.Model, reply.Text = cmp.Or(reply.Model, req.Model), cmp.Or(reply.Text, strings.Join(reply.Chunks, ""))
		write(w, req, reply)
	}
}

func (s *Server) admit(req *Request, read func(*Request) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if req.API == Chat {
		req.dialect = s.dialect
	}
	err := read(req)
	if err = cmp.Or(err, req.check(), s.checkReasoning(*req)); err != nil {
		if s.refused = append(s.refused, err.Error()); !s.expected {
			s.t.Errorf("modeltest: a request by %s is invalid: %v", req.API, err)
		}
		return err
	}
	req.Index = len(s.requests)
	s.requests = append(s.requests, *req)
	return nil
}

func (s *Server) remember(req Request, reply Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reasoned[req.prefix(len(req.Messages))] = reply.Thinking != ""
	s.extras = slices.AppendSeq(s.extras, maps.Keys(reply.Extra))
	for _, c := range reply.Calls {
		s.extras = slices.AppendSeq(s.extras, maps.Keys(c.Extra))
	}
}
