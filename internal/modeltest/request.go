package modeltest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
)

// Request is a request as the server received it.
type Request struct {
	// Index counts the server's requests from 0.
	Index  int         `json:"-"`
	Body   []byte      `json:"-"`
	Header http.Header `json:"-"`
	// Done is closed when the client gives up or has its answer.
	Done <-chan struct{} `json:"-"`

	Model    string    `json:"model"`
	Messages []Message `json:"messages"`
	Tools    []struct {
		Function Function `json:"function"`
	} `json:"tools"`
	ResponseFormat *struct {
		Type       string `json:"type"`
		JSONSchema struct {
			Name   string          `json:"name"`
			Schema json.RawMessage `json:"schema"`
		} `json:"json_schema"`
	} `json:"response_format"`
}

// Message is one entry of a Request's conversation.
type Message struct {
	Role       string `json:"role"`
	Content    string `json:"content"`
	ToolCallID string `json:"tool_call_id"`
	ToolCalls  []struct {
		ID       string   `json:"id"`
		Function Function `json:"function"`
	} `json:"tool_calls"`
}

// Function is a tool that is offered, with Parameters, or called, with Arguments.
type Function struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
	Arguments   string          `json:"arguments"`
}

// Last returns the newest message.
func (r Request) Last() Message { return r.Messages[len(r.Messages)-1] }

var functionName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

const maxCallID = 40

func (r Request) validate() error {
	switch {
	case r.Model == "":
		return errors.New("model is missing")
	case len(r.Messages) == 0:
		return errors.New("messages is empty")
	case r.Tools != nil && len(r.Tools) == 0:
		return errors.New("tools is an empty array")
	case r.ResponseFormat != nil && r.ResponseFormat.Type == "json_schema" && !describesObject(r.ResponseFormat.JSONSchema.Schema):
		return errors.New(`response_format: the schema must have type "object"`)
	}
	offered := map[string]bool{}
	for i, t := range r.Tools {
		f := t.Function
		if !functionName.MatchString(f.Name) || offered[f.Name] {
			return fmt.Errorf("tools[%d]: the name %q is invalid or repeated", i, f.Name)
		}
		if f.Parameters != nil && !describesObject(f.Parameters) {
			return fmt.Errorf(`tools[%d]: parameters must have type "object"`, i)
		}
		offered[f.Name] = true
	}
	return validateConversation(r.Messages)
}

func describesObject(schema json.RawMessage) bool {
	var s struct{ Type string }
	return json.Unmarshal(schema, &s) == nil && s.Type == "object"
}

// validateConversation is as strict as the strictest compatible server: IDs are
// unique in the whole conversation, and arguments are JSON.
func validateConversation(messages []Message) error {
	used, open := map[string]bool{}, map[string]bool{}
	for i, m := range messages {
		switch {
		case m.Role == "tool" && !open[m.ToolCallID]:
			return fmt.Errorf("messages[%d]: %q answers no open tool call", i, m.ToolCallID)
		case m.Role == "tool":
			delete(open, m.ToolCallID)
		case len(open) > 0:
			return fmt.Errorf("messages[%d]: a tool call before it is unanswered", i)
		case m.Role != "system" && m.Role != "developer" && m.Role != "user" && m.Role != "assistant":
			return fmt.Errorf("messages[%d]: unknown role %q", i, m.Role)
		case m.ToolCalls != nil && len(m.ToolCalls) == 0:
			return fmt.Errorf("messages[%d]: tool_calls is an empty array", i)
		}
		for _, c := range m.ToolCalls {
			switch {
			case c.ID == "" || len(c.ID) > maxCallID || used[c.ID]:
				return fmt.Errorf("messages[%d]: the call ID %q is empty, too long or a duplicate", i, c.ID)
			case !functionName.MatchString(c.Function.Name):
				return fmt.Errorf("messages[%d]: the name %q is invalid", i, c.Function.Name)
			case !json.Valid([]byte(c.Function.Arguments)):
				return fmt.Errorf("messages[%d]: the arguments of %s are not JSON", i, c.ID)
			}
			used[c.ID], open[c.ID] = true, true
		}
	}
	if len(open) > 0 {
		return errors.New("the last tool calls are unanswered")
	}
	return nil
}
