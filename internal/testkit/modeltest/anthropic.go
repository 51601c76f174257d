package modeltest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// Claude 4.7 and later refuse a budget, and those before 4.6 refuse adaptive thinking
// (crmne/ruby_llm#792, vellum-ai/vellum-assistant#37276).
// "newest" and "oldest" stand for a gateway's aliases of each.
var (
	refusesBudget   = regexp.MustCompile(`claude-[a-z]+-(4[-.][7-9]\b|[5-9])|newest`)
	refusesAdaptive = regexp.MustCompile(`claude-(3|[a-z]+-4([-.][0-5]\b|-20))|oldest`)
)

// blockKeys are the keys of each type of block (SDK, ContentBlockParamUnion).
var blockKeys = map[string]string{
	"text":        "type text cache_control",
	"image":       "type source cache_control",
	"document":    "type source title cache_control",
	"thinking":    "type thinking signature",
	"tool_use":    "type id name input cache_control",
	"tool_result": "type tool_use_id content is_error cache_control",
}

func (s *Server) readMessages(r *Request) error {
	var body struct {
		Model     string
		Stream    bool
		MaxTokens int `json:"max_tokens"`
		System    json.RawMessage
		Tools     []json.RawMessage
		Messages  []struct {
			Role    string
			Content json.RawMessage
		}
		Thinking struct {
			Type   string
			Budget int `json:"budget_tokens"`
		}
		Config struct {
			Effort string
			Format struct{ Schema json.RawMessage }
		} `json:"output_config"`
	}
	if err := decode(r.Body, "model stream max_tokens system messages tools tool_choice thinking output_config cache_control metadata stop_sequences", &body); err != nil {
		return err
	}
	r.Model, r.Effort, r.Schema, r.Stream = body.Model, body.Config.Effort, body.Config.Format.Schema, body.Stream
	for i, raw := range body.Tools {
		var t struct {
			Name, Description string
			Schema            json.RawMessage `json:"input_schema"`
		}
		if err := decode(raw, "type name description input_schema cache_control", &t); err != nil {
			return fmt.Errorf("tools.%d: %w", i, err)
		}
		r.Tools = append(r.Tools, Tool{Name: t.Name, Description: t.Description, Parameters: t.Schema})
	}
	if body.System != nil {
		if err := r.readTurn("system", body.System); err != nil {
			return fmt.Errorf("system: %w", err)
		}
	}
	for i, m := range body.Messages {
		if err := r.readTurn(m.Role, m.Content); err != nil {
			return fmt.Errorf("messages.%d: %w", i, err)
		}
	}
	budget := body.Thinking.Type == "enabled"
	switch {
	case r.Header.Get("Anthropic-Version") == "" || body.MaxTokens < 1 || !body.Stream:
		return errors.New("anthropic-version and max_tokens are required, and the stand-in only streams")
	case bytes.Count(r.Body, []byte(`"cache_control":{`)) > 4: // quoted
		return errors.New("a maximum of 4 blocks with cache_control may be provided")
	case budget && refusesBudget.MatchString(r.Model):
		return errors.New(`"thinking.type.enabled" is not supported for this model. Use "thinking.type.adaptive" and "output_config.effort"`)
	case body.Thinking.Type == "adaptive" && refusesAdaptive.MatchString(r.Model):
		return errors.New("adaptive thinking is not supported on this model")
	case budget && (body.Thinking.Budget < 1024 || body.Thinking.Budget >= body.MaxTokens): // SDK, ThinkingConfigEnabledParam
		return errors.New("budget_tokens must be at least 1024, and less than max_tokens")
	case budget && r.turnBeganUnthinking(): // lbjlaq/Antigravity-Manager#177
		return errors.New("when `thinking` is enabled, a final `assistant` message must start with a thinking block")
	}
	return nil
}

// turnBeganUnthinking reports whether the first reply since the user last spoke has no thinking.
func (r Request) turnBeganUnthinking() (bare bool) {
	for i := len(r.Messages) - 1; i >= 0 && r.Messages[i].Role != "user"; i-- {
		bare = r.Messages[i].signature == ""
	}
	return bare
}

// readTurn adds a message, after one for each tool result in it.
func (r *Request) readTurn(role string, content json.RawMessage) error {
	m, before := Message{Role: role}, len(r.Messages)
	if err := m.eachPart(content, func(raw json.RawMessage) error { return r.readBlock(&m, raw) }); err != nil {
		return err
	}
	if m.Content != "" || len(m.Calls)+len(m.Files) > 0 {
		r.Messages = append(r.Messages, m)
	}
	if len(r.Messages) == before {
		return errors.New("all messages must have non-empty content")
	}
	return nil
}

func (r *Request) readBlock(m *Message, raw json.RawMessage) error {
	var b struct {
		Type, Text, Thinking, Signature, ID, Name, Title string
		Input, Content                                   json.RawMessage
		For                                              string `json:"tool_use_id"`
		Failed                                           bool   `json:"is_error"`
		Source                                           struct {
			Data string
			Type string `json:"media_type"`
		}
	}
	_ = json.Unmarshal(raw, &b) // decode says what is wrong
	said, url := m.Role == "assistant", "data:"+b.Source.Type+";base64,"+b.Source.Data
	switch err := decode(raw, blockKeys[b.Type], &b); {
	case err != nil:
		return err
	case b.Type == "text" && strings.TrimSpace(b.Text) == "": // quoted
		return errors.New("text content blocks must contain non-whitespace text")
	case b.Type == "text":
		m.Content += b.Text
	case b.Type == "image" && !said:
		return m.attach("", url, pictures)
	case b.Type == "document" && !said:
		return m.attach(b.Title, url, pdf)
	case b.Type == "thinking" && said:
		m.Thinking, m.signature = b.Thinking, cmp.Or(b.Signature, "none")
	case b.Type == "tool_use" && said && jsonv.Type(b.Input) == "object":
		m.Calls = append(m.Calls, Call{ID: b.ID, Name: b.Name, Args: string(b.Input)})
	case b.Type == "tool_result" && b.Failed && b.Content == nil: // quoted
		return errors.New("content cannot be empty if is_error is true")
	case b.Type == "tool_result" && m.Role == "user" && m.Content == "" && m.Files == nil: // results come first in their message
		result := Message{Role: "tool", ToolCallID: b.For}
		if b.Failed {
			result.Content = "Error: "
		}
		err := result.eachPart(b.Content, func(raw json.RawMessage) error { return r.readBlock(&result, raw) })
		r.Messages = append(r.Messages, result)
		return err
	default:
		return fmt.Errorf("a block of type %s is malformed or out of place", b.Type)
	}
	return nil
}
