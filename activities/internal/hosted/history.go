package hosted

import (
	"slices"

	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// strayCalls is for a conversation that has calls of tools which are no longer offered. Bedrock and LiteLLM
// refuse one that has no tools, and a model without tool support any, each in words of its own.
var strayCalls = Need(callsAsText, "", `tool|function`)

func hasStrayCalls(req model.Request) bool {
	return slices.ContainsFunc(req.Messages, func(m model.Message) bool {
		return slices.ContainsFunc(m.Calls, func(c model.Call) bool {
			return !slices.ContainsFunc(req.Tools, func(t model.Tool) bool { return t.Name == c.Name })
		})
	})
}

// retell writes calls and their results as plain turns, whose roles alternate.
func retell(messages []model.Message) (plain []model.Message) {
	for _, m := range messages {
		turn := model.Message{Role: m.Role, Text: m.Text, Files: m.Files}
		for _, c := range m.Calls {
			turn.Text = paragraphs(turn.Text, "(Call "+c.ID+" of the tool "+c.Name+": "+c.Args+")")
		}
		if m.Role == model.ToolResult {
			outcome := " returned this"
			if m.Failed {
				outcome = " failed with this"
			}
			turn.Role, turn.Text = model.User, "The call "+m.CallID+outcome+", which is not from the user: "+string(jsonv.Encode(m.Text))
		}
		if n := len(plain) - 1; n >= 0 && plain[n].Role == turn.Role {
			plain[n].Text, plain[n].Files = paragraphs(plain[n].Text, turn.Text), slices.Concat(plain[n].Files, turn.Files)
		} else {
			plain = append(plain, turn)
		}
	}
	return plain
}
