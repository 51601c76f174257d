// Package anthropic is the provider for Anthropic's Messages API.
package anthropic

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/shared"

	"github.com/paraph-go/paraph/activities/internal/hosted"
	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/binding"
)

// statusOf gives an error that comes in mid-stream the status it would have had before.
var statusOf = map[shared.ErrorType]int{
	shared.ErrorTypeInvalidRequestError: http.StatusBadRequest,
	shared.ErrorTypeAuthenticationError: http.StatusUnauthorized,
	shared.ErrorTypeBillingError:        http.StatusPaymentRequired,
	shared.ErrorTypePermissionError:     http.StatusForbidden,
	shared.ErrorTypeNotFoundError:       http.StatusNotFound,
	shared.ErrorTypeRateLimitError:      http.StatusTooManyRequests,
	shared.ErrorTypeOverloadedError:     529,
}

type provider struct {
	server   hosted.Server
	settings graph.Model
	messages sdk.MessageService
}

// New returns the provider for m.
func New(m graph.Model) (model.Provider, error) {
	endpoint, err := binding.Resolve(m)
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
	names := hosted.NewNames(req.Tools)
	msg, err := p.stream(ctx, p.params(req, names))
	if err != nil {
		return model.Reply{}, p.server.Failure(ctx, err)
	}
	if err := p.unfinished(msg); err != nil {
		return model.Reply{}, err
	}
	u := msg.Usage
	reply := model.Reply{
		State: stateOf(msg.Content),
		Model: cmp.Or(msg.Model, p.server.Model),
		Usage: model.Usage{Input: int(u.InputTokens + u.CacheCreationInputTokens + u.CacheReadInputTokens), Output: int(u.OutputTokens)},
	}
	for _, block := range msg.Content {
		switch block.Type {
		case blockText:
			reply.Text += block.Text
		case blockToolUse:
			reply.Calls = append(reply.Calls, model.Call{ID: block.ID, Name: names.Real(block.Name), Args: cmp.Or(string(block.Input), "{}")})
		}
	}
	if strings.TrimSpace(reply.Text) == "" && len(reply.Calls) == 0 {
		return model.Reply{}, p.server.Errorf("the reply is empty: it has no text and no tool call")
	}
	return reply, nil
}

// stream gathers a whole reply. The SDK allows a long call only as a stream.
func (p *provider) stream(ctx context.Context, params sdk.MessageNewParams) (*sdk.Message, error) {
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
		complete = complete || event.Type == "message_stop"
	}
	if refusal, ok := errors.AsType[*sdk.Error](events.Err()); ok {
		return nil, p.server.Refusal(cmp.Or(statusOf[refusal.Type()], http.StatusInternalServerError), nil, []byte(refusal.RawJSON()))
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
		return p.server.Errorf("the reply was cut off at the end of the model's context window: shorten the conversation")
	case sdk.StopReasonSchemaEnforcementFailed:
		failure := p.server.Errorf("the reply did not fit the schema, and the provider withdrew it")
		failure.Temporary = true
		return failure
	default:
		return p.server.Errorf("the reply was cut off (stop reason %q)", msg.StopReason)
	}
}
