package modeltest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

var (
	reasons = regexp.MustCompile(`^(o\d|gpt-[5-9])`)
	// reasonsByDefault refuses tools on Chat Completions unless the effort is none (BerriAI/litellm#34569).
	reasonsByDefault = regexp.MustCompile(`^gpt-(5\.[6-9]|[6-9])`)
)

func (s *Server) readChat(r *Request) error {
	var body struct {
		Model     string
		Effort    string `json:"reasoning_effort"`
		MaxTokens int    `json:"max_tokens"`
		Stream    bool
		Options   struct {
			Usage bool `json:"include_usage"`
		} `json:"stream_options"`
		Messages []json.RawMessage
		Tools    []struct{ Function Tool }
		Format   struct {
			JSONSchema struct{ Schema json.RawMessage } `json:"json_schema"`
		} `json:"response_format"`
	}
	keys := "model messages tools tool_choice parallel_tool_calls response_format reasoning_effort temperature top_p stop max_tokens stream"
	if r.dialect != Mistral { // it takes only the older name: editor-code-assistant/eca#231, and no options: openai/openai-agents-python#442
		keys += " max_completion_tokens stream_options"
	}
	if err := decode(r.Body, keys, &body); err != nil {
		return err
	}
	r.Model, r.Effort, r.Schema = body.Model, body.Effort, body.Format.JSONSchema.Schema
	r.Stream, r.streamUsage = body.Stream, body.Options.Usage
	for _, t := range body.Tools {
		r.Tools = append(r.Tools, t.Function)
	}
	for i, raw := range body.Messages {
		m, err := s.readChatMessage(raw)
		if err != nil {
			return fmt.Errorf("messages[%d]: %w", i, err)
		}
		r.Messages = append(r.Messages, m)
	}
	switch {
	case r.streamUsage && !r.Stream: // SDK, ChatCompletionNewParams.StreamOptions
		return errors.New("stream_options is only allowed when stream is enabled")
	case body.Tools != nil && len(body.Tools) == 0: // unconfirmed
		return errors.New("tools is an empty array")
	case len(r.Tools) > 0 && reasonsByDefault.MatchString(r.Model) && r.Effort != "none":
		return fmt.Errorf("function tools with reasoning_effort are not supported for %s in /v1/chat/completions. To use function tools, use /v1/responses", r.Model)
	case body.MaxTokens > 0 && reasons.MatchString(r.Model): // SDK, ChatCompletionNewParams.MaxTokens
		return errors.New("'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead")
	}
	return r.dialect.check(*r)
}

func (s *Server) readChatMessage(raw json.RawMessage) (Message, error) {
	var in struct {
		Role       string
		Content    json.RawMessage
		ToolCallID string            `json:"tool_call_id"`
		ToolCalls  []json.RawMessage `json:"tool_calls"`
	}
	extras := s.dialect.fields() + " " + strings.Join(s.extras, " ")
	if err := decode(raw, "role content name refusal tool_call_id tool_calls "+extras, &in); err != nil {
		return Message{}, err
	}
	m := Message{Role: in.Role, ToolCallID: in.ToolCallID}
	if in.ToolCalls != nil && len(in.ToolCalls) == 0 { // quoted
		return m, errors.New("tool_calls is an empty array")
	}
	if jsonv.Type(in.Content) == "null" && in.ToolCalls == nil { // SDK, ChatCompletionAssistantMessageParam.Content
		return m, errors.New("content is missing")
	}
	for _, raw := range in.ToolCalls {
		var c struct {
			ID       string
			Function struct{ Name, Arguments string }
		}
		if err := decode(raw, "id type function "+extras, &c); err != nil {
			return m, err
		}
		if len(c.ID) > 40 { // quoted, of OpenAI
			return m, errors.New("a call's id is longer than 40")
		}
		m.Calls = append(m.Calls, Call{ID: c.ID, Name: c.Function.Name, Args: c.Function.Arguments})
	}
	err := m.eachPart(in.Content, func(part json.RawMessage) error { return m.readChatPart(part, s.dialect) })
	return m, cmp.Or(err, s.dialect.hear(raw, &m))
}

func (m *Message) readChatPart(raw json.RawMessage, d Dialect) error {
	var part struct {
		Type, Text string
		Thinking   []struct{ Text string }
		Image      struct{ URL string } `json:"image_url"`
		Document   string               `json:"document_url"`
		Name       string               `json:"document_name"`
		File       struct {
			Filename string
			Data     string `json:"file_data"`
		}
	}
	switch err := json.Unmarshal(raw, &part); {
	case err != nil:
		return err
	case part.Type == "text":
		m.Content += part.Text
		return nil
	case part.Type == "thinking" && d == Mistral && len(part.Thinking) > 0:
		m.Thinking = part.Thinking[0].Text
		return nil
	case m.Role != "user": // SDK, ChatCompletionToolMessageParam
		return fmt.Errorf("a part of type %s is only allowed for the role user", part.Type)
	case part.Type == "image_url" && d == Gemini: // its guide does not say so, but public repositories record that it reads a PDF here
		return m.attach("", part.Image.URL, pictures+" "+pdf)
	case part.Type == "image_url":
		if err := m.attach("", part.Image.URL, pictures); err != nil {
			return fmt.Errorf("image_url: %w", err)
		}
		return nil
	case part.Type == "document_url" && d == Mistral: // nextcloud/integration_openai#419, which has OpenRouter take a file too
		return m.attach(part.Name, part.Document, pdf)
	case part.Type == "file" && part.File.Filename != "" && (d == OpenAI || d == OpenRouter || d == LiteLLM):
		return m.attach(part.File.Filename, part.File.Data, pdf)
	}
	return d.refusePart(part.Type, raw)
}

func writeChat(w http.ResponseWriter, req Request, r Reply) {
	message := object{"role": "assistant", "content": orNull(r.Text), "refusal": orNull(r.Refusal)}
	finish := "stop"
	var calls []object
	for i, c := range r.Calls {
		call := object{"id": r.callID(req, i), "type": "function", "function": object{"name": c.Name, "arguments": c.Args}}
		maps.Copy(call, c.Extra)
		calls = append(calls, call)
		message["tool_calls"], finish = calls, "tool_calls"
	}
	req.dialect.think(req, r, message, calls)
	maps.Copy(message, r.Extra)
	if req.Stream && !r.Whole {
		streamChat(w, req, r, message, cmp.Or(r.Finish, finish))
		return
	}
	send(w, http.StatusOK, object{
		"id": fmt.Sprintf("chatcmpl-%d", req.Index), "object": "chat.completion", "created": 1, "model": r.Model,
		"choices": []object{{"index": 0, "message": message, "logprobs": nil, "finish_reason": cmp.Or(r.Finish, finish)}},
		"usage":   req.dialect.usage(r),
	})
}
