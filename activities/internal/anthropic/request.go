package anthropic

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"github.com/paraph-go/paraph/activities/internal/hosted"
	"github.com/paraph-go/paraph/activities/model"
)

// The API needs a limit. Where the graph sets no maxTokens, a reply gets room for its answer
// and for its thinking: the budget, or effortTokens.
const (
	answerTokens = 16000
	effortTokens = 48000
)

func (p *provider) params(req model.Request, quirks hosted.Quirks) sdk.MessageNewParams {
	params := sdk.MessageNewParams{Model: p.server.Model, Messages: conversation(req.Messages)}
	params.Thinking, params.OutputConfig.Effort = p.thinking(params.Messages, quirks), sdk.OutputConfigEffort(p.settings.Effort)
	room := p.settings.Thinking
	if room == 0 && params.Thinking.OfAdaptive != nil {
		room = effortTokens
	}
	params.MaxTokens = int64(cmp.Or(p.settings.MaxTokens, answerTokens+room))
	for _, t := range req.Tools {
		tool := sdk.ToolParam{Name: t.Name}
		param.SetJSON(t.Input, &tool.InputSchema)
		if t.Description != "" {
			tool.Description = sdk.String(t.Description)
		}
		params.Tools = append(params.Tools, sdk.ToolUnionParam{OfTool: &tool})
	}
	system := req.System
	if len(req.Schema) > 0 {
		system = hosted.WithSchema(req)
		if schema, ok := enforceable(req.Schema); ok && !quirks[hosted.NoFormat] {
			params.OutputConfig.Format.Schema = schema
		}
	}
	if !blank(system) {
		params.System = []sdk.TextBlockParam{{Text: system}}
	}
	markCache(&params)
	return params
}

// markCache sets three of the four marks that the API allows. The first ends what all runs
// of the agent share. The last ends this request. The other is where the one before ended,
// which the API would not find behind more than 20 new blocks.
func markCache(params *sdk.MessageNewParams) {
	mark := sdk.NewCacheControlEphemeralParam()
	if len(params.System) > 0 {
		params.System[0].CacheControl = mark
	} else if n := len(params.Tools); n > 0 {
		params.Tools[n-1].OfTool.CacheControl = mark
	}
	left := 2
	for _, m := range slices.Backward(params.Messages) {
		if m.OfUser != nil && left > 0 {
			*m.OfUser.Content[len(m.OfUser.Content)-1].GetCacheControl() = mark
			left--
		}
	}
}

// conversation joins neighbours of one role, as the API wants all the results of a turn in one message.
func conversation(messages []model.Message) (list []sdk.MessageParam) {
	states := states(messages)
	for i, m := range messages {
		switch last := len(list) - 1; {
		case m.Role == model.Assistant:
			list = append(list, sdk.NewAssistantMessage(assistantBlocks(m, states[i])...))
		case last >= 0 && list[last].OfUser != nil:
			list[last].OfUser.Content = append(list[last].OfUser.Content, userBlocks(m)...)
		default:
			list = append(list, sdk.NewUserMessage(userBlocks(m)...))
		}
	}
	return list
}

// userBlocks allows for the API, which refuses blank text, an empty message, and an error with no content.
func userBlocks(m model.Message) (blocks []sdk.ContentBlockParamUnion) {
	if !blank(m.Text) {
		blocks = append(blocks, sdk.NewTextBlock(m.Text))
	}
	for _, f := range m.Files {
		blocks = append(blocks, fileBlock(f))
	}
	if len(blocks) == 0 && (m.Role != model.ToolResult || m.Failed) {
		blocks = append(blocks, sdk.NewTextBlock("(no text)"))
	}
	if m.Role != model.ToolResult {
		return blocks
	}
	result := sdk.ToolResultBlockParam{ToolUseID: m.CallID}
	if m.Failed {
		result.IsError = sdk.Bool(true)
	}
	for _, b := range blocks {
		result.Content = append(result.Content, sdk.ToolResultBlockParamContentUnion{OfText: b.OfText, OfImage: b.OfImage, OfDocument: b.OfDocument})
	}
	return []sdk.ContentBlockParamUnion{{OfToolResult: &result}}
}

func fileBlock(f model.File) sdk.ContentBlockParamUnion {
	data := base64.StdEncoding.EncodeToString(f.Data)
	if f.Type != "application/pdf" {
		return sdk.NewImageBlockBase64(f.Type, data)
	}
	block := sdk.NewDocumentBlock(sdk.Base64PDFSourceParam{Data: data})
	if f.Name != "" {
		block.OfDocument.Title = sdk.String(f.Name)
	}
	return block
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }
