package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"

	sdk "github.com/openai/openai-go/v3"

	"github.com/paraph-go/paraph/activities/internal/hosted"
	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// completion is a reply of Chat Completions, in the forms that compatible servers add to the SDK's.
type completion struct {
	Model   string
	Error   json.RawMessage
	Choices []struct {
		Finish  string `json:"finish_reason"`
		Error   json.RawMessage
		Message json.RawMessage
	}
	Usage chatUsage
}

type chatMessage struct {
	// Content is a string, or a list of parts.
	Content json.RawMessage
	Refusal string
	Calls   []struct {
		ID       string
		Function struct {
			Name      string
			Arguments json.RawMessage
		}
	} `json:"tool_calls"`
}

// converse makes one request to Chat Completions.
func (p *provider) converse(ctx context.Context, req model.Request, quirks hosted.Quirks) (model.Reply, error) {
	params, stream := p.chatParams(req, quirks), req.OnText != nil && !quirks[noStream]
	if stream && !strings.HasSuffix(p.server.URL.Hostname(), ".mistral.ai") { // it refuses the option, and always reports usage
		params.StreamOptions.IncludeUsage = sdk.Bool(true)
	}
	var resp *http.Response
	if _, err := p.chat.New(ctx, params, asking(&resp, stream)...); err != nil {
		return model.Reply{}, err
	}
	answer, err := gather(resp, &chatStream{p: p}, req.OnText)
	if err != nil {
		return model.Reply{}, err
	}
	var c completion
	_ = json.Unmarshal(answer, &c) // a field in another form stays unset
	// A gateway reports a failure in the body once it has sent 200.
	if len(c.Choices) == 0 && jsonv.Type(c.Error) != "null" {
		return model.Reply{}, p.server.LateRefusal(c.Error, http.StatusBadRequest)
	} else if len(c.Choices) == 0 {
		return model.Reply{}, p.server.Errorf("the reply is empty: it has no choices")
	}
	choice := c.Choices[0]
	var msg chatMessage
	_ = json.Unmarshal(choice.Message, &msg) // likewise
	reply := model.Reply{Model: c.Model, Usage: c.Usage.counted()}
	switch {
	case jsonv.Type(choice.Error) == "object":
		return model.Reply{}, p.server.LateRefusal(choice.Error, http.StatusBadGateway)
	case msg.Refusal != "":
		return model.Reply{}, p.server.Errorf("the model refused: %s", msg.Refusal)
	case strings.Contains(strings.ToLower(choice.Finish), "malformed_function_call"): // Gemini
		reply.Garbled = "the function call was malformed"
		return reply, nil
	}
	if err := p.cutShort(choice.Finish); err != nil {
		return model.Reply{}, err
	}
	text, parts := splitContent(msg.Content)
	reply.Text, reply.State = text, chatStateOf(choice.Message, parts)
	for _, call := range msg.Calls {
		reply.Calls = append(reply.Calls, model.Call{ID: call.ID, Name: call.Function.Name, Args: arguments(call.Function.Arguments)})
	}
	return reply, nil
}

// arguments allows for compatible servers, which may send an object in place of its text, or nothing.
func arguments(raw json.RawMessage) string {
	if jsonv.Type(raw) == "null" {
		return ""
	}
	return jsonv.Text(raw)
}

type chatUsage struct {
	Input        int `json:"prompt_tokens"`
	Output       int `json:"completion_tokens"`
	Total        int `json:"total_tokens"`
	InputDetails struct {
		Cached int `json:"cached_tokens"`
	} `json:"prompt_tokens_details"`
	OutputDetails struct {
		Reasoning int `json:"reasoning_tokens"`
	} `json:"completion_tokens_details"`
	DeepSeekCached int `json:"prompt_cache_hit_tokens"`
	MistralCached  int `json:"num_cached_tokens"`
}

func (u chatUsage) counted() model.Usage {
	// Gemini counts thought in the total alone, and bills it as output.
	unlisted := max(u.Total-u.Input-u.Output, 0)
	return model.Usage{
		Input: u.Input, Cached: cmp.Or(u.InputDetails.Cached, u.DeepSeekCached, u.MistralCached),
		Output: u.Output + unlisted, Reasoning: cmp.Or(u.OutputDetails.Reasoning, unlisted),
	}
}
