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
	// State is the Reply.State that came with an Assistant message.
	State json.RawMessage `json:"state,omitempty"`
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

// Reply is a model's turn: calls to make or, with none, its answer.
type Reply struct {
	Text  string `json:"text,omitempty"`
	Calls []Call `json:"calls,omitempty"`
	// State is a JSON value that the provider needs back with this turn, such as
	// signed thinking. Calls keep their order, but not their IDs or the spelling
	// of their arguments, so State must depend on neither.
	State json.RawMessage `json:"state,omitempty"`
	// Model names the model that answered, as the provider reports it.
	Model string `json:"model,omitempty"`
	Usage Usage  `json:"usage,omitzero"`
}

// Usage counts the tokens of one call.
type Usage struct {
	Input  int `json:"input"`
	Output int `json:"output"`
}

// Error is a failed call that says whether to try again. Return it as *Error.
// Any other error counts as temporary.
type Error struct {
	// Message is recorded, so it must hold no credential.
	Message   string
	Temporary bool
	// RetryAfter is the wait that the provider asked for. Zero leaves it to the run.
	RetryAfter time.Duration
}

// Error returns the message.
func (e *Error) Error() string { return e.Message }
