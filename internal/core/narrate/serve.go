package narrate

import (
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// Unseen is what evidence says of a gateway run.
const Unseen = "The agent is another program. Its prompts and its own model calls were not seen: only its tool calls, and what it was given for them."

// serve words a step of an outside agent, and reports whether it was one.
func (e *Entry) serve(s runstate.Seen) bool {
	switch c := s.Content.(type) {
	case record.Serving:
		e.tell(Plain, "Served an outside agent", "", Part{Text: Unseen}, Part{Label: "tools on offer", Text: list(c.Tools, ", ", func(t record.Tool) string { return t.Name })})
		e.news("serves " + Counted(len(c.Tools), "tool") + " to an outside agent")
	case record.Visit:
		switch e.Line = "the agent is still there"; {
		case c.Leaves:
			e.tell(Plain, "The agent closed its connection", "")
			e.news("the agent has left")
		case c.Call != nil:
			e.tell(Model, "The agent asked for "+c.Call.Name, "its call "+c.Call.ID, Part{Value: c.Call.Args, To: fromModel}, Part{Label: "which is invalid", Text: c.Call.Invalid})
			e.news("the agent asks for " + c.Call.Name)
		case len(c.Delivered) > 0:
			e.Line = "the agent has " + Counted(len(c.Delivered), "result")
		}
	case record.Reply:
		e.Line = c.Text
	case record.Replied:
		e.answeredAgent(s.Call, c)
	case record.TimerFired:
		if e.Line = "the time has come"; s.Idle {
			e.tell(Plain, "The agent was idle for too long", "")
			e.news("the agent was idle for too long")
		}
	default:
		return false
	}
	return true
}

func (e *Entry) answeredAgent(call *runstate.Call, c record.Replied) {
	switch e.Line = "ready for the agent"; {
	case c.Failure != nil:
		e.tell(Bad, "The result was kept from the agent", "", Part{Text: c.Failure.Message})
	case call.Kind == record.KindReply:
		m := record.Read[record.Reply](call.Record).Message
		if c.Saw != "" {
			m.Text = c.Saw
		}
		e.tell(Model, "Ready for the agent", "as the result of its call "+m.For, Part{Text: m.Text, To: inResult})
		e.Line = m.Text
	}
}
