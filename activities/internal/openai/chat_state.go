package openai

import (
	"encoding/json"

	"github.com/paraph-go/paraph/activities/internal/hosted"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

const chatFormat = "openai/1"

// The fields in which compatible servers keep reasoning that they want back.
var (
	echoed       = []string{"reasoning_content", "reasoning", "reasoning_details", "thinking_blocks", "extra_content"}
	echoedInCall = []string{"extra_content", "provider_specific_fields"}
)

type chatState struct {
	Format  string         `json:"format"`
	Message extras         `json:"message,omitempty"`
	Calls   map[int]extras `json:"calls,omitempty"` // by position, as IDs may change
	// Parts are those of a list of content that are not text, such as Mistral's thinking. They come before the text.
	Parts []json.RawMessage `json:"parts,omitempty"`
}

type extras map[string]json.RawMessage

func splitContent(content json.RawMessage) (text string, others []json.RawMessage) {
	if text, ok := jsonv.AsString(content); ok {
		return text, nil
	}
	var parts []json.RawMessage
	_ = json.Unmarshal(content, &parts) // null has none
	for _, raw := range parts {
		var part struct{ Type, Text string }
		if json.Unmarshal(raw, &part) == nil && part.Type == "text" {
			text += part.Text
		} else {
			others = append(others, raw)
		}
	}
	return text, others
}

func chatStateOf(message json.RawMessage, parts []json.RawMessage) json.RawMessage {
	s := chatState{Format: chatFormat, Message: extrasOf(message, echoed), Calls: map[int]extras{}, Parts: parts}
	var in struct {
		Calls []json.RawMessage `json:"tool_calls"`
	}
	_ = json.Unmarshal(message, &in) // there may be none
	for i, call := range in.Calls {
		if e := extrasOf(call, echoedInCall); len(e) > 0 {
			s.Calls[i] = e
		}
	}
	if len(s.Message)+len(s.Calls)+len(s.Parts) == 0 {
		return nil
	}
	return jsonv.Encode(s)
}

// readState decodes state of one format into s, and ignores any other. It settles the
// order and spelling of what stays raw, which a journey through the run may change.
func readState(raw json.RawMessage, format string, s any) {
	var head struct{ Format string }
	if raw, err := jsonv.Canonical(raw); err == nil && json.Unmarshal(raw, &head) == nil && head.Format == format {
		_ = json.Unmarshal(raw, s) // this package wrote it
	}
}

func extrasOf(object json.RawMessage, keys []string) extras {
	var all extras
	_ = json.Unmarshal(object, &all) // what is no object has no extras
	kept := extras{}
	for _, key := range keys {
		if jsonv.Type(all[key]) != "null" {
			kept[key] = all[key]
		}
	}
	return kept
}

func (e extras) fields() map[string]any { return hosted.Members(jsonv.Encode(e)) }
