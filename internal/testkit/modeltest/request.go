package modeltest

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// Request is a request as the server received it, in one form for all APIs.
type Request struct {
	// Index counts the server's valid requests from 0.
	Index  int
	API    API
	Body   []byte
	Header http.Header
	// Done is closed when the client gives up or has its answer.
	Done <-chan struct{}

	Model, Effort string
	// Messages starts with the system prompt, if there is one. Each tool result is a message.
	Messages []Message
	Tools    []Tool
	// Schema is the format that the server is asked to enforce on the answer.
	Schema json.RawMessage
	// Stream is set if a stream was asked for.
	Stream bool

	dialect     Dialect
	streamUsage bool
}

// Message is one entry of a Request's conversation.
type Message struct {
	// Role is system, user, assistant or tool.
	Role string
	// Content is the text. That of a failed tool result starts with "Error: ".
	Content    string
	ToolCallID string
	Calls      []Call
	Files      []File
	// Thinking is the Reply.Thinking that came back with this turn.
	Thinking string `json:"-"`

	signature string
}

// Tool is a tool that is offered.
type Tool struct {
	Name, Description string
	Parameters        json.RawMessage
}

// File is a picture or a PDF. No API takes a name for a picture.
type File struct {
	Name, Type string
	Data       []byte
}

// Last returns the newest message.
func (r Request) Last() Message { return r.Messages[len(r.Messages)-1] }

// System returns the system prompt.
func (r Request) System() string {
	if r.Messages[0].Role != "system" {
		return ""
	}
	return r.Messages[0].Content
}

// Results returns the tool results. On Chat, one with files is not Last: they follow in a user message.
func (r Request) Results() []Message {
	return slices.DeleteFunc(slices.Clone(r.Messages), func(m Message) bool { return m.Role != "tool" })
}

// Files returns the files of all messages, in order.
func (r Request) Files() (files []File) {
	for _, m := range r.Messages {
		files = append(files, m.Files...)
	}
	return files
}

// decode reads an object into v. Both vendors refuse a key that they do not know; keys lists those in the SDK's type.
func decode(raw json.RawMessage, keys string, v any) error {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(raw, &members); err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if !slices.Contains(strings.Fields(keys), key) {
			return fmt.Errorf("property '%s' is unsupported", key)
		}
	}
	return json.Unmarshal(raw, v)
}

// eachPart reads content that is a string or a list of parts.
func (m *Message) eachPart(content json.RawMessage, read func(json.RawMessage) error) error {
	if text, ok := jsonv.AsString(content); ok || jsonv.Type(content) == "null" {
		m.Content += text
		return nil
	}
	var parts []json.RawMessage
	err := json.Unmarshal(content, &parts)
	for _, part := range parts {
		err = cmp.Or(err, read(part))
	}
	return err
}

// The media types of a picture (SDK, Base64ImageSourceMediaType; unconfirmed of OpenAI) and of a document.
const (
	pictures = "image/png image/jpeg image/gif image/webp"
	pdf      = "application/pdf"
)

// attach adds the file in a data URL, whose bytes must be what it says.
func (m *Message) attach(name, url, allowed string) error {
	kind, encoded, _ := strings.Cut(strings.TrimPrefix(url, "data:"), ";base64,")
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || !slices.Contains(strings.Fields(allowed), kind) || http.DetectContentType(data) != kind {
		return fmt.Errorf("the media type %.40q is not one of %s, or not that of the data", kind, allowed)
	}
	m.Files = append(m.Files, File{Name: name, Type: kind, Data: data})
	return nil
}

// plainName is the form of a tool's name (SDK, FunctionDefinitionParam), and of a call's ID at Anthropic.
var plainName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// check applies the rules that the APIs share.
func (r Request) check() error {
	switch {
	case r.Model == "":
		return errors.New("model is missing")
	case len(r.Messages) == 0:
		return errors.New("messages is empty")
	// keinsaasforever/better-chatbot#197. Responses takes a few more, and then fails with no reason (Spshulem/openAGI#53).
	case r.API != Anthropic && len(r.Tools) > 128:
		return fmt.Errorf("invalid 'tools': array too long. Expected an array with maximum length 128, but got %d", len(r.Tools))
	case r.Effort != "" && !slices.Contains(r.efforts(), r.Effort):
		return fmt.Errorf("the effort %q is not one of %s", r.Effort, r.efforts())
	}
	offered := map[string]bool{}
	for i, t := range r.Tools {
		if !plainName.MatchString(t.Name) || offered[t.Name] {
			return fmt.Errorf("tools[%d]: the name %q is invalid or repeated", i, t.Name)
		}
		if err := r.checkParameters(t.Parameters); err != nil {
			return fmt.Errorf("invalid schema for function '%s': %w", t.Name, err)
		}
		offered[t.Name] = true
	}
	if err := r.checkFormat(); err != nil {
		return err
	}
	return checkCalls(r.Messages)
}

// efforts are from the SDKs: shared.ReasoningEffort and OutputConfigEffort.
func (r Request) efforts() []string {
	if r.API == Anthropic {
		return strings.Fields("low medium high xhigh max")
	}
	return strings.Fields("none minimal low medium high xhigh max")
}

// checkCalls wants each call answered once, and at once, as all three APIs do. It adds
// the rules of the strictest servers: IDs are unique (quoted, of Anthropic), and arguments are JSON (Ollama's openai/openai.go).
func checkCalls(messages []Message) error {
	used, open := map[string]bool{}, map[string]bool{}
	for i, m := range messages {
		switch {
		case m.Role == "tool" && !open[m.ToolCallID]:
			return fmt.Errorf("messages[%d]: %q answers no open tool call", i, m.ToolCallID)
		case m.Role == "tool":
			delete(open, m.ToolCallID)
		case len(open) > 0:
			return fmt.Errorf("messages[%d]: a tool call before it is unanswered", i)
		case !slices.Contains([]string{"system", "developer", "user", "assistant"}, m.Role):
			return fmt.Errorf("messages[%d]: unknown role %q", i, m.Role)
		}
		for _, c := range m.Calls {
			switch {
			case !plainName.MatchString(c.ID) || used[c.ID]:
				return fmt.Errorf("messages[%d]: the call ID %q is invalid or a duplicate", i, c.ID)
			case !plainName.MatchString(c.Name):
				return fmt.Errorf("messages[%d]: the name %q is invalid", i, c.Name)
			case !json.Valid([]byte(c.Args)):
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
