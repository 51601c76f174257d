package tool

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/file"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// mcpResult reads the result of a call.
func (c Call) mcpResult(raw json.RawMessage) Outcome {
	var r struct {
		Content, StructuredContent json.RawMessage
		// ToolResult is the whole of a result in the protocol's first draft.
		ToolResult json.RawMessage
		IsError    bool
		ResultType string
	}
	if json.Unmarshal(raw, &r) != nil {
		return unknown("the MCP server's answer is not a tool result")
	}
	o := answered("MCP result", nil, r.IsError)
	if r.IsError {
		o.Status = "MCP tool error"
	}
	if r.ResultType == "input_required" {
		return answered(o.Status, jsonv.Encode("the tool asked for more input in mid-call, which a run cannot give"), true)
	}
	if r.Content == nil && r.StructuredContent == nil {
		r.StructuredContent = r.ToolResult
	}
	got := readContent(r.Content, r.StructuredContent)
	switch {
	case r.IsError:
		o.Value = complaint(jsonv.Text(got.value(c.ForModel)))
	case !c.File:
		o.Value = got.value(c.ForModel)
	case len(got.files) > 1:
		return dropped(o.Status, fmt.Sprintf("it holds %d files, and a file channel takes one; use a channel of another type", len(got.files)), false)
	default:
		o.Value = got.asFile()
	}
	// The limit is on the bytes that came, before escapes and base64, in the larger of the two forms of a result.
	if len(o.Value) > MaxResult && max(measure(got.parts), measure(got.structured)) > MaxResult {
		return tooLarge(o.Status, o.Failed)
	}
	return o
}

// value is what a model, or else a graph, gets of a result. A graph reads fields of the
// structure, so it gets just that. A model also gets whatever the structure does not repeat.
func (c *content) value(forModel bool) json.RawMessage {
	parts := c.parts
	switch {
	case len(parts) == 1 && len(c.files) == 1 && isFile(parts[0]) && (c.structured == nil || isFile(core(c.structured))):
		return jsonv.Encode(parts[0])
	case c.structured == nil:
		return joined(parts)
	case forModel:
		if parts = slices.DeleteFunc(slices.Clone(parts), c.repeats); len(parts) > 0 {
			return jsonv.Encode(map[string]any{"content": joined(parts), "structuredContent": c.structured})
		}
	}
	return valueOf(string(jsonv.Encode(c.structured)))
}

// repeats reports whether a part is the structure, or one of its members, over again.
func (c *content) repeats(part any) bool {
	same := func(v any) bool {
		text, ok := part.(string)
		return reflect.DeepEqual(v, part) || ok && reflect.DeepEqual(v, decoded(valueOf(text)))
	}
	members, _ := c.structured.(map[string]any)
	for _, member := range members {
		if list, _ := member.([]any); same(member) || isFile(part) && slices.ContainsFunc(list, same) {
			return true
		}
	}
	return same(c.structured)
}

// joined is one text if all parts are text, and otherwise the one part or the list of them.
func joined(parts []any) json.RawMessage {
	if texts := textsOf(parts); len(texts) == len(parts) {
		return valueOf(strings.Join(texts, "\n"))
	} else if len(parts) == 1 {
		return jsonv.Encode(parts[0])
	}
	return jsonv.Encode(parts)
}

func textsOf(parts []any) (texts []string) {
	for _, part := range parts {
		if text, ok := part.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

// asFile is the result's one file or document, and failing that its text.
func (c *content) asFile() json.RawMessage {
	texts := textsOf(c.parts)
	switch {
	case len(c.files) == 1:
		return c.files[0].value
	case len(c.documents) == 1:
		return c.documents[0].JSON()
	case len(texts) > 0 && len(texts) == len(c.parts):
		return fileOf("", "", []byte(strings.Join(texts, "\n")))
	case len(c.parts) == 0 && c.structured == nil:
		return fileOf("", "", nil)
	}
	return fileOf("", "application/json", []byte(jsonv.Text(c.value(false))))
}

// measure is about the size of a decoded value as it came, with a file counted as its bytes.
func measure(v any) (n int) {
	switch v := v.(type) {
	case json.RawMessage:
		f, _ := file.Parse(v)
		return len(f.Data)
	case []any:
		for _, item := range v {
			n += 1 + measure(item)
		}
		return max(n-1, 0)
	case map[string]any:
		for key, member := range v {
			n += len(key) + measure(member)
		}
		return n
	}
	return len(fmt.Sprint(v))
}

// core strips the objects and lists that hold just one thing.
func core(v any) any {
	if list, _ := v.([]any); len(list) == 1 {
		return core(list[0])
	}
	if members, _ := v.(map[string]any); len(members) == 1 {
		for _, member := range members {
			return core(member)
		}
	}
	return v
}
