package providers_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

type serving = func(...modeltest.Reply) (*modeltest.Server, graph.Model)

func TestAStreamGivesTheSameReplyAndItsReasoningGoesBack(t *testing.T) {
	eachPeer(t, func(t *testing.T, p peer, serve serving) {
		reply := modeltest.Reply{Text: "Let me look.", Thinking: "Two calls will do.", Cached: 4, Reasoning: 2,
			Calls: []modeltest.Call{{Name: "web__fetch", Args: `{"id":1}`}, {Name: "web__fetch", Args: `{"id":2}`}}}
		_, m := serve(reply)
		req := model.Request{Messages: []model.Message{hello}, Tools: fetch}
		want := ask(t, m, req)

		var chunks []string
		req.OnText = func(text string) { chunks = append(chunks, text) }
		_, m = serve(reply, done)
		got := ask(t, m, req)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("the reply (-whole +streamed):\n%s", diff)
		}
		carryOn(&req, got)
		ask(t, m, req) // the server checks the reasoning and its signature
		// Mistral behind another name refuses stream_options, and so answers whole.
		if got := strings.Join(chunks, "|"); got != "Let| me| look.|Done." && p.dialect != modeltest.Mistral {
			t.Errorf("streamed %q", got)
		}
	})
}

func TestStreamsThatGoWrong(t *testing.T) {
	req := model.Request{Messages: []model.Message{hello}, OnText: func(string) {}}
	for _, api := range modeltest.APIs {
		s := modeltest.New(t, modeltest.Reply{Text: "Half of", Broken: true}, modeltest.Reply{Text: "Half of", Finish: "length"}, modeltest.Reply{Text: "Plain.", Whole: true})
		for _, temporary := range []bool{true, false} {
			_, err := try(t, s.Model(api), req)
			if fault, ok := errors.AsType[*model.Error](err); !ok || fault.Temporary != temporary {
				t.Errorf("%s: got %#v, want a failure with Temporary %v", api, err, temporary)
			}
		}
		if got := ask(t, s.Model(api), req); got.Text != "Plain." || got.Usage.Input != modeltest.InputTokens {
			t.Errorf("%s: a whole answer gave %+v", api, got)
		}
		if api == modeltest.Anthropic {
			continue
		}
		s = modeltest.New(t, modeltest.Reply{Status: 400, Text: "Your organization must be verified to stream this model."}, done)
		if got := ask(t, s.Model(api), req); got.Text != done.Text || !s.Requests()[0].Stream || s.Requests()[1].Stream {
			t.Errorf("%s: a server that refuses to stream gave %+v", api, got)
		}
	}
}

func TestWaysOfCuttingCalls(t *testing.T) {
	const one, two = `"function":{"name":"a","arguments":"{\"n\":1}"}`, `"function":{"name":"a","arguments":"{\"n\":2}"}`
	const head, tail = `"function":{"name":"a","arguments":"{\"n\""}`, `"function":{"arguments":":1}"}`
	for name, parts := range map[string][]string{
		"one index":        {`"index":0,"id":"x",` + one, `"index":0,"id":"y",` + two},
		"no index, no ID":  {`"id":"",` + one, `"id":"",` + two},
		"interleaved":      {`"index":0,"id":"x",` + head, `"index":1,"id":"y",` + two, `"index":0,` + tail},
		"a new ID in each": {`"index":0,"id":"x",` + head, `"index":0,"id":"z",` + tail, `"index":1,"id":"y",` + two},
		"the name in each": {`"index":0,"id":"x",` + head, `"index":0,"function":{"name":"a","arguments":":1}"}`, `"index":0,"function":{"name":"a","arguments":""}`, `"index":1,"id":"y",` + two},
	} {
		s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
			for _, part := range parts {
				_, _ = fmt.Fprintf(w, ": busy\r\n\r\ndata: {\"choices\":[{\"delta\":{\"tool_calls\":[{%s}]}}]}\r\n\r\n", part)
			}
			_, _ = fmt.Fprint(w, "data: [DONE]\n\n")
		}))
		got := ask(t, graph.Model{Provider: "openai", Model: "m", BaseURL: s.URL}, model.Request{Messages: []model.Message{hello}, OnText: func(string) {}}).Calls
		if s.Close(); len(got) != 2 || got[0].Args != `{"n":1}` || got[1].Args != `{"n":2}` || got[0].Name+got[1].Name != "aa" {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestAConversationWithOtherToolsOrNone(t *testing.T) {
	eachPeer(t, func(t *testing.T, _ peer, serve serving) {
		for _, tools := range [][]model.Tool{nil, {{Name: "refund"}}} {
			req := model.Request{Messages: []model.Message{hello}, Tools: tools}
			carryOn(&req, model.Reply{Calls: []model.Call{{ID: "call_1", Name: "web.fetch", Args: `{"id":77}`}, {ID: "call_2", Name: "web.fetch", Args: `{}`}}})
			req.Messages[2].Text = "delivered"
			req.Messages = append(req.Messages, model.Message{Role: model.User, Text: "And now?"})
			s, m := serve(done)
			ask(t, m, req)
			if sent := string(s.Requests()[0].Body); !strings.Contains(sent, "77") || !strings.Contains(sent, "delivered") {
				t.Errorf("the call or its result is missing from %s", sent)
			}
		}
	})
}

func TestAConversationThatOutgrowsTheContext(t *testing.T) {
	for words, status := range map[string]int{
		"This model's maximum context length is 128000 tokens. However, your messages resulted in 130128 tokens (128 in the functions).": 400,
		"Your input exceeds the context window of this model.":                                                                           400,
		"prompt is too long: 213462 tokens > 200000 maximum":                                                                             400,
		"input length and `max_tokens` exceed context limit: 190000 + 16000 > 200000":                                                    400,
		"The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)":                                         400,
		"Prompt contains 40000 tokens, too large for model with 32768 maximum context length":                                            400,
		"The decoder prompt (length 9000) is longer than the maximum model length of 8192.":                                              400,
		"This model's maximum prompt length is 131072 but the request contains 537812 tokens":                                            400,
		"Please reduce the length of the messages or completion.":                                                                        400,
		"the request exceeds the available context size, try increasing it":                                                              500,
	} {
		for _, api := range modeltest.APIs {
			s := modeltest.New(t, modeltest.Reply{Status: status, Text: words}, modeltest.Reply{Status: status, Text: words, Late: true})
			for range 2 {
				_, err := try(t, s.Model(api), model.Request{Messages: []model.Message{hello}})
				if fault, ok := errors.AsType[*model.Error](err); !ok || fault.Temporary || !strings.Contains(fault.Message, "outgrown the model's context window") {
					t.Errorf("%s, of %q: got %v", api, words, err)
				}
			}
		}
	}
}
