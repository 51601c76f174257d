package anthropic

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/jsonv"
)

const (
	schema = `{"properties":{"id":{"const":9007199254740993}},"type":"object"}`
	begin  = `{"type":"message_start","message":{"id":"msg_1","type":"message","role":"assistant","model":"m-1","content":[],` +
		`"usage":{"input_tokens":7,"cache_read_input_tokens":3,"output_tokens":1}}}`
)

var hello = model.Message{Role: model.User, Text: "hi"}

func block(i int, start string, deltas ...string) []string {
	events := []string{fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":%s}`, i, start)}
	for _, d := range deltas {
		events = append(events, fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":%s}`, i, d))
	}
	return append(events, fmt.Sprintf(`{"type":"content_block_stop","index":%d}`, i))
}

func reply(stop string, blocks ...[]string) []string {
	return slices.Concat([]string{begin, `{"type":"ping"}`}, slices.Concat(blocks...), []string{
		`{"type":"message_delta","delta":{"stop_reason":"` + stop + `"},"usage":{"output_tokens":5}}`, `{"type":"message_stop"}`})
}

// complete answers req with a stream of events, and returns what the server was sent too.
func complete(t *testing.T, req model.Request, events []string) (model.Reply, []byte, error) {
	bodies := make(chan []byte, 1)
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/messages" || r.Header.Get("Authorization") != "Bearer k" || r.Header.Get("Anthropic-Version") == "" {
			t.Errorf("got %s with %v", r.URL, r.Header)
		}
		body, _ := io.ReadAll(r.Body)
		bodies <- body
		w.Header().Set("Content-Type", "text/event-stream")
		for _, data := range events {
			var event struct{ Type string }
			_ = json.Unmarshal([]byte(data), &event)
			_, _ = fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event.Type, data)
		}
	}))
	defer s.Close()
	// The SDK refuses a budget this large unless the call is a stream.
	p, err := New(graph.Model{Provider: "anthropic", Model: "m", BaseURL: s.URL, APIKey: "k", Thinking: 48000})
	if err != nil {
		t.Fatal(err)
	}
	got, err := p.Complete(t.Context(), req)
	return got, <-bodies, err
}

func TestConversation(t *testing.T) {
	// Frozen: runs in flight hold this form.
	const state = `{"format":"anthropic/1","blocks":[{"type":"thinking","thinking":"hmm","signature":"sig"},{"type":"text"},` +
		`{"type":"tool_use"},{"type":"redacted_thinking","data":"opaque"},{"type":"tool_use"}]}`
	req := model.Request{System: "sys", Messages: []model.Message{hello}, Tools: []model.Tool{{Name: "fs.read", Input: []byte(schema)}, {Name: "ping"}}}
	got, _, err := complete(t, req, reply("tool_use",
		block(0, `{"type":"thinking","thinking":"","signature":""}`, `{"type":"thinking_delta","thinking":"hmm"}`, `{"type":"signature_delta","signature":"sig"}`),
		block(1, `{"type":"text","text":""}`, `{"type":"text_delta","text":"On it."}`),
		block(2, `{"type":"tool_use","id":"a","name":"fs__read","input":{}}`,
			`{"type":"input_json_delta","partial_json":"{\"id\":90071992"}`, `{"type":"input_json_delta","partial_json":"54740993}"}`),
		block(3, `{"type":"redacted_thinking","data":"opaque"}`),
		block(4, `{"type":"tool_use","id":"b","name":"ping","input":{}}`, `{"type":"input_json_delta","partial_json":""}`)))
	want := model.Reply{
		Text: "On it.", State: []byte(state), Model: "m-1", Usage: model.Usage{Input: 10, Output: 5},
		Calls: []model.Call{{ID: "a", Name: "fs.read", Args: `{"id":9007199254740993}`}, {ID: "b", Name: "ping", Args: "{}"}},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Fatal(err, diff)
	}
	got.Calls[0].ID, got.Calls[1].ID = "c1", "c2"
	req.Messages = append(req.Messages, model.Message{Role: model.Assistant, Text: got.Text, Calls: got.Calls, State: got.State},
		model.Message{Role: model.ToolResult, CallID: "c1"}, model.Message{Role: model.ToolResult, CallID: "c2", Text: "down", Failed: true})
	got, raw, err := complete(t, req, reply("end_turn", block(0, `{"type":"text","text":"done"}`)))
	if err != nil || got.Text != "done" || got.State != nil {
		t.Fatalf("got %+v, %v", got, err)
	}
	sent, _ := jsonv.Decode(raw)
	body, _ := jsonv.Decode([]byte(`{"model":"m","stream":true,"max_tokens":64000,"thinking":{"type":"enabled","budget_tokens":48000},
		"system":[{"type":"text","text":"sys"}],"messages":[{"role":"user","content":[{"type":"text","text":"hi"}]},
		{"role":"assistant","content":[{"type":"thinking","thinking":"hmm","signature":"sig"},{"type":"text","text":"On it."},
			{"type":"tool_use","id":"c1","name":"fs__read","input":{"id":9007199254740993}},
			{"type":"redacted_thinking","data":"opaque"},{"type":"tool_use","id":"c2","name":"ping","input":{}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"c1"},
			{"type":"tool_result","tool_use_id":"c2","is_error":true,"content":[{"type":"text","text":"down"}]}]}],
		"tools":[{"name":"fs__read","input_schema":` + schema + `},{"name":"ping","input_schema":{"type":"object","properties":{}}}]}`))
	if diff := cmp.Diff(body, sent); diff != "" {
		t.Error(diff)
	}
}

func TestBrokenArgumentsStayBroken(t *testing.T) {
	got, _, err := complete(t, model.Request{}, reply("tool_use",
		block(0, `{"type":"tool_use","id":"a","name":"t","input":{}}`, `{"type":"input_json_delta","partial_json":"{\"id\":"}`)))
	if err != nil || got.Calls[0].Args != `{"id":` {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestSchema(t *testing.T) {
	for given, want := range map[string]string{
		schema: `{"additionalProperties":false,"properties":{"id":{"const":9007199254740993}},"type":"object"}`,
		`{"type":"array","maxItems":3,"items":{"type":["number","null"],"minimum":1}}`: `{"items":{"type":["number","null"]},"type":"array"}`,
		`{"type":"object","properties":{"free":{"type":"object"}}}`:                    "",
		`{"type":"object","properties":{"a":{"$ref":"#"}}}`:                            "",
		`{"type":"object","properties":{"a":{"type":"string"}},"required":["b"]}`:      "",
	} {
		_, raw, err := complete(t, model.Request{Schema: []byte(given)}, reply("end_turn", block(0, `{"type":"text","text":"1"}`)))
		var sent struct {
			System []struct{ Text string }
			Config struct {
				Format struct{ Schema json.RawMessage }
			} `json:"output_config"`
		}
		if err := errors.Join(err, json.Unmarshal(raw, &sent)); err != nil {
			t.Fatal(err)
		}
		if string(sent.Config.Format.Schema) != want || !strings.HasSuffix(sent.System[0].Text, jsonv.Text([]byte(given))) {
			t.Errorf("%s: sent %s", given, raw)
		}
	}
}

func TestUnusableReplies(t *testing.T) {
	text := block(0, `{"type":"text","text":"So"}`)
	for _, c := range []struct {
		events    []string
		want      string
		temporary bool
	}{
		{reply("refusal", text), "refused", false},
		{reply("max_tokens", text), "maxTokens", false},
		{reply("model_context_window_exceeded", text), "context window", false},
		{reply("pause_turn", text), "cut off", false},
		{reply("end_turn"), "empty", false},
		{reply("schema_enforcement_failed", text), "schema", true},
		{append([]string{begin}, text...), "mid-reply", true},
		{[]string{begin, `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`}, "Overloaded", true},
		{[]string{begin, `{"type":"error","error":{"type":"invalid_request_error","message":"Blocked"}}`}, "Blocked", false},
	} {
		_, _, err := complete(t, model.Request{}, c.events)
		if e, ok := errors.AsType[*model.Error](err); !ok || e.Temporary != c.temporary || !strings.Contains(e.Message, c.want) {
			t.Errorf("got %#v, want %q", err, c.want)
		}
	}
}
