package providers_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/activities/internal/providers"
	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

var (
	hello = model.Message{Role: model.User, Text: "hi"}
	done  = modeltest.Reply{Text: "Done."}
	fetch = []model.Tool{{Name: "web.fetch", Description: "Fetches.", Input: []byte(`{"type":"object","properties":{"id":{"type":"integer"},"a":{"type":"string"}}}`)}}
)

func try(t *testing.T, m graph.Model, req model.Request) (model.Reply, error) {
	t.Helper()
	p, err := providers.New(m, "")
	if err != nil {
		t.Fatal(err)
	}
	return p.Complete(t.Context(), req)
}

func ask(t *testing.T, m graph.Model, req model.Request) model.Reply {
	t.Helper()
	reply, err := try(t, m, req)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

// carryOn adds a reply to a conversation as a run does, with a result for each call.
func carryOn(req *model.Request, reply model.Reply) {
	req.Messages = append(slices.Clip(req.Messages), model.Message{Role: model.Assistant, Text: reply.Text, Calls: reply.Calls, State: reply.State})
	for _, c := range reply.Calls {
		req.Messages = append(req.Messages, model.Message{Role: model.ToolResult, CallID: c.ID, Text: "ok"})
	}
}

// A peer is an API and, for Chat Completions, whose it is.
type peer struct {
	api     modeltest.API
	dialect modeltest.Dialect
}

// eachPeer runs a test on the three APIs, and on each compatible server. Nothing tells
// a provider which of the latter it has met, so it must learn from their refusals.
func eachPeer(t *testing.T, test func(t *testing.T, p peer, serve func(...modeltest.Reply) (*modeltest.Server, graph.Model))) {
	var peers []peer
	for _, api := range modeltest.APIs {
		peers = append(peers, peer{api: api})
	}
	for _, d := range modeltest.Compatible {
		peers = append(peers, peer{modeltest.Chat, d})
	}
	for _, p := range peers {
		t.Run(cmp.Or(string(p.dialect), string(p.api)), func(t *testing.T) {
			test(t, p, func(replies ...modeltest.Reply) (*modeltest.Server, graph.Model) {
				s := modeltest.New(t, replies...).Speak(p.dialect)
				if p.dialect != modeltest.OpenAI {
					s.ExpectRefusals()
				}
				return s, s.Model(p.api)
			})
		})
	}
}

var cacheMark = regexp.MustCompile(`,"cache_control":{"type":"ephemeral"}|"cache_control":{"type":"ephemeral"},`)

// said returns the messages of a request as they were sent, without the list's closing bracket.
func said(r modeltest.Request) []byte {
	var body struct{ Messages, Input json.RawMessage }
	_ = json.Unmarshal(cacheMark.ReplaceAll(r.Body, nil), &body)
	return bytes.TrimSuffix(append(body.Messages, body.Input...), []byte("]"))
}

func TestReasoningGoesBackAndRequestsOnlyGrow(t *testing.T) {
	eachPeer(t, func(t *testing.T, p peer, serve func(...modeltest.Reply) (*modeltest.Server, graph.Model)) {
		call := modeltest.Call{Name: "web__fetch", Args: `{"id": 9007199254740993}`}
		s, m := serve(
			modeltest.Reply{Thinking: "a < b", Text: "Mail ada@example.com", Calls: []modeltest.Call{call, call}, Model: "m-1", Cached: 4, Reasoning: 3},
			modeltest.Reply{Thinking: "so", Calls: []modeltest.Call{call}}, done, done)
		m.Effort, m.MaxTokens = "low", 999
		req := model.Request{System: "sys", Tools: fetch, Messages: []model.Message{hello}}
		got := ask(t, m, req)
		usage := model.Usage{Input: modeltest.InputTokens, Output: modeltest.OutputTokens, Cached: 4, Reasoning: 3}
		if got.Text != "Mail ada@example.com" || got.Model != "m-1" || got.Usage != usage || got.Calls[1].Name != "web.fetch" || got.Calls[1].Args != call.Args {
			t.Fatalf("got %+v", got)
		}
		// The run masks text, spells arguments its own way, and may replace an ID.
		got.Text, got.Calls[0].Args, got.Calls[1].ID = "Mail [EMAIL_1]", `{"id":9007199254740993}`, strings.Repeat("x", 64)
		carryOn(&req, got)
		carryOn(&req, ask(t, m, req))
		ask(t, m, req)
		// Another worker reads the state back in another spelling.
		for i, message := range req.Messages {
			if message.State != nil {
				req.Messages[i].State = []byte(strings.ReplaceAll(jsonv.Text(message.State), `":`, `": `))
			}
		}
		ask(t, m, req)

		sent := s.Requests()
		if !bytes.HasPrefix(said(sent[1]), said(sent[0])) || !bytes.HasPrefix(said(sent[2]), said(sent[1])) || !bytes.Equal(sent[2].Body, sent[3].Body) {
			t.Errorf("the requests differ:\n%s\n%s\n%s\n%s", sent[0].Body, sent[1].Body, sent[2].Body, sent[3].Body)
		}
		turn, shown := sent[2].Messages[2], p != peer{api: modeltest.Chat}
		if (turn.Thinking == "a < b") != shown || turn.Content != got.Text || sent[2].Effort != "low" || sent[2].System() != "sys" {
			t.Errorf("sent %s", sent[2].Body)
		}
	})
}

func TestTurnsOfAnotherModelAndEmptyOnes(t *testing.T) {
	eachPeer(t, func(t *testing.T, _ peer, serve func(...modeltest.Reply) (*modeltest.Server, graph.Model)) {
		_, m := serve(modeltest.Reply{Thinking: "hmm"}, done)
		m.Thinking = 2048
		req := model.Request{Tools: fetch, Messages: []model.Message{hello}}
		carryOn(&req, model.Reply{Calls: []model.Call{{ID: "toolu_01", Name: "gone tool", Args: "{}"}}, State: []byte(`{"format":"other/1","blocks":7}`)})
		req.Messages[2].Text, req.Messages[2].Failed = "", true
		got := ask(t, m, req)
		if got.Text != "" || got.Calls != nil || got.State != nil || got.Usage.Input != modeltest.InputTokens {
			t.Errorf("got %+v", got)
		}
		carryOn(&req, got)
		req.Messages = append(req.Messages, hello)
		ask(t, m, req)
	})
}

func TestAConversationMovesBetweenAPIs(t *testing.T) {
	s := modeltest.NewFunc(t, func(modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Thinking: "hmm", Extra: map[string]any{"reasoning": "hmm"}, Calls: []modeltest.Call{{Name: "web__fetch"}}}
	})
	req := model.Request{Tools: fetch, Messages: []model.Message{hello}}
	for _, api := range modeltest.APIs {
		carryOn(&req, ask(t, s.Model(api), req))
	}
	if last := s.Requests()[2]; len(last.Results()) != 2 || bytes.Contains(last.Body, []byte("hmm")) {
		t.Errorf("sent %s", last.Body)
	}
}

// A value that is found later is masked in earlier messages too, and Anthropic binds thinking to those.
func TestRefusedReasoningIsLeftOut(t *testing.T) {
	s := modeltest.NewFunc(t, func(r modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Thinking: fmt.Sprint("thought ", r.Index), Calls: []modeltest.Call{{Name: "web__fetch"}}}
	}).ExpectRefusals()
	m, req := s.Model(modeltest.Anthropic), model.Request{Tools: fetch, Messages: []model.Message{hello}}
	carryOn(&req, ask(t, m, req))
	req.Messages[0].Text = "[NAME_1]"
	carryOn(&req, ask(t, m, req))
	ask(t, m, req)
	if last := s.Requests()[2].Messages; len(s.Refused()) != 1 || last[1].Thinking != "" || last[3].Thinking != "thought 1" {
		t.Errorf("sent %+v after the refusals %q", last, s.Refused())
	}

	m, req.Messages = s.Model(modeltest.Responses), []model.Message{hello}
	carryOn(&req, ask(t, m, req))
	m.Model = "renamed"
	if ask(t, m, req); len(s.Refused()) != 2 {
		t.Errorf("the refusals are %q", s.Refused())
	}
}

func TestFiles(t *testing.T) {
	picture := model.File{Name: "a.gif", Type: "image/gif", Data: []byte("GIF89a\x00\xff")}
	pdf := model.File{Name: "scan", Type: "application/pdf", Data: []byte("%PDF-1.7\x00\xff")}
	eachPeer(t, func(t *testing.T, p peer, serve func(...modeltest.Reply) (*modeltest.Server, graph.Model)) {
		s, m := serve(done)
		req := model.Request{Tools: fetch, Messages: []model.Message{{Role: model.User, Files: []model.File{pdf, picture}}}}
		carryOn(&req, model.Reply{Calls: []model.Call{{ID: "a", Name: "web.fetch", Args: "{}"}, {ID: "b", Name: "web.fetch", Args: "{}"}}})
		req.Messages[2].Files, req.Messages[3].Files = []model.File{picture}, []model.File{pdf}
		_, err := try(t, m, req)
		if slices.Contains([]modeltest.Dialect{modeltest.DeepSeek, modeltest.Groq, modeltest.VLLM, modeltest.Ollama}, p.dialect) {
			if e, ok := errors.AsType[*model.Error](err); !ok || e.Temporary || !strings.Contains(e.Message, "a model that reads this kind of file") {
				t.Errorf("got %v", err)
			}
			return
		} else if err != nil {
			t.Fatal(err, s.Refused())
		}
		if got := s.Requests()[0].Files(); !slices.EqualFunc(got, []model.File{pdf, picture, picture, pdf}, func(a modeltest.File, b model.File) bool {
			return a.Type == b.Type && bytes.Equal(a.Data, b.Data)
		}) {
			t.Errorf("the server got %q", got)
		}
	})
}

func TestAnAnswersSchemaIsEnforcedOrTold(t *testing.T) {
	wide := map[string]any{}
	for i := range 30 {
		wide[fmt.Sprint("p", i)] = map[string]string{"type": "string"}
	}
	eachPeer(t, func(t *testing.T, p peer, serve func(...modeltest.Reply) (*modeltest.Server, graph.Model)) {
		s, m := serve(done)
		s.ExpectRefusals()
		ask(t, m, model.Request{Messages: []model.Message{hello}, Schema: jsonv.Encode(map[string]any{"type": "object", "properties": wide})})
		refuses := p.api == modeltest.Anthropic || p.dialect == modeltest.DeepSeek || p.dialect == modeltest.Groq
		if sent := s.Requests()[0]; (sent.Schema == nil) != refuses || !strings.Contains(sent.System(), `"p29"`) {
			t.Errorf("sent %s", sent.Body)
		}
	})
}

func TestOpenAIModelsBehindAnotherAddress(t *testing.T) {
	s := modeltest.New(t, done, done, done).ExpectRefusals()
	req := model.Request{Tools: fetch, Messages: []model.Message{hello}}
	for i, c := range []struct{ name, api, want string }{
		{"gpt-6-sol", "", `"max_output_tokens":99`}, {"o3", "", `"max_completion_tokens":99`}, {"gpt-4.1", "responses", `"store":false`},
	} {
		ask(t, graph.Model{Provider: "openai", Model: c.name, BaseURL: s.URL, API: c.api, MaxTokens: 99}, req)
		if body := s.Requests()[i].Body; !bytes.Contains(body, []byte(c.want)) {
			t.Errorf("sent %s", body)
		}
	}
	_, err := try(t, graph.Model{Provider: "openai", Model: "gpt-6-sol", BaseURL: s.URL, API: "chat"}, req)
	if err == nil || !strings.Contains(err.Error(), "set the model's api to responses") {
		t.Errorf("got %v", err)
	}
}

func TestGarbledCalls(t *testing.T) {
	for want, reply := range map[string]modeltest.Reply{
		"did not match":           {Status: http.StatusBadRequest, Code: "tool_use_failed", Text: "parameters did not match schema"},
		"error parsing tool call": {Status: http.StatusInternalServerError, Text: "error parsing tool call: invalid character"},
		"malformed":               {Finish: "function_call_filter: MALFORMED_FUNCTION_CALL"},
	} {
		got := ask(t, modeltest.New(t, reply).Model(modeltest.Chat), model.Request{Tools: fetch, Messages: []model.Message{hello}})
		if !strings.Contains(got.Garbled, want) || got.Text != "" || got.Calls != nil {
			t.Errorf("got %+v, want %q", got, want)
		}
	}
}

func TestRepliesOfNoUse(t *testing.T) {
	for _, c := range []struct {
		reply     modeltest.Reply
		want      string
		temporary bool
	}{
		{modeltest.Reply{Refusal: "No."}, "refused: No.", false},
		{modeltest.Reply{Text: "So", Finish: "content_filter"}, "", false},
		{modeltest.Reply{Calls: []modeltest.Call{{Name: "t", Args: "{}"}}, Finish: "length"}, "maxTokens", false},
		{modeltest.Reply{Late: true, Status: 529, Text: "Overloaded"}, "Overloaded", true},
		{modeltest.Reply{Late: true, Status: 429, Text: "Slow down"}, "HTTP 429", true},
		{modeltest.Reply{Late: true, Status: 400, Text: "Blocked"}, "Blocked", false},
		{modeltest.Reply{Late: true, Status: 429, Code: "billing_error", Text: "Pay"}, "used up", false},
	} {
		for _, api := range modeltest.APIs {
			_, err := try(t, modeltest.New(t, c.reply).Model(api), model.Request{Messages: []model.Message{hello}})
			if e, ok := errors.AsType[*model.Error](err); !ok || e.Temporary != c.temporary || e.Silent || !strings.Contains(e.Message, c.want) {
				t.Errorf("%s: got %#v, want %q", api, err, c.want)
			}
		}
	}
}

// Made whole, they could run as a valid call.
func TestBrokenArgumentsStayBroken(t *testing.T) {
	for _, api := range modeltest.APIs {
		s := modeltest.New(t, modeltest.Reply{Calls: []modeltest.Call{{Name: "web__fetch", Args: `{"id":`}}})
		if got := ask(t, s.Model(api), model.Request{Tools: fetch, Messages: []model.Message{hello}}); got.Calls[0].Args != `{"id":` {
			t.Errorf("%s: got %+v", api, got)
		}
	}
}
