package modeltest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// itemKeys are the keys of each type of input item (SDK, ResponseInputItemUnionParam).
var itemKeys = map[string]string{
	"message":              "type id role content phase",
	"reasoning":            "type id summary content encrypted_content",
	"function_call":        "type id call_id name arguments",
	"function_call_output": "type call_id output",
}

type item struct {
	Type, ID, Role, Phase, Name, Arguments string
	CallID                                 string `json:"call_id"`
	Encrypted                              string `json:"encrypted_content"`
	Summary, Content, Output               json.RawMessage
}

func (s *Server) readResponses(r *Request) error {
	var body struct {
		Model, Instructions string
		Stream              bool
		Store               *bool
		Include             []string
		Input, Tools        []json.RawMessage
		Reasoning           struct{ Effort string }
		Text                struct {
			Format struct{ Schema json.RawMessage }
		}
	}
	// The server keeps nothing, so previous_response_id and conversation are left out.
	const keys = "model instructions input tools tool_choice parallel_tool_calls store include reasoning text max_output_tokens temperature top_p prompt_cache_key stream"
	if err := decode(r.Body, keys, &body); err != nil {
		return err
	}
	r.Model, r.Effort, r.Schema = body.Model, body.Reasoning.Effort, body.Text.Format.Schema
	switch r.Stream = body.Stream; {
	case body.Store == nil || *body.Store: // SDK, ResponseNewParams.Store: the API would take this, and keep the conversation for 30 days
		return errors.New("store must be false")
	case slices.Contains(body.Include, "reasoning.encrypted_content") && strings.HasPrefix(r.Model, "gpt-4"): // quoted
		return errors.New("encrypted content is not supported with this model")
	}
	for i, raw := range body.Tools {
		var t struct {
			Tool
			Strict *bool
		}
		if err := decode(raw, "type name description parameters strict", &t); err != nil {
			return fmt.Errorf("tools[%d]: %w", i, err)
		}
		if t.Strict == nil || *t.Strict { // SDK, FunctionToolParam.Strict: it is required, and rules out optional arguments
			return fmt.Errorf("tools[%d]: strict must be false", i)
		}
		r.Tools = append(r.Tools, t.Tool)
	}
	if body.Instructions != "" {
		r.Messages = []Message{{Role: "system", Content: body.Instructions}}
	}
	for i, raw := range body.Input {
		if err := r.readItem(raw); err != nil {
			return fmt.Errorf("input[%d]: %w", i, err)
		}
	}
	for _, m := range r.Messages {
		if m.signature != "" && m.Content == "" && len(m.Calls) == 0 { // quoted
			return errors.New("an item of type 'reasoning' was provided without its required following item")
		}
	}
	return nil
}

func (r *Request) readItem(raw json.RawMessage) error {
	var it item
	_ = json.Unmarshal(raw, &it) // decode says what is wrong
	it.Type = cmp.Or(it.Type, "message")
	if err := decode(raw, itemKeys[it.Type], &it); err != nil {
		return err
	}
	role := cmp.Or(it.Role, "assistant")
	if it.Type == "function_call_output" {
		role = "tool"
	}
	// The items of one turn make one message.
	if role != "assistant" || len(r.Messages) == 0 || r.Last().Role != role {
		r.Messages = append(r.Messages, Message{Role: role})
	}
	m := &r.Messages[len(r.Messages)-1]
	switch {
	case it.Type == "reasoning" && it.Encrypted == "": // continuedev/continue#9101
		return fmt.Errorf("item with id '%s' not found. Items are not persisted when `store` is set to false", it.ID)
	case it.Type == "reasoning" && (it.ID == "" || it.Summary == nil): // SDK, ResponseReasoningItemParam
		return errors.New("a reasoning item needs its id and summary")
	case it.Type == "reasoning":
		m.unseal(it.Encrypted)
	case it.Type == "function_call":
		m.Calls = append(m.Calls, Call{ID: it.CallID, Name: it.Name, Args: it.Arguments})
	case it.Type == "function_call_output" && it.Output == nil:
		return errors.New("output is missing")
	case it.Type == "function_call_output":
		m.ToolCallID = it.CallID
		return m.eachPart(it.Output, m.readInputPart)
	case it.Phase != "" && role != "assistant": // SDK, EasyInputMessageParam.Phase
		return errors.New("only an assistant message has a phase")
	default:
		return m.eachPart(it.Content, m.readInputPart)
	}
	return nil
}

func (m *Message) readInputPart(raw json.RawMessage) error {
	var part struct {
		Type, Text, Filename string
		Image                string `json:"image_url"`
		Data                 string `json:"file_data"`
	}
	said := m.Role == "assistant"
	switch err := decode(raw, "type text annotations image_url detail filename file_data", &part); {
	case err != nil:
		return err
	case part.Type == "output_text" && said, part.Type == "input_text" && !said:
		m.Content += part.Text
		return nil
	case part.Type == "input_image" && !said:
		return m.attach("", part.Image, pictures)
	case part.Type == "input_file" && !said && part.Filename != "":
		return m.attach(part.Filename, part.Data, pdf)
	}
	return fmt.Errorf("invalid content part type for the role %s: %s", m.Role, part.Type)
}

func writeResponses(w http.ResponseWriter, req Request, r Reply) {
	output := []object{}
	add := func(prefix string, item object) {
		item["id"], item["status"] = fmt.Sprintf("%s_%d_%d", prefix, len(req.Messages), len(output)), "completed"
		output = append(output, item)
	}
	if r.Thinking != "" {
		add("rs", object{"type": "reasoning", "summary": []object{}, "encrypted_content": req.sign(len(req.Messages), r.Thinking)})
	}
	phase, part := "final_answer", object{"type": "output_text", "text": r.Text, "annotations": []object{}}
	if len(r.Calls) > 0 {
		phase = "commentary"
	}
	if r.Refusal != "" {
		part = object{"type": "refusal", "refusal": r.Refusal}
	}
	if r.Text != "" || r.Refusal != "" {
		add("msg", object{"type": "message", "role": "assistant", "phase": phase, "content": []object{part}})
	}
	for i, c := range r.Calls {
		add("fc", object{"type": "function_call", "call_id": r.callID(req, i), "name": c.Name, "arguments": c.Args})
	}
	response := object{
		"id": fmt.Sprintf("resp_%d", req.Index), "object": "response", "created_at": 1, "model": r.Model, "status": "completed", "error": nil, "output": output,
		"usage": object{
			"input_tokens": InputTokens, "input_tokens_details": object{"cached_tokens": r.Cached}, "total_tokens": InputTokens + OutputTokens,
			"output_tokens": OutputTokens, "output_tokens_details": object{"reasoning_tokens": r.Reasoning},
		},
	}
	if r.Finish != "" {
		response["status"] = "incomplete"
		response["incomplete_details"] = object{"reason": strings.Replace(r.Finish, "length", "max_output_tokens", 1)}
	}
	if req.Stream && !r.Whole {
		streamResponse(w, r, response, output)
		return
	}
	send(w, http.StatusOK, response)
}
