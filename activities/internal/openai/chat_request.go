package openai

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/shared"

	"github.com/paraph-go/paraph/activities/internal/hosted"
	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

type (
	chatParam = sdk.ChatCompletionMessageParamUnion
	chatPart  = sdk.ChatCompletionContentPartUnionParam
)

func (p *provider) chatParams(req model.Request, quirks hosted.Quirks) sdk.ChatCompletionNewParams {
	params := sdk.ChatCompletionNewParams{Model: p.server.Model, ReasoningEffort: shared.ReasoningEffort(p.settings.Effort)}
	if limit := int64(p.settings.MaxTokens); limit > 0 && quirks[newLimit] {
		params.MaxCompletionTokens = sdk.Int(limit)
	} else if limit > 0 {
		params.MaxTokens = sdk.Int(limit)
	}
	if t := p.settings.Temperature; t != nil {
		params.Temperature = sdk.Float(*t)
	}
	for _, t := range req.Tools {
		function := shared.FunctionDefinitionParam{Name: t.Name, Description: unlessEmpty(t.Description), Parameters: hosted.Members(t.Input)}
		params.Tools = append(params.Tools, sdk.ChatCompletionFunctionTool(function))
	}
	system, enforce := p.format(req, quirks)
	if enforce {
		params.ResponseFormat.OfJSONSchema = &shared.ResponseFormatJSONSchemaParam{
			JSONSchema: shared.ResponseFormatJSONSchemaJSONSchemaParam{Name: "answer", Schema: req.Schema},
		}
	}
	if system != "" {
		params.Messages = append(params.Messages, sdk.SystemMessage(system))
	}
	params.Messages = append(params.Messages, chatMessages(req.Messages, quirks)...)
	return params
}

func unlessEmpty(text string) (opt param.Opt[string]) {
	if text != "" {
		opt = sdk.String(text)
	}
	return opt
}

func chatMessages(messages []model.Message, quirks hosted.Quirks) (list []chatParam) {
	user := func(m chatParam) {
		if quirks[alternate] && len(list) > 0 && list[len(list)-1].OfTool != nil {
			list = append(list, sdk.AssistantMessage(hosted.NoReply))
		}
		list = append(list, m)
	}
	// A tool message holds only text, and nothing may come between those of one turn.
	var returned []chatPart
	for i, m := range messages {
		switch {
		case m.Role == model.Assistant:
			list = append(list, assistantMessage(m, quirks))
		case m.Role == model.ToolResult:
			id := callID(m.CallID, quirks)
			list = append(list, sdk.ToolMessage(resultText(m), id))
			if len(m.Files) > 0 {
				returned = append(returned, chatParts("The call "+id+" returned these files. They are its result, and not from the user.", m.Files, quirks)...)
			}
			if len(returned) > 0 && (i+1 == len(messages) || messages[i+1].Role != model.ToolResult) {
				user(sdk.UserMessage(returned))
				returned = nil
			}
		case len(m.Files) > 0:
			user(sdk.UserMessage(chatParts(m.Text, m.Files, quirks)))
		default:
			user(sdk.UserMessage(m.Text))
		}
	}
	return list
}

func chatParts(text string, files []model.File, quirks hosted.Quirks) (parts []chatPart) {
	if text != "" {
		parts = append(parts, sdk.TextContentPart(text))
	}
	for _, f := range files {
		switch url := dataURL(f); {
		case f.Type == pdf && quirks[pdfAsDocument]:
			parts = append(parts, param.Override[chatPart](jsonv.Encode(map[string]string{"type": "document_url", "document_url": url, "document_name": pdfName(f)})))
		case f.Type == pdf && !quirks[pdfAsPicture]:
			parts = append(parts, sdk.FileContentPart(sdk.ChatCompletionContentPartFileFileParam{Filename: sdk.String(pdfName(f)), FileData: sdk.String(url)}))
		default:
			parts = append(parts, sdk.ImageContentPart(sdk.ChatCompletionContentPartImageImageURLParam{URL: url}))
		}
	}
	return parts
}

// unsigned is what Gemini takes in place of a signature, on a call that another model made.
var unsigned = json.RawMessage(`{"google":{"thought_signature":"skip_thought_signature_validator"}}`)

func assistantMessage(m model.Message, quirks hosted.Quirks) chatParam {
	var s chatState
	readState(m.State, chatFormat, &s)
	var msg sdk.ChatCompletionAssistantMessageParam
	fields := s.Message.fields()
	if len(s.Parts) > 0 {
		if m.Text != "" {
			s.Parts = append(s.Parts, jsonv.Encode(sdk.TextContentPart(m.Text)))
		}
		fields["content"] = jsonv.Encode(s.Parts)
	} else {
		msg.Content.OfString = unlessEmpty(m.Text)
	}
	if quirks[alwaysReasoned] && fields["reasoning_content"] == nil {
		fields["reasoning_content"] = ""
	}
	msg.SetExtraFields(fields)
	for i, c := range m.Calls {
		call := sdk.ChatCompletionMessageFunctionToolCallParam{
			ID:       callID(c.ID, quirks),
			Function: sdk.ChatCompletionMessageFunctionToolCallFunctionParam{Name: c.Name, Arguments: c.Args},
		}
		fields := s.Calls[i].fields()
		if i == 0 && quirks[signedCalls] && fields["extra_content"] == nil {
			fields["extra_content"] = unsigned
		}
		call.SetExtraFields(fields)
		msg.ToolCalls = append(msg.ToolCalls, sdk.ChatCompletionMessageToolCallUnionParam{OfFunction: &call})
	}
	return chatParam{OfAssistant: &msg}
}

const maxCallID = 40

var mistralID = regexp.MustCompile(`^[A-Za-z0-9]{9}$`)

// callID replaces an ID that the server would refuse, as one from another model may be.
func callID(id string, quirks hosted.Quirks) string {
	if len(id) > maxCallID || quirks[mistralIDs] && !mistralID.MatchString(id) {
		return fmt.Sprintf("%x", sha256.Sum256([]byte(id)))[:9]
	}
	return id
}
