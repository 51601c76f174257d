// Package openai is the provider for OpenAI's Chat Completions API and for the
// servers that copy it, such as Ollama, vLLM and llama.cpp.
package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/paraph-go/paraph/activities/internal/hosted"
	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/binding"
	"github.com/paraph-go/paraph/internal/jsonv"
)

type provider struct {
	server   hosted.Server
	settings graph.Model
	chat     sdk.ChatCompletionService
}

// New returns the provider for m.
func New(m graph.Model) (model.Provider, error) {
	endpoint, err := binding.Resolve(m)
	if err != nil {
		return nil, err
	}
	server := hosted.Server{Endpoint: endpoint}
	// A service made alone, unlike the SDK's client, reads nothing from the environment.
	chat := sdk.NewChatCompletionService(
		option.WithBaseURL(endpoint.URL.String()),
		option.WithAPIKey(endpoint.Key),
		option.WithHTTPClient(server),
		option.WithMaxRetries(0),
	)
	return &provider{server: server, settings: m, chat: chat}, nil
}

func (p *provider) Complete(ctx context.Context, req model.Request) (model.Reply, error) {
	names := hosted.NewNames(req.Tools)
	completion, err := p.chat.New(ctx, p.params(req, names))
	if err != nil {
		return model.Reply{}, p.server.Failure(ctx, err)
	}
	if completion == nil || len(completion.Choices) == 0 {
		return model.Reply{}, p.noChoice(completion)
	}
	choice := completion.Choices[0]
	msg := choice.Message
	switch {
	case msg.Refusal != "":
		return model.Reply{}, p.server.Errorf("the model refused: %s", msg.Refusal)
	case choice.FinishReason == "content_filter":
		return model.Reply{}, p.server.Errorf("the provider's content filter stopped the reply")
	case choice.FinishReason == "length":
		return model.Reply{}, p.server.Errorf("the reply was cut off at the token limit: raise the model's maxTokens, or shorten the conversation")
	case choice.FinishReason == "error" || choice.FinishReason == "abort":
		return model.Reply{}, p.server.Errorf("the reply was cut off by the server (finish reason %q)", choice.FinishReason)
	case strings.TrimSpace(msg.Content) == "" && len(msg.ToolCalls) == 0:
		return model.Reply{}, p.server.Errorf("the reply is empty: it has no text and no tool call")
	}
	reply := model.Reply{
		Text:  msg.Content,
		State: stateOf(msg),
		Model: cmp.Or(completion.Model, p.server.Model),
		Usage: model.Usage{Input: int(completion.Usage.PromptTokens), Output: int(completion.Usage.CompletionTokens)},
	}
	for _, call := range msg.ToolCalls {
		reply.Calls = append(reply.Calls, model.Call{ID: call.ID, Name: names.Real(call.Function.Name), Args: arguments(call)})
	}
	return reply, nil
}

// noChoice reads the failure that a gateway reports in the body once it has sent 200.
func (p *provider) noChoice(completion *sdk.ChatCompletion) error {
	var body struct{ Error *struct{ Code json.Number } }
	if completion != nil {
		_ = json.Unmarshal([]byte(completion.RawJSON()), &body) // a code that is no status stays unset
	}
	if body.Error == nil {
		return p.server.Errorf("the reply is empty: it has no choices")
	}
	status, err := body.Error.Code.Int64()
	if err != nil {
		status = http.StatusOK
	}
	return p.server.Refusal(int(status), nil, []byte(completion.RawJSON()))
}

// arguments allows for compatible servers, which may send an object in place of its text, or nothing for no arguments.
func arguments(call sdk.ChatCompletionMessageToolCallUnion) string {
	raw := json.RawMessage(call.Function.JSON.Arguments.Raw())
	if jsonv.Type(raw) == "object" {
		return string(raw)
	}
	return cmp.Or(call.Function.Arguments, "{}")
}
