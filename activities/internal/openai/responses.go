package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"

	"github.com/openai/openai-go/v3/responses"

	"github.com/paraph-go/paraph/activities/internal/hosted"
	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

const responsesFormat = "responses/1"

// The types of output item.
const (
	itemReasoning = "reasoning"
	itemMessage   = "message"
	itemCall      = "function_call"
)

// layout is the order of a reply's items. The reply's text and calls come from the run, so only their places are kept.
type layout struct {
	Format string `json:"format"`
	Items  []slot `json:"items"`
}

type slot struct {
	Type  string `json:"type"`
	Phase string `json:"phase,omitempty"`
	// Aside is the text of commentary that came before a final answer.
	Aside string `json:"aside,omitempty"`
	// Item is a whole reasoning item.
	Item extras `json:"item,omitempty"`
}

// reasoningKeys are those of a reasoning item that go back. The last two are OpenRouter's.
var reasoningKeys = []string{"type", "id", "summary", "content", "encrypted_content", "signature", "format"}

// respond makes one request to Responses.
func (p *provider) respond(ctx context.Context, req model.Request, quirks hosted.Quirks) (model.Reply, error) {
	var resp *http.Response
	if _, err := p.responses.New(ctx, p.responseParams(req, quirks), asking(&resp, req.OnText != nil && !quirks[noStream])...); err != nil {
		return model.Reply{}, err
	}
	var answer *responses.Response
	whole, err := gather(resp, &responseStream{p: p}, req.OnText)
	if err == nil {
		err = json.Unmarshal(whole, &answer)
	}
	switch {
	case err != nil:
		return model.Reply{}, err
	case answer != nil && (answer.Error.Code != "" || answer.Error.Message != ""):
		return model.Reply{}, p.server.LateRefusal([]byte(answer.Error.RawJSON()), http.StatusBadRequest)
	case answer == nil || answer.Status == "" && len(answer.Output) == 0:
		return model.Reply{}, p.server.Errorf("the answer is not one of the Responses API: check the model's baseURL, or set its api to chat")
	case answer.Status != "" && answer.Status != responses.ResponseStatusCompleted:
		reason := cmp.Or(answer.IncompleteDetails.Reason, string(answer.Status))
		return model.Reply{}, cmp.Or[error](p.cutShort(reason), p.server.Passing("the reply was not completed (%s)", reason))
	}
	u := answer.Usage
	reply := model.Reply{Model: answer.Model, Usage: model.Usage{
		Input: int(u.InputTokens), Cached: int(u.InputTokensDetails.CachedTokens),
		Output: int(u.OutputTokens), Reasoning: int(u.OutputTokensDetails.ReasoningTokens),
	}}
	if err := p.readOutput(answer.Output, &reply); err != nil {
		return model.Reply{}, err
	}
	return reply, nil
}

func (p *provider) readOutput(output []responses.ResponseOutputItemUnion, reply *model.Reply) error {
	final := false
	for _, item := range output {
		final = final || item.Phase == responses.ResponseOutputMessagePhaseFinalAnswer
	}
	l, plain := layout{Format: responsesFormat}, true
	for _, item := range output {
		s := slot{Type: item.Type, Phase: string(item.Phase)}
		switch item.Type {
		case itemReasoning:
			// With nothing but its ID, an item could be found only in the server's store.
			if item.EncryptedContent == "" && len(item.Content) == 0 {
				continue
			}
			s.Item = extrasOf(json.RawMessage(item.RawJSON()), reasoningKeys)
		case itemCall:
			reply.Calls = append(reply.Calls, model.Call{ID: item.CallID, Name: item.Name, Args: arguments(json.RawMessage(item.JSON.Arguments.Raw()))})
		case itemMessage:
			text := &reply.Text
			if final && item.Phase == responses.ResponseOutputMessagePhaseCommentary {
				text = &s.Aside
			}
			for _, part := range item.Content {
				if part.Refusal != "" {
					return p.server.Errorf("the model refused: %s", part.Refusal)
				}
				*text += part.Text
			}
		}
		l.Items, plain = append(l.Items, s), plain && s.Item == nil && s.Phase == ""
	}
	if !plain {
		reply.State = jsonv.Encode(l)
	}
	return nil
}
