package anthropic

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/google/go-cmp/cmp"

	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

var (
	hello = []model.Message{{Role: model.User, Text: "hi"}}
	done  = modeltest.Reply{Text: "Done."}
)

func complete(t *testing.T, m graph.Model, req model.Request) (model.Reply, error) {
	p, err := New(m)
	if err != nil {
		t.Fatal(err)
	}
	return p.Complete(t.Context(), req)
}

func TestThinkingKeepsItsPlace(t *testing.T) {
	// Frozen: runs in flight hold this form.
	const state = `{"format":"anthropic/1","blocks":[{"type":"thinking","thinking":"hmm","signature":"sig"},{"type":"text"},` +
		`{"type":"tool_use"},{"type":"redacted_thinking","data":"opaque"},{"type":"tool_use"}]}`
	const content = `[{"type":"thinking","thinking":"hmm","signature":"sig"},{"type":"text","text":"On it."},
		{"type":"tool_use","id":"a","name":"read","input":{"id":9007199254740993}},
		{"type":"redacted_thinking","data":"opaque"},{"type":"tool_use","id":"b","name":"ping","input":{}}]`
	var msg sdk.Message
	if err := json.Unmarshal([]byte(`{"content":`+content+`}`), &msg); err != nil {
		t.Fatal(err)
	}
	got := replyOf(&msg, false)
	if string(got.State) != state {
		t.Errorf("the state is %s", got.State)
	}
	sent, _ := jsonv.Decode(jsonv.Encode(conversation([]model.Message{{Role: model.Assistant, Text: got.Text, Calls: got.Calls, State: got.State}})))
	want, _ := jsonv.Decode([]byte(`[{"role":"assistant","content":` + content + `}]`))
	if diff := cmp.Diff(want, sent); diff != "" {
		t.Error(diff)
	}
}

func TestThinkingSuitsTheModel(t *testing.T) {
	for _, c := range []struct {
		names           string
		budget, effort  string // the type of thinking with each of these settings
		refusalsAllowed bool
	}{
		{"claude-opus-4-7 anthropic/claude-opus-4.8 us.anthropic.claude-sonnet-5-6-v1:0 claude-fable-5 claude-next claude-opus-12", "adaptive", "adaptive", false},
		{"claude-sonnet-4-6 alias", "enabled", "adaptive", false},
		{"claude-haiku-4-5-20251001 claude-sonnet-4-20250514 claude-sonnet-4@20250514 anthropic/claude-opus-4.1 claude-3-7-sonnet-latest", "enabled", "", false},
		{"newest", "adaptive", "adaptive", true},
		{"oldest claude-oldest", "enabled", "", true},
	} {
		for name := range strings.FieldsSeq(c.names) {
			s := modeltest.New(t, done, done, done)
			if c.refusalsAllowed {
				s.ExpectRefusals()
			}
			for i, m := range []graph.Model{{Thinking: 48000}, {Effort: "low"}, {}} {
				m.Provider, m.Model, m.BaseURL = "anthropic", name, s.Model(modeltest.Anthropic).BaseURL
				if _, err := complete(t, m, model.Request{Messages: hello}); err != nil {
					t.Fatal(name, err)
				}
				var sent struct{ Thinking struct{ Type string } }
				_ = json.Unmarshal(s.Requests()[i].Body, &sent)
				if want := []string{c.budget, c.effort, ""}[i]; sent.Thinking.Type != want {
					t.Errorf("%s: sent %s, want thinking of type %q", name, s.Requests()[i].Body, want)
				}
			}
		}
	}
}

func TestCacheMarks(t *testing.T) {
	s := modeltest.New(t, done)
	req := model.Request{System: "sys", Messages: hello}
	for _, id := range []string{"a", "b"} {
		req.Messages = append(req.Messages, model.Message{Role: model.Assistant, Calls: []model.Call{{ID: id, Name: "t", Args: "{}"}}},
			model.Message{Role: model.ToolResult, CallID: id})
	}
	_, err := complete(t, s.Model(modeltest.Anthropic), req)
	type blocks []struct {
		Mark *struct{} `json:"cache_control"`
	}
	var sent struct {
		System   blocks
		Messages []struct{ Content blocks }
	}
	if err := errors.Join(err, json.Unmarshal(s.Requests()[0].Body, &sent)); err != nil {
		t.Fatal(err)
	}
	marked := []bool{sent.System[0].Mark != nil}
	for _, m := range sent.Messages {
		marked = append(marked, m.Content[0].Mark != nil)
	}
	if got := fmt.Sprint(marked); got != "[true false false true false true]" {
		t.Errorf("the marks are %s", got)
	}
}

func TestSchema(t *testing.T) {
	for given, want := range map[string]string{
		`{"properties":{"id":{"const":9007199254740993}},"type":"object"}`:             `{"additionalProperties":false,"properties":{"id":{"const":9007199254740993}},"type":"object"}`,
		`{"type":"array","maxItems":3,"items":{"type":["number","null"],"minimum":1}}`: `{"items":{"type":["number","null"]},"type":"array"}`,
		`{"type":"object","properties":{"free":{"type":"object"}}}`:                    "",
		`{"type":"object","properties":{"a":{"$ref":"#"}}}`:                            "",
		`{"type":"object","properties":{"a":{"type":"string"}},"required":["b"]}`:      "",
	} {
		s := modeltest.New(t, done)
		_, err := complete(t, s.Model(modeltest.Anthropic), model.Request{Messages: hello, Schema: []byte(given)})
		if sent := s.Requests()[0]; err != nil || string(sent.Schema) != want || !strings.HasSuffix(sent.System(), jsonv.Text([]byte(given))) {
			t.Errorf("%s: sent %s, %v", given, sent.Body, err)
		}
	}
}

func TestStopReasons(t *testing.T) {
	for stop, want := range map[string]string{"model_context_window_exceeded": "context window", "pause_turn": "cut off", "schema_enforcement_failed": "schema"} {
		_, err := complete(t, modeltest.New(t, modeltest.Reply{Text: "So", Finish: stop}).Model(modeltest.Anthropic), model.Request{Messages: hello})
		if e, ok := errors.AsType[*model.Error](err); !ok || e.Temporary != (want == "schema") || !strings.Contains(e.Message, want) {
			t.Errorf("got %#v, want %q", err, want)
		}
	}
}

func TestAStreamThatBreaksOffIsTemporary(t *testing.T) {
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, "event: ping\ndata: {}\n\n")
	}))
	defer s.Close()
	_, err := complete(t, graph.Model{Provider: "anthropic", Model: "m", BaseURL: s.URL}, model.Request{Messages: hello})
	if e, ok := errors.AsType[*model.Error](err); !ok || !e.Temporary || e.Silent || !strings.Contains(e.Message, "mid-reply") {
		t.Errorf("got %#v", err)
	}
}
