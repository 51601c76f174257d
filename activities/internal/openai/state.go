package openai

import (
	"encoding/json"

	sdk "github.com/openai/openai-go/v3"

	"github.com/paraph-go/paraph/internal/jsonv"
)

const stateFormat = "openai/1"

// echoed are the fields in which compatible servers keep reasoning that they want back.
var echoed = []string{"reasoning_content", "reasoning", "reasoning_details", "extra_content"}

type state struct {
	Format  string         `json:"format"`
	Message extras         `json:"message,omitempty"`
	Calls   map[int]extras `json:"calls,omitempty"` // by position, as IDs may change
}

type extras map[string]json.RawMessage

func stateOf(msg sdk.ChatCompletionMessage) json.RawMessage {
	s := state{Format: stateFormat, Message: extrasOf(msg.RawJSON()), Calls: map[int]extras{}}
	for i, call := range msg.ToolCalls {
		if e := extrasOf(call.RawJSON()); len(e) > 0 {
			s.Calls[i] = e
		}
	}
	if len(s.Message) == 0 && len(s.Calls) == 0 {
		return nil
	}
	return jsonv.Encode(s)
}

// readState ignores another provider's state, which is of no use to this one.
func readState(raw json.RawMessage) state {
	var s state
	if json.Unmarshal(raw, &s) != nil || s.Format != stateFormat {
		return state{}
	}
	return s
}

func extrasOf(object string) extras {
	var all extras
	_ = json.Unmarshal([]byte(object), &all) // what is no object has no extras
	kept := extras{}
	for _, key := range echoed {
		if jsonv.Type(all[key]) != "null" {
			kept[key] = all[key]
		}
	}
	return kept
}

func (e extras) fields() map[string]any {
	fields := make(map[string]any, len(e))
	for key, value := range e {
		fields[key] = value
	}
	return fields
}
