// Package modeltest is a stand-in for OpenAI's Chat Completions API, for tests.
// It speaks the real wire format, and refuses conversations that the real API refuses.
package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// Server is a running stand-in.
type Server struct {
	// URL is the value for a model's baseURL.
	URL string

	t        testing.TB
	answer   func(Request) Reply
	mu       sync.Mutex
	requests []Request
}

// Reply is the answer to one request.
type Reply struct {
	Text    string
	Calls   []Call
	Refusal string
	// Finish is the finish reason. Empty means "tool_calls" or "stop", as fits.
	Finish string
	// Extra holds further fields of the message, such as reasoning_content.
	Extra map[string]any
	// Status, if set, makes the answer an error with Text as its message and Code as its code.
	Status int
	Code   string
	Header http.Header
}

// Call is a tool call of a Reply.
type Call struct {
	// ID may be empty, for one that is unique in the conversation.
	ID, Name, Args string
	Extra          map[string]any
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
	s := &Server{t: t, answer: answer}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", s.serve)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.URL = server.URL + "/v1"
	return s
}

// Requests returns every request so far, valid or not, in order of arrival.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client has gone
	}
	var req Request
	err = json.Unmarshal(body, &req)
	req.Body, req.Header, req.Done = body, r.Header, r.Context().Done()
	s.mu.Lock()
	req.Index = len(s.requests)
	s.requests = append(s.requests, req)
	s.mu.Unlock()

	var reply Reply
	if err = cmp.Or(err, req.validate()); err != nil {
		s.t.Errorf("modeltest: request %d is invalid: %v", req.Index+1, err)
		reply = Reply{Status: http.StatusBadRequest, Text: err.Error()}
	} else {
		reply = s.answer(req)
	}
	maps.Copy(w.Header(), reply.Header)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(cmp.Or(reply.Status, http.StatusOK))
	_ = json.NewEncoder(w).Encode(reply.wire(req)) // the client may have gone
}

type object = map[string]any

// The usage of every reply.
const (
	InputTokens  = 10
	OutputTokens = 5
)

func (r Reply) wire(req Request) object {
	if r.Status != 0 {
		return object{"error": object{"message": r.Text, "type": cmp.Or(r.Code, "invalid_request_error"), "param": nil, "code": orNull(r.Code)}}
	}
	message := object{"role": "assistant", "content": orNull(r.Text), "refusal": orNull(r.Refusal)}
	maps.Copy(message, r.Extra)
	finish := "stop"
	var calls []object
	for i, c := range r.Calls {
		call := object{
			"id":       cmp.Or(c.ID, fmt.Sprintf("call_%d_%d", len(req.Messages), i)),
			"type":     "function",
			"function": object{"name": c.Name, "arguments": c.Args},
		}
		maps.Copy(call, c.Extra)
		calls = append(calls, call)
		message["tool_calls"], finish = calls, "tool_calls"
	}
	return object{
		"id": fmt.Sprintf("chatcmpl-%d", req.Index), "object": "chat.completion", "created": 1, "model": req.Model,
		"choices": []object{{"index": 0, "message": message, "logprobs": nil, "finish_reason": cmp.Or(r.Finish, finish)}},
		"usage":   object{"prompt_tokens": InputTokens, "completion_tokens": OutputTokens, "total_tokens": InputTokens + OutputTokens},
	}
}

func orNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
