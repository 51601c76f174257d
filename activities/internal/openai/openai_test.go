package openai

import (
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/openai/openai-go/v3/responses"

	"github.com/paraph-go/paraph/activities/internal/hosted"
	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

const schema = `{"properties":{"id":{"const":9007199254740993}},"type":"object"}`

var hello = []model.Message{{Role: model.User, Text: "hi"}}

func at(t *testing.T, url string) *provider {
	p, err := New(graph.Model{Provider: "openai", Model: "m", BaseURL: url, APIKey: "k", MaxTokens: 99, Temperature: new(0.0)})
	if err != nil {
		t.Fatal(err)
	}
	return p.(*provider)
}

func TestConversation(t *testing.T) {
	// Frozen: runs in flight hold this form.
	const state = `{"format":"openai/1","message":{"reasoning_content":"hmm"},"calls":{"1":{"extra_content":{"n":9007199254740993}}}}`
	s := modeltest.New(t, modeltest.Reply{
		Extra: map[string]any{"reasoning_content": "hmm", "reasoning": nil, "other": 1},
		Calls: []modeltest.Call{
			{ID: "x", Name: "fs__read", Args: `{"id": 9007199254740993}`},
			{ID: "x", Name: "ping", Extra: map[string]any{"extra_content": json.RawMessage(`{"n":9007199254740993}`)}},
		},
	}, modeltest.Reply{Text: "done"})
	req := model.Request{System: "sys", Messages: hello, Tools: []model.Tool{{Name: "fs.read", Description: "Reads", Input: []byte(schema)}, {Name: "ping"}}}
	got, err := at(t, s.URL).Complete(t.Context(), req)
	want := model.Reply{
		Calls: []model.Call{{ID: "x", Name: "fs.read", Args: `{"id": 9007199254740993}`}, {ID: "x", Name: "ping", Args: "{}"}},
		State: []byte(state), Model: "m", Usage: model.Usage{Input: modeltest.InputTokens, Output: modeltest.OutputTokens},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Fatal(err, diff)
	}
	got.Calls[0].ID, got.Calls[1].ID = "c1", "c2"
	req.Messages = []model.Message{hello[0], {Role: model.Assistant, Calls: got.Calls, State: got.State},
		{Role: model.ToolResult, CallID: "c1"}, {Role: model.ToolResult, CallID: "c2", Text: "down", Failed: true}}
	if got, err = at(t, s.URL).Complete(t.Context(), req); err != nil || got.Text != "done" || got.State != nil {
		t.Fatalf("got %+v, %v", got, err)
	}
	sent, _ := jsonv.Decode(s.Requests()[1].Body)
	body, _ := jsonv.Decode([]byte(`{"model":"m","max_tokens":99,"temperature":0,"messages":[
		{"role":"system","content":"sys"},{"role":"user","content":"hi"},
		{"role":"assistant","reasoning_content":"hmm","tool_calls":[
			{"id":"c1","type":"function","function":{"name":"fs__read","arguments":"{\"id\": 9007199254740993}"}},
			{"id":"c2","type":"function","function":{"name":"ping","arguments":"{}"},"extra_content":{"n":9007199254740993}}]},
		{"role":"tool","tool_call_id":"c1","content":""},{"role":"tool","tool_call_id":"c2","content":"Error: down"}],
		"tools":[{"type":"function","function":{"name":"fs__read","description":"Reads","parameters":` + schema + `}},
			{"type":"function","function":{"name":"ping","parameters":{"type":"object","properties":{}}}}]}`))
	if diff := cmp.Diff(body, sent); diff != "" {
		t.Error(diff)
	}
}

// Only the parameters are built: nothing is sent.
func TestAPIAndSchemaSuitTheServer(t *testing.T) {
	const vendor, local = "https://api.openai.com/v1", "http://localhost/v1"
	tools := []model.Tool{{Name: "t"}}
	repair := []model.Message{hello[0], {Role: model.Assistant, Text: "x"}, hello[0]}
	again := []model.Message{hello[0], {Role: model.Assistant, Text: hosted.NoReply}, hello[0]}
	for i, c := range []struct {
		url              string
		req              model.Request
		format, prompted bool
	}{
		{vendor, model.Request{Schema: []byte(schema), Tools: tools}, true, false},
		{vendor, model.Request{Schema: []byte(`{"type":"array"}`)}, false, true},
		{local, model.Request{Schema: []byte(schema)}, true, true},
		{local, model.Request{Schema: []byte(schema), Tools: tools}, false, true},
		{local, model.Request{Schema: []byte(schema), Tools: tools, Messages: repair}, true, true},
		{local, model.Request{Schema: []byte(schema), Tools: tools, Messages: again}, false, true},
	} {
		body := string(jsonv.Encode(at(t, c.url).chatParams(c.req, hosted.Quirks{})))
		if strings.Contains(body, `"schema":`+schema) != c.format || strings.Contains(body, "fits this JSON Schema") != c.prompted ||
			at(t, c.url).speaksResponses(nil) != (c.url == vendor) {
			t.Errorf("case %d: got %s", i, body)
		}
	}
}

func TestResponsesKeepTheirLayout(t *testing.T) {
	// Frozen: runs in flight hold this form.
	const state = `{"format":"responses/1","items":[{"type":"reasoning","item":{"encrypted_content":"x","id":"rs_1","summary":[],"type":"reasoning"}},` +
		`{"type":"message","phase":"commentary","aside":"Let me see."},{"type":"message","phase":"final_answer"}]}`
	var output []responses.ResponseOutputItemUnion
	err := json.Unmarshal([]byte(`[{"type":"reasoning","id":"rs_0","summary":[]},
		{"type":"reasoning","id":"rs_1","summary":[],"status":null,"content":null,"encrypted_content":"x"},
		{"type":"message","id":"msg_1","phase":"commentary","content":[{"type":"output_text","text":"Let me see."}]},
		{"type":"message","id":"msg_2","phase":"final_answer","content":[{"type":"output_text","text":"7"}]}]`), &output)
	var got model.Reply
	if err := errors.Join(err, at(t, "http://localhost").readOutput(output, &got)); err != nil || got.Text != "7" || string(got.State) != state {
		t.Fatalf("got %q with %s, %v", got.Text, got.State, err)
	}
	sent, _ := jsonv.Decode(jsonv.Encode(assistantItems(model.Message{Text: "[masked]", State: got.State})))
	want, _ := jsonv.Decode([]byte(`[{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"x"},
		{"type":"message","role":"assistant","phase":"commentary","content":"Let me see."},
		{"type":"message","role":"assistant","phase":"final_answer","content":"[masked]"}]`))
	if diff := cmp.Diff(want, sent); diff != "" {
		t.Error(diff)
	}
}

func TestCompatibleServers(t *testing.T) {
	for body, want := range map[string]string{
		`{"choices":[{"message":{"tool_calls":[{"function":{"name":"t","arguments":{"id":9007199254740993}}}]}}]}`: `{"id":9007199254740993}`,
		`{"choices":[{"finish_reason":"error","error":{"code":429,"message":"slow"}}]}`:                            "openai: HTTP 429: slow",
		`null`:           "openai: the reply is empty: it has no choices",
		`{"choices":[]}`: "openai: the reply is empty: it has no choices",
		`{"error":{"code":502,"message":"upstream"}}`: "openai: HTTP 502: upstream",
	} {
		s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, body)
		}))
		got, err := at(t, s.URL).Complete(t.Context(), model.Request{Messages: hello})
		s.Close()
		if (err != nil && err.Error() != want) || (err == nil && got.Calls[0].Args != want) {
			t.Errorf("%s: got %+v, %v", body, got, err)
		}
	}
}

// Nothing is sent: Ask gets a function that only looks.
func TestKnownServersNeedNoRefusal(t *testing.T) {
	for url, want := range map[string][]hosted.Quirk{
		"https://api.openai.com/v1":                               {"few tools", newLimit},
		"https://shop.openai.azure.com/openai/v1":                 {newLimit},
		"https://generativelanguage.googleapis.com/v1beta/openai": {pdfAsPicture, signedCalls},
		"https://api.mistral.ai/v1":                               {pdfAsDocument, mistralIDs, alternate},
		"https://api.deepseek.com":                                {hosted.NoFormat, alwaysReasoned},
		"https://australia.example/v1":                            nil,
		"https://api.openai.com.example/v1":                       nil,
	} {
		_, _ = at(t, url).server.Ask(t.Context(), model.Request{}, rules, func(_ model.Request, quirks hosted.Quirks) (model.Reply, error) {
			maps.DeleteFunc(quirks, func(_ hosted.Quirk, on bool) bool { return !on })
			if got := slices.Sorted(maps.Keys(quirks)); !slices.Equal(got, want) {
				t.Errorf("%s: got %q, want %q", url, got, want)
			}
			return model.Reply{}, nil
		})
	}
}
