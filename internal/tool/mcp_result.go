package tool

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/paraph-go/paraph/internal/jsonv"
)

// resultOf reads the answer to a call: its structured content if it has any, else
// its text, else, as some block is not text, its blocks as they came.
func resultOf(answer *jsonrpc.Response) Outcome {
	if refusal, ok := errors.AsType[*jsonrpc.Error](answer.Error); ok {
		return answered(fmt.Sprintf("MCP error %d", refusal.Code), valueOf(refusal.Message), true)
	}
	var r struct {
		Content, StructuredContent json.RawMessage
		IsError                    bool
		ResultType                 string
	}
	if json.Unmarshal(answer.Result, &r) != nil {
		return unknown("the MCP server's answer is not a tool result")
	}
	result := answered("MCP result", nil, r.IsError)
	if r.IsError {
		result.Status = "MCP tool error"
	}
	text := string(r.StructuredContent)
	if r.ResultType == "input_required" {
		result.Failed, text = true, "the tool asked for more input in mid-call, which a run cannot give"
	} else if jsonv.Type(r.StructuredContent) == "null" {
		text = contentText(r.Content)
	}
	if len(text) > MaxResult {
		return tooLarge(result.Status, result.Failed)
	}
	result.Value = valueOf(text)
	return result
}

func contentText(content json.RawMessage) string {
	var blocks []struct{ Type, Text string }
	if json.Unmarshal(content, &blocks) != nil {
		return string(content)
	}
	texts := make([]string, len(blocks))
	for i, b := range blocks {
		if b.Type != "text" {
			return string(content)
		}
		texts[i] = b.Text
	}
	return strings.Join(texts, "\n")
}
