package openai

import (
	"slices"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"
	"github.com/openai/openai-go/v3/shared"

	"github.com/paraph-go/paraph/activities/internal/hosted"
	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

type inputItem = responses.ResponseInputItemUnionParam

// responseParams holds the whole conversation, and asks the server to keep none of it: a run may wait for days.
func (p *provider) responseParams(req model.Request, quirks hosted.Quirks) responses.ResponseNewParams {
	system, enforce := p.format(req, quirks)
	params := responses.ResponseNewParams{Model: p.server.Model, Store: sdk.Bool(false), Instructions: unlessEmpty(system)}
	params.Reasoning.Effort = shared.ReasoningEffort(p.settings.Effort)
	if !quirks[neverReasons] {
		params.Include = []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent}
	}
	if p.settings.MaxTokens > 0 {
		params.MaxOutputTokens = sdk.Int(int64(p.settings.MaxTokens))
	}
	if t := p.settings.Temperature; t != nil {
		params.Temperature = sdk.Float(*t)
	}
	if enforce {
		params.Text.Format.OfJSONSchema = &responses.ResponseFormatTextJSONSchemaConfigParam{Name: "answer", Schema: hosted.Members(req.Schema), Strict: sdk.Bool(false)}
	}
	for _, t := range req.Tools {
		params.Tools = append(params.Tools, responses.ToolUnionParam{OfFunction: &responses.FunctionToolParam{
			Name: t.Name, Description: unlessEmpty(t.Description), Parameters: hosted.Members(t.Input), Strict: sdk.Bool(false),
		}})
	}
	for _, m := range req.Messages {
		params.Input.OfInputItemList = append(params.Input.OfInputItemList, inputItems(m)...)
	}
	return params
}

func inputItems(m model.Message) []inputItem {
	switch m.Role {
	case model.Assistant:
		return assistantItems(m)
	case model.ToolResult:
		result := responses.ResponseInputItemFunctionCallOutputParam{CallID: sdk.String(m.CallID)}
		if len(m.Files) == 0 {
			result.Output.OfString = sdk.String(resultText(m))
		} else {
			// The SDK has a second set of types for the same parts.
			param.SetJSON(jsonv.Encode(inputParts(resultText(m), m.Files)), &result.Output)
		}
		return []inputItem{{OfFunctionCallOutput: &result}}
	}
	user := responses.EasyInputMessageParam{Type: itemMessage, Role: responses.EasyInputMessageRoleUser}
	if len(m.Files) == 0 {
		user.Content.OfString = sdk.String(m.Text)
	} else {
		user.Content.OfInputItemContentList = inputParts(m.Text, m.Files)
	}
	return []inputItem{{OfMessage: &user}}
}

func inputParts(text string, files []model.File) (parts responses.ResponseInputMessageContentListParam) {
	if text != "" {
		parts = append(parts, responses.ResponseInputContentParamOfInputText(text))
	}
	for _, f := range files {
		var part responses.ResponseInputContentUnionParam
		if url := sdk.String(dataURL(f)); f.Type == pdf {
			part.OfInputFile = &responses.ResponseInputFileParam{Filename: sdk.String(pdfName(f)), FileData: url}
		} else {
			part.OfInputImage = &responses.ResponseInputImageParam{ImageURL: url, Detail: responses.ResponseInputImageDetailAuto}
		}
		parts = append(parts, part)
	}
	return parts
}

// assistantItems gives messages and calls no item ID, which the server would look for in its store.
func assistantItems(m model.Message) (items []inputItem) {
	var l layout
	readState(m.State, responsesFormat, &l)
	say := func(text, phase string) {
		said := responses.EasyInputMessageParam{Type: itemMessage, Role: responses.EasyInputMessageRoleAssistant, Phase: responses.EasyInputMessagePhase(phase)}
		said.Content.OfString = sdk.String(text)
		items = append(items, inputItem{OfMessage: &said})
	}
	// Whatever has no place in the layout goes last.
	slots := slices.Concat(l.Items, []slot{{Type: itemMessage}}, slices.Repeat([]slot{{Type: itemCall}}, len(m.Calls)))
	text, calls := m.Text, m.Calls
	for _, s := range slots {
		switch {
		case s.Item != nil && (text != "" || len(calls) > 0): // the API refuses reasoning that leads to nothing
			items = append(items, param.Override[inputItem](jsonv.Encode(s.Item)))
		case s.Aside != "":
			say(s.Aside, s.Phase)
		case s.Type == itemMessage && text != "":
			say(text, s.Phase)
			text = ""
		case s.Type == itemCall && len(calls) > 0:
			items = append(items, inputItem{OfFunctionCall: &responses.ResponseFunctionToolCallParam{CallID: calls[0].ID, Name: calls[0].Name, Arguments: calls[0].Args}})
			calls = calls[1:]
		}
	}
	return items
}
