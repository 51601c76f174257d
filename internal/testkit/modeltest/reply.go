package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// Reply is the answer to one request. The zero value is an empty turn.
type Reply struct {
	Text  string
	Calls []Call
	// Chunks are the parts in which Text is streamed, by default its words. With Chunks, Text may be left out.
	Chunks []string
	// Pace is the wait before each chunk, and Before is called after it with the chunk's index.
	Pace   time.Duration
	Before func(chunk int)
	// Broken drops a stream's connection after the text. Whole answers OpenAI's APIs in plain JSON, even if a stream was asked for.
	Broken, Whole bool
	// Thinking is reasoning, which the server signs and wants back with the turn.
	// OpenAI's Chat Completions shows none.
	Thinking string
	Refusal  string
	// Finish is why the reply ended, if it was cut short: "length", "content_filter", or a word of the API's own.
	Finish string
	// Model is the name that the server reports. Empty means the one that was asked for.
	Model string
	// Cached and Reasoning are the parts of InputTokens and OutputTokens that are reported as such.
	Cached, Reasoning int
	// Extra holds further fields of a Chat message, such as reasoning_content.
	Extra map[string]any
	// Status, if set, makes the answer an error with Text as its message and Code as its code.
	Status int
	Code   string
	Header http.Header
	// Late sends the error after the status 200, as each API does once it has begun to answer.
	Late bool
}

// Call is a tool call.
type Call struct {
	// ID may be empty in a Reply, for one that is unique in the conversation.
	ID, Name, Args string
	// Extra holds further fields of a Chat call.
	Extra map[string]any
}

// The usage of every reply.
const (
	InputTokens  = 10
	OutputTokens = 5
)

type object = map[string]any

func (r Reply) callID(req Request, i int) string {
	return cmp.Or(r.Calls[i].ID, fmt.Sprintf("call_%d_%d", len(req.Messages), i))
}

// errorTypes are those of Anthropic's API (SDK, shared.ErrorType).
var errorTypes = map[int]string{
	400: "invalid_request_error", 401: "authentication_error", 402: "billing_error", 403: "permission_error",
	404: "not_found_error", 429: "rate_limit_error", 529: "overloaded_error",
}

func (r Reply) fail(w http.ResponseWriter, req Request) {
	var body any
	switch {
	case req.API == Anthropic:
		body = object{"type": "error", "error": object{"type": cmp.Or(r.Code, errorTypes[r.Status], "api_error"), "message": r.Text}}
		if r.Late {
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = fmt.Fprintf(w, "event: error\ndata: %s\n\n", jsonv.Encode(body)) // the client may have gone
			return
		}
	case r.Late && req.API == Responses: // SDK, ResponseError
		code := map[int]string{400: "invalid_prompt", 429: "rate_limit_exceeded"}[r.Status]
		r.Status, body = http.StatusOK, object{"status": "failed", "error": object{"code": cmp.Or(r.Code, code, "server_error"), "message": r.Text}}
	case r.Late: // OpenRouter's guide to errors
		r.Status, body = http.StatusOK, object{"error": object{"code": r.Status, "type": r.Code, "message": r.Text}}
	case req.dialect == Gemini: // Simpleyyt/ai-manus#101
		body = []object{{"error": object{"code": r.Status, "message": r.Text, "status": cmp.Or(r.Code, "INVALID_ARGUMENT")}}}
	case req.dialect == Mistral: // datapizza-labs/datapizza-ai#98
		body = object{"object": "error", "message": r.Text, "type": "invalid_request_error", "code": orNull(r.Code)}
	default:
		body = object{"error": object{"message": r.Text, "type": cmp.Or(r.Code, "invalid_request_error"), "param": nil, "code": orNull(r.Code)}}
	}
	send(w, r.Status, body)
}

func send(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have gone
}

func orNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
