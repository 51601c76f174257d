package modeltest

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

func post(t *testing.T, s *Server, api API, body string) (int, string) {
	t.Helper()
	path := map[API]string{Chat: "/chat/completions", Responses: "/responses", Anthropic: "/messages"}[api]
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL+path, strings.NewReader(body))
	req.Header.Set("Anthropic-Version", "2023-06-01")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = resp.Body.Close() }()
	answer, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, string(answer)
}

const (
	parameters = `{"type":"object","properties":{"p":{"type":"string"}}}`
	gif        = "R0lGODlh"
)

// valid is the same conversation on each API.
var valid = map[API]string{
	Chat: `{"model":"m","tools":[{"type":"function","function":{"name":"f","parameters":` + parameters + `}}],"messages":[
		{"role":"user","content":[{"type":"text","text":"hi"},{"type":"image_url","image_url":{"url":"data:image/gif;base64,` + gif + `"}}]},
		{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"f","arguments":"{}"}}]},{"role":"tool","tool_call_id":"a","content":"ok"}]}`,
	Responses: `{"model":"m","store":false,"tools":[{"type":"function","strict":false,"name":"f","parameters":` + parameters + `}],"input":[
		{"role":"user","content":[{"type":"input_text","text":"hi"},{"type":"input_image","image_url":"data:image/gif;base64,` + gif + `"}]},
		{"type":"function_call","call_id":"a","name":"f","arguments":"{}"},{"type":"function_call_output","call_id":"a","output":"ok"}]}`,
	Anthropic: `{"model":"m","stream":true,"max_tokens":9000,"tools":[{"name":"f","input_schema":` + parameters + `}],"messages":[
		{"role":"user","content":[{"type":"text","text":"hi"},{"type":"image","source":{"type":"base64","media_type":"image/gif","data":"` + gif + `"}}]},
		{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"f","input":{}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"ok"}]}]}`,
}

func TestRequestsReadAlike(t *testing.T) {
	for _, api := range APIs {
		s := New(t, Reply{})
		post(t, s, api, valid[api])
		r := s.Requests()[0]
		if len(r.Messages) != 3 || r.Messages[0].Content != "hi" || string(r.Files()[0].Data) != "GIF89a" || r.Messages[1].Calls[0].Name != "f" ||
			r.Results()[0].Content != "ok" || string(r.Tools[0].Parameters) != parameters || r.System() != "" {
			t.Errorf("%s: read %+v", api, r)
		}
	}
}

func TestRefusals(t *testing.T) {
	const model, property = `"model":"m"`, `{"type":"string"}`
	marks := strings.Repeat(`{"type":"text","text":"x","cache_control":{"type":"ephemeral"}},`, 5)
	for _, c := range []struct {
		api            API // empty for all
		dialect        Dialect
		old, new, want string
	}{
		{"", "", model, model + `,"colour":1`, "'colour' is unsupported"},
		{"", "", `"name":"f"`, `"name":"a.f"`, "name"},
		{"", "", `_id":"a"`, `_id":"b"`, "no open tool call"},
		{"", "", "image/gif", "image/png", "media type"},
		{"", "", `"properties"`, `"anyOf":[{}],"properties"`, "top level"},
		{"", "", property, `{"$ref":"#/$defs/gone"}`, "gone"},
		{"", "", property, `{"minimum":1,"exclusiveMinimum":true}`, "exclusiveMinimum"},
		{"", "", property, `{"items":[{}]}`, "items"},
		{"", "", property, `{"pattern":"^(?!x)"}`, "pattern"},
		{Chat, "", property, `{"type":"array"}`, "missing items"},
		{Chat, "", model, `"model":"gpt-6-sol"`, "/v1/responses"},
		{Chat, "", model, `"model":"o3","max_tokens":9`, "max_completion_tokens"},
		{Chat, "", model, model + `,"reasoning_effort":"utmost"`, "effort"},
		{Chat, "", `"tools":[`, `"tools":[` + strings.Repeat(`{},`, 128), "128"},
		{Chat, "", `"{}"`, `"{"`, "not JSON"},
		{Chat, "", `"role":"tool","tool_call_id":"a"`, `"role":"user"`, "unanswered"},
		{Chat, "", `"content":"ok"`, `"content":[{"type":"image_url"}]`, "role user"},
		{Chat, Groq, `"role":"assistant"`, `"role":"assistant","reasoning_content":""`, "unsupported"},
		{Chat, Gemini, "", "", "thought_signature"},
		{Chat, DeepSeek, "", "", "passed back"},
		{Chat, Mistral, "", "", "length of 9"},
		{Responses, "", `"store":false,`, "", "store"},
		{Responses, "", `"strict":false,`, "", "strict"},
		{Responses, "", `{"type":"function_call",`, `{"type":"reasoning","id":"rs_1","summary":[]},{"type":"function_call",`, "not persisted"},
		{Responses, "", `{"type":"function_call",`, `{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"x"},{"type":"function_call",`, "verified"},
		{Anthropic, "", `"p":`, `"$p":`, "property keys"},
		{Anthropic, "", model, model + `,"temperature":1`, "temperature"},
		{Anthropic, "", model, `"model":"claude-opus-4-7","thinking":{"type":"enabled","budget_tokens":2000}`, "thinking.type.enabled"},
		{Anthropic, "", model, `"model":"claude-haiku-4-5","thinking":{"type":"adaptive"}`, "adaptive"},
		{Anthropic, "", model, model + `,"thinking":{"type":"enabled","budget_tokens":2000}`, "must start with a thinking block"},
		{Anthropic, "", `{"type":"tool_use"`, `{"type":"thinking","thinking":"x","signature":"y"},{"type":"tool_use"`, "signature"},
		{Anthropic, "", `{"type":"text"`, marks + `{"type":"text"`, "maximum of 4"},
		{Anthropic, "", `"hi"`, `" "`, "whitespace"},
	} {
		for _, api := range APIs {
			if c.api != "" && c.api != api {
				continue
			}
			s := New(t).Speak(c.dialect).ExpectRefusals()
			if status, answer := post(t, s, api, strings.Replace(valid[api], c.old, c.new, 1)); status != http.StatusBadRequest || !strings.Contains(answer, c.want) {
				t.Errorf("%s with %.80s: got %d %s, want %q", api, c.new, status, answer, c.want)
			}
		}
	}
}

func TestLostReasoningIsRefused(t *testing.T) {
	for api, turn := range map[API]string{Responses: `{"type":"function_call",`, Anthropic: `{"role":"assistant"`} {
		s := New(t, Reply{Thinking: "hmm", Calls: []Call{{Name: "f"}}}).ExpectRefusals()
		first, _, _ := strings.Cut(valid[api], turn)
		post(t, s, api, strings.TrimRight(first, ",\n\t")+"]}")
		if _, answer := post(t, s, api, valid[api]); !strings.Contains(answer, "lost the reasoning") {
			t.Errorf("%s: got %s", api, answer)
		}
	}
}
