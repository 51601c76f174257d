package report

import (
	"fmt"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
)

func (n *narrator) modelCall(c record.ModelCall) {
	n.calls[c.Call] = pending{entry: len(n.entries)}
	note, parts := n.said(c.Said)
	n.add(model, "The agent saw", note, parts...)
}

// said lists what a call adds to a conversation, without repeating the results that are shown already.
func (n *narrator) said(s record.Said) (note string, parts []part) {
	parts = []part{{label: "instructions", text: s.System}}
	for _, m := range s.Messages {
		switch {
		case m.For == "":
			parts = append(parts, part{label: "prompt", text: m.Text})
			for _, value := range m.Attach {
				if string(value) != "null" {
					parts = append(parts, part{label: "attached", value: value})
				}
			}
		case n.results[m.Text] > 0:
			n.results[m.Text]--
			note = "what its calls returned, as above"
		default:
			parts = append(parts, part{label: "about its call", text: m.Text})
		}
	}
	names := make([]string, len(s.Tools))
	for i, t := range s.Tools {
		names[i] = t.Name
	}
	return note, append(parts, part{label: "tools on offer", text: strings.Join(names, ", ")})
}

func (n *narrator) modelReplied(r record.ModelReplied) {
	if call, ok := n.calls[r.Call]; ok && r.Saw != nil {
		e := &n.entries[call.entry]
		clear(n.results)
		_, e.parts = n.said(*r.Saw)
		e.note = "as a redaction service rewrote it"
	}
	defer n.failedOpen(r.FailedOpen)
	if r.Failure != nil {
		n.add(bad, "The model call failed", "", part{text: r.Failure.Message})
		return
	}
	note := strings.TrimSpace(r.Provider + " " + r.Model)
	if r.Provider == record.ProviderScripted {
		note = "from a script, not a model"
	}
	if r.Fallback != "" {
		note += ", as the fallback " + r.Fallback
	}
	parts := []part{{text: r.Text}, {label: "could not be used", text: r.Lapse}, {label: "does not fit the schema", text: r.Misfit}}
	for _, c := range r.Calls {
		parts = append(parts, part{label: "asks to call " + c.Name, value: c.Args}, part{label: "which is invalid", text: c.Invalid})
	}
	n.add(model, "The agent said", note, parts...)
}

func (n *narrator) toolCall(c record.ToolCall) {
	n.calls[c.Call] = pending{c.Tool, len(n.entries)}
	if n.record.Kind == record.KindToolCheck {
		return
	}
	note := "the policy asked for no approval"
	if c.Grant != nil {
		names := make([]string, len(c.Grant.Approvals))
		for i, v := range c.Grant.Approvals {
			names[i] = v.By + " (" + string(v.Assurance) + ")"
		}
		note = "allowed by " + strings.Join(names, " and ")
	}
	n.add(action, "Called "+c.Tool, fmt.Sprintf("call %d, %s", c.Call, note), part{value: c.Args})
}

func (n *narrator) funcCall(c record.FuncCall) {
	n.calls[c.Call] = pending{c.Func, len(n.entries)}
	n.add(action, "Called the function "+c.Func, fmt.Sprintf("call %d", c.Call))
}

func (n *narrator) toolChecked(c record.ToolChecked) {
	why := c.Refused
	if c.Failure != nil {
		why = c.Failure.Message
	}
	if why != "" {
		n.add(bad, "A call of "+n.calls[c.Call].name+" was refused", "", part{text: why})
	}
}

func (n *narrator) returned(r record.Returned) {
	call, made := n.calls[r.Call]
	// Calls may run side by side, so an answer says whose it is.
	which := fmt.Sprintf("call %d", r.Call)
	switch {
	case r.Unknown != "":
		n.add(bad, "Nobody knows whether "+call.name+" took effect", which, part{text: r.Unknown})
	case r.Failure != nil:
		n.add(bad, call.name+" failed", which, part{text: r.Failure.Message})
	case r.Withheld != nil:
		// The entry of the call must not go on saying that it was made.
		if made && call.entry < len(n.entries) {
			n.entries[call.entry].title, n.entries[call.entry].note = "Tried to call "+call.name, ""
		}
		n.add(ask, "The worker did not make the call of "+call.name, "it was refused, or today's policy asks for approval", part{text: r.Withheld.Refused})
	case r.Status != "":
		n.add(bad, call.name+" returned an error", which+", "+r.Status, part{value: r.Value})
	default:
		n.results[jsonv.Text(r.Value)]++
		n.add(action, call.name+" returned", which, part{value: r.Value})
	}
	n.failedOpen(r.FailedOpen)
}
