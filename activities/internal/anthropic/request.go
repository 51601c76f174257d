package anthropic

import (
	"cmp"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"github.com/paraph-go/paraph/activities/internal/hosted"
	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/internal/jsonv"
)

// answerTokens is the room for a reply, beyond its thinking, where the graph sets no maxTokens. The API needs a limit.
const answerTokens = 16000

func (p *provider) params(req model.Request, names hosted.Names) sdk.MessageNewParams {
	params := sdk.MessageNewParams{
		Model:     p.server.Model,
		MaxTokens: int64(cmp.Or(p.settings.MaxTokens, answerTokens+p.settings.Thinking)),
		Messages:  conversation(req.Messages, names),
	}
	if p.settings.Thinking > 0 {
		params.Thinking = sdk.ThinkingConfigParamOfEnabled(int64(p.settings.Thinking))
	}
	for _, t := range req.Tools {
		tool := sdk.ToolParam{Name: names.Wire(t.Name)}
		param.SetJSON(jsonv.Encode(hosted.InputSchema(t.Input)), &tool.InputSchema)
		if t.Description != "" {
			tool.Description = sdk.String(t.Description)
		}
		params.Tools = append(params.Tools, sdk.ToolUnionParam{OfTool: &tool})
	}
	system := req.System
	if len(req.Schema) > 0 {
		system = hosted.WithSchema(system, req.Schema)
		if schema, ok := enforceable(req.Schema); ok {
			params.OutputConfig.Format.Schema = schema
		}
	}
	if strings.TrimSpace(system) != "" {
		params.System = []sdk.TextBlockParam{{Text: system}}
	}
	return params
}

// conversation joins neighbours of one role, as the API wants all the results of a turn in one message.
func conversation(messages []model.Message, names hosted.Names) []sdk.MessageParam {
	var list []sdk.MessageParam
	for _, m := range messages {
		last := len(list) - 1
		switch {
		case m.Role == model.Assistant:
			if blocks := assistantBlocks(m, names); len(blocks) > 0 {
				list = append(list, sdk.NewAssistantMessage(blocks...))
			}
		case last >= 0 && list[last].OfUser != nil:
			list[last].OfUser.Content = append(list[last].OfUser.Content, userBlock(m))
		default:
			list = append(list, sdk.NewUserMessage(userBlock(m)))
		}
	}
	return list
}

func userBlock(m model.Message) sdk.ContentBlockParamUnion {
	if m.Role != model.ToolResult {
		return sdk.NewTextBlock(m.Text)
	}
	if strings.TrimSpace(m.Text) != "" {
		return sdk.NewToolResultBlock(m.CallID, m.Text, m.Failed)
	}
	// The API refuses a blank text block, and an error with no content.
	if m.Failed {
		return sdk.NewToolResultBlock(m.CallID, "Error", true)
	}
	return sdk.ContentBlockParamUnion{OfToolResult: &sdk.ToolResultBlockParam{ToolUseID: m.CallID}}
}
