// Package anthropic is the provider for Anthropic's Messages API.
package anthropic

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/paraph-go/paraph/activities/internal/hosted"
	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/edge/catalog"
)

type provider struct {
	server   hosted.Server
	settings graph.Model
	messages sdk.MessageService
}

// New returns the provider for m.
func New(m graph.Model) (model.Provider, error) {
	endpoint, err := catalog.ResolveModel(m)
	if err != nil {
		return nil, err
	}
	server := hosted.Server{Endpoint: endpoint}
	// A service made alone, unlike the SDK's client, looks for no credential or profile.
	opts := []option.RequestOption{
		option.WithBaseURL(endpoint.URL.String()),
		option.WithHTTPClient(server),
		option.WithMaxRetries(0),
		option.WithoutOpenTelemetry(), // its spans can hold prompts, and those hold noLog values
	}
	if endpoint.Key != "" {
		opts = append(opts, option.WithAPIKey(endpoint.Key))
	}
	return &provider{server: server, settings: m, messages: sdk.NewMessageService(opts...)}, nil
}

func (p *provider) Complete(ctx context.Context, req model.Request) (model.Reply, error) {
	return p.server.Ask(ctx, req, rules, func(req model.Request, quirks hosted.Quirks) (model.Reply, error) {
		msg, err := p.stream(ctx, p.params(req, quirks), req.OnText)
		if err == nil {
			err = p.unfinished(msg)
		}
		if err != nil {
			return model.Reply{}, err
		}
		return replyOf(msg, quirks[hosted.NoReasoning]), nil
	})
}

func replyOf(msg *sdk.Message, fresh bool) model.Reply {
	u := msg.Usage
	reply := model.Reply{State: stateOf(msg.Content, fresh), Model: msg.Model, Usage: model.Usage{
		Input: int(u.InputTokens + u.CacheCreationInputTokens + u.CacheReadInputTokens), Cached: int(u.CacheReadInputTokens),
		Output: int(u.OutputTokens), Reasoning: int(u.OutputTokensDetails.ThinkingTokens),
	}}
	for _, block := range msg.Content {
		switch block.Type {
		case blockText:
			reply.Text += block.Text
		case blockToolUse:
			reply.Calls = append(reply.Calls, model.Call{ID: block.ID, Name: block.Name, Args: string(block.Input)})
		}
	}
	return reply
}

// stream gathers a whole reply. The SDK allows a long call only as a stream.
func (p *provider) stream(ctx context.Context, params sdk.MessageNewParams, onText func(string)) (*sdk.Message, error) {
	events := p.messages.NewStreaming(ctx, params)
	defer func() { _ = events.Close() }() // only read
	var msg sdk.Message
	// Accumulate turns arguments that are not JSON into {}, which could run as a valid call.
	written := map[int64][]byte{}
	complete := false
	for events.Next() {
		event := events.Current()
		if err := msg.Accumulate(event); err != nil {
			return nil, err
		}
		if event.Delta.PartialJSON != "" && event.Type == "content_block_delta" {
			written[event.Index] = append(written[event.Index], event.Delta.PartialJSON...)
		}
		if text := event.Delta.Text + event.ContentBlock.Text; text != "" && onText != nil {
			onText(text)
		}
		complete = complete || event.Type == "message_stop"
	}
	if refusal, ok := errors.AsType[*sdk.Error](events.Err()); ok {
		return nil, p.server.LateRefusal([]byte(refusal.RawJSON()), http.StatusInternalServerError)
	}
	if !complete {
		return nil, cmp.Or(events.Err(), errors.New("the stream ended in mid-reply"))
	}
	for i := range msg.Content {
		if args, ok := written[int64(i)]; ok {
			msg.Content[i].Input = args
		}
	}
	return &msg, nil
}

func (p *provider) unfinished(msg *sdk.Message) error {
	switch msg.StopReason {
	case sdk.StopReasonEndTurn, sdk.StopReasonToolUse, sdk.StopReasonStopSequence:
		return nil
	case sdk.StopReasonRefusal:
		return p.server.Errorf("the model refused: %s", cmp.Or(msg.StopDetails.Explanation, "it gave no reason"))
	case sdk.StopReasonMaxTokens:
		return p.server.Errorf("the reply was cut off at the token limit: raise the model's maxTokens")
	case sdk.StopReasonModelContextWindowExceeded:
		return p.server.Errorf("%s: the reply was cut off at its end", hosted.Outgrown)
	case sdk.StopReasonSchemaEnforcementFailed:
		return p.server.Passing("the reply did not fit the schema, and the provider withdrew it")
	default:
		return p.server.Errorf("the reply was cut off (stop reason %q)", msg.StopReason)
	}
}
