package anthropic

import (
	"encoding/json"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"

	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

const stateFormat = "anthropic/1"

// The types of content block.
const (
	blockText     = "text"
	blockToolUse  = "tool_use"
	blockThinking = "thinking"
	blockRedacted = "redacted_thinking"
)

// state is the layout of a reply that thought. The API wants thinking back unchanged
// and in its place; text and calls come from the run, so only their places are kept.
type state struct {
	Format string `json:"format"`
	Blocks []slot `json:"blocks"`
	// Fresh is set if the API had refused the thinking of earlier turns, which stays out from here on.
	Fresh bool `json:"fresh,omitempty"`
}

type slot struct {
	Type      string `json:"type"`
	Thinking  string `json:"thinking,omitempty"`
	Signature string `json:"signature,omitempty"`
	Data      string `json:"data,omitempty"`
}

func stateOf(content []sdk.ContentBlockUnion, fresh bool) json.RawMessage {
	s := state{Format: stateFormat, Fresh: fresh}
	thought := false
	for _, b := range content {
		s.Blocks = append(s.Blocks, slot{Type: b.Type, Thinking: b.Thinking, Signature: b.Signature, Data: b.Data})
		thought = thought || b.Type == blockThinking || b.Type == blockRedacted
	}
	if !thought && !fresh {
		return nil
	}
	return jsonv.Encode(s)
}

// states returns the state to use with each message.
func states(messages []model.Message) []state {
	list := make([]state, len(messages))
	for i, m := range messages {
		var s state
		if json.Unmarshal(m.State, &s) != nil || s.Format != stateFormat {
			continue // none, or another provider's
		}
		if s.Fresh {
			clear(list)
		}
		list[i] = s
	}
	return list
}

func assistantBlocks(m model.Message, s state) []sdk.ContentBlockParamUnion {
	// Whatever has no place in the layout goes last.
	s.Blocks = append(s.Blocks, slot{Type: blockText})
	for range m.Calls {
		s.Blocks = append(s.Blocks, slot{Type: blockToolUse})
	}
	var blocks []sdk.ContentBlockParamUnion
	text, calls := m.Text, m.Calls
	for _, b := range s.Blocks {
		switch {
		case b.Type == blockThinking:
			blocks = append(blocks, sdk.NewThinkingBlock(b.Signature, b.Thinking))
		case b.Type == blockRedacted:
			blocks = append(blocks, sdk.NewRedactedThinkingBlock(b.Data))
		case b.Type == blockText && !blank(text):
			blocks, text = append(blocks, sdk.NewTextBlock(text)), ""
		case b.Type == blockToolUse && len(calls) > 0:
			c := calls[0]
			blocks, calls = append(blocks, sdk.NewToolUseBlock(c.ID, json.RawMessage(c.Args), c.Name)), calls[1:]
		}
	}
	return blocks
}
