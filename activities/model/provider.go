// Package model is what a run asks of a language model. Implement Provider to
// bring a model that Paraph has no provider for.
//
// A provider sees masked text, makes one attempt for each call and keeps nothing
// between calls: the run retries, and any worker may make the next call.
package model

import (
	"context"
	"encoding/json"
	"time"
)

// Provider answers one turn of a conversation. It must be safe for concurrent
// use, and return soon after ctx ends.
type Provider interface {
	Complete(ctx context.Context, req Request) (Reply, error)
}

// Request is a whole conversation so far.
type Request struct {
	// Node names the agent that asks. In a subgraph it is a path, "outer/inner".
	Node string
	// Turn counts the node's earlier calls in this run. A retry keeps its Turn.
	Turn     int
	System   string
	Messages []Message
	Tools    []Tool
	// Schema, if set, is a JSON Schema for the final answer. The run checks the
	// answer against it whether or not the provider enforces it.
	Schema json.RawMessage
	// OnText, if set, takes the reply's text as it arrives, in order and before Complete returns. It does
	// not block. A provider may ignore it: only the Reply counts, and that must hold the whole text.
	OnText func(text string) `json:"-"`
}

// Role says who a message is from.
type Role string

// The roles. One ToolResult follows an Assistant message for each of its calls.
const (
	User       Role = "user"
	Assistant  Role = "assistant"
	ToolResult Role = "tool"
)

// Message is one entry of a conversation.
type Message struct {
	Role Role   `json:"role"`
	Text string `json:"text,omitempty"`
	// Calls are the tool calls of an Assistant message.
	Calls []Call `json:"calls,omitempty"`
	// CallID names the call that a ToolResult answers.
	CallID string `json:"callId,omitempty"`
	// Failed marks a ToolResult whose call failed or was not made.
	Failed bool `json:"failed,omitempty"`
	// State is the Reply.State that came with an Assistant message from the same model.
	State json.RawMessage `json:"state,omitempty"`
	// Files go with a User or ToolResult message, if the graph lets models see them.
	Files []File `json:"files,omitempty"`
}

// File is a picture or a PDF.
type File struct {
	Name string `json:"name"`
	// Type is image/png, image/jpeg, image/gif, image/webp or application/pdf, as the bytes show.
	Type string `json:"type"`
	Data []byte `json:"base64"`
}

// Call is a model's request to use a tool.
type Call struct {
	// ID is unique within a Request. The run may replace the ID that a Reply gave.
	ID   string `json:"id"`
	Name string `json:"name"`
	// Args is, in a Reply, whatever the model wrote. In a Request it is a JSON object.
	Args string `json:"args"`
}

// Tool describes a tool that the model may call.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Input is the JSON Schema of the arguments. Empty means any object.
	Input json.RawMessage `json:"input,omitempty"`
}

// Reply is a model's turn: calls to make or, with none, its answer. After one with
// neither, the run asks the model again.
type Reply struct {
	Text  string `json:"text,omitempty"`
	Calls []Call `json:"calls,omitempty"`
	// State is a JSON value that the provider needs back with this turn, such as
	// signed thinking. Calls keep their order, but not their IDs or the spelling
	// of their arguments, so State must depend on neither.
	State json.RawMessage `json:"state,omitempty"`
	// Garbled is why the provider withheld a tool call that the model wrote badly.
	// The reply then has no text and no calls, and the model is told this.
	Garbled string `json:"garbled,omitempty"`
	// Model names the model that answered, as the provider reports it.
	Model string `json:"model,omitempty"`
	Usage Usage  `json:"usage,omitzero"`
}

// Usage counts the tokens of one call.
type Usage struct {
	Input  int `json:"input"`
	Output int `json:"output"`
	// Cached is the part of Input that came from a cache, and Reasoning the part of Output that was thought.
	Cached    int `json:"cached,omitempty"`
	Reasoning int `json:"reasoning,omitempty"`
}

// Error is a failed call that says whether to try again. Return it as *Error.
// Any other error counts as temporary and silent.
type Error struct {
	// Message is recorded, so it must hold no credential.
	Message   string
	Temporary bool
	// Silent is set if no server answered at all. A run waits long only for one that has answered it.
	Silent bool
	// RetryAfter is the wait that the provider asked for. Zero leaves it to the run.
	RetryAfter time.Duration
}

// Error returns the message.
func (e *Error) Error() string { return e.Message }
