package openai

import (
	"encoding/json"
	"strings"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/shared"

	"github.com/paraph-go/paraph/activities/internal/hosted"
	"github.com/paraph-go/paraph/activities/model"
)

func (p *provider) params(req model.Request, names hosted.Names) sdk.ChatCompletionNewParams {
	params := sdk.ChatCompletionNewParams{Model: p.server.Model}
	genuine := p.server.Vendor || strings.HasSuffix(p.server.URL.Hostname(), ".azure.com")
	// OpenAI's reasoning models refuse the older name, and some compatible servers ignore the newer.
	if limit := int64(p.settings.MaxTokens); limit > 0 && genuine {
		params.MaxCompletionTokens = sdk.Int(limit)
	} else if limit > 0 {
		params.MaxTokens = sdk.Int(limit)
	}
	if t := p.settings.Temperature; t != nil {
		params.Temperature = sdk.Float(*t)
	}
	for _, t := range req.Tools {
		function := shared.FunctionDefinitionParam{Name: names.Wire(t.Name), Parameters: hosted.InputSchema(t.Input)}
		if t.Description != "" {
			function.Description = sdk.String(t.Description)
		}
		params.Tools = append(params.Tools, sdk.ChatCompletionFunctionTool(function))
	}
	system := req.System
	if len(req.Schema) > 0 {
		// A local server enforces a format on every token, which rules out calling a tool.
		enforce := isObject(req.Schema) && (genuine || len(req.Tools) == 0 || repairing(req.Messages))
		if enforce {
			// Not strict, which refuses optional properties. The run checks the answer.
			params.ResponseFormat.OfJSONSchema = &shared.ResponseFormatJSONSchemaParam{
				JSONSchema: shared.ResponseFormatJSONSchemaJSONSchemaParam{Name: "answer", Schema: req.Schema},
			}
		}
		// Nor does such a server show the format to the model.
		if !enforce || !genuine {
			system = hosted.WithSchema(system, req.Schema)
		}
	}
	if system != "" {
		params.Messages = append(params.Messages, sdk.SystemMessage(system))
	}
	for _, m := range req.Messages {
		params.Messages = append(params.Messages, message(m, names))
	}
	return params
}

// isObject reports whether a schema describes an object, as a response format must.
func isObject(schema json.RawMessage) bool {
	var s struct{ Type string }
	return json.Unmarshal(schema, &s) == nil && s.Type == "object"
}

// repairing reports whether the model has given its answer and is being asked for it again.
func repairing(messages []model.Message) bool {
	n := len(messages)
	return n >= 2 && messages[n-1].Role == model.User && messages[n-2].Role == model.Assistant
}

func message(m model.Message, names hosted.Names) sdk.ChatCompletionMessageParamUnion {
	switch m.Role {
	case model.Assistant:
		return assistantMessage(m, names)
	case model.ToolResult:
		if m.Failed {
			return sdk.ToolMessage("Error: "+m.Text, m.CallID) // the API has no flag for it
		}
		return sdk.ToolMessage(m.Text, m.CallID)
	default:
		return sdk.UserMessage(m.Text)
	}
}

func assistantMessage(m model.Message, names hosted.Names) sdk.ChatCompletionMessageParamUnion {
	var msg sdk.ChatCompletionAssistantMessageParam
	if m.Text != "" || len(m.Calls) == 0 {
		msg.Content.OfString = sdk.String(m.Text)
	}
	s := readState(m.State)
	msg.SetExtraFields(s.Message.fields())
	for i, c := range m.Calls {
		call := sdk.ChatCompletionMessageFunctionToolCallParam{
			ID:       c.ID,
			Function: sdk.ChatCompletionMessageFunctionToolCallFunctionParam{Name: names.Wire(c.Name), Arguments: c.Args},
		}
		call.SetExtraFields(s.Calls[i].fields())
		msg.ToolCalls = append(msg.ToolCalls, sdk.ChatCompletionMessageToolCallUnionParam{OfFunction: &call})
	}
	return sdk.ChatCompletionMessageParamUnion{OfAssistant: &msg}
}
