package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/inspect"
)

// narrator words a run's events, which it must be given in order. Its text is
// masked as the records are, and is not escaped.
type narrator struct {
	started record.Started
	graph   string
	// width is that of the longest node's path, up to widest.
	width int
	// calls names each tool or function that is being checked or called.
	calls map[int]string
	// written holds the channels that the run's nodes wrote.
	written map[string]bool
	// doing is the last thing that the run began.
	doing line
}

const widest = 32

// line is one step of progress.
type line struct{ node, text, style string }

func newNarrator() *narrator {
	return &narrator{calls: map[int]string{}, written: map[string]bool{}}
}

// content decodes an event. Progress is a courtesy, so what is erased or unknown stays zero.
func content[T any](e inspect.Event) (v T) {
	_ = json.Unmarshal(e.Data, &v)
	return v
}

// tell returns the line for an event. Most have none.
func (n *narrator) tell(e inspect.Event) (l line, ok bool) {
	if len(e.Data) == 0 {
		return l, false
	}
	l.node = e.Node
	switch e.Kind {
	case record.KindStarted:
		n.begin(content[record.Started](e))
	case record.KindModelCall:
		n.doing = line{e.Node, "waiting for the model", faint}
	case record.KindModelWaiting:
		l.text, l.style = content[record.ModelWaiting](e).String(), yellow
	case record.KindModelReplied:
		l.text, l.style = replied(content[record.ModelReplied](e))
	case record.KindToolCheck, record.KindToolCall:
		c := content[record.ToolCall](e)
		n.calls[c.Call], n.doing = c.Tool, line{e.Node, "waiting for " + c.Tool, faint}
	case record.KindFuncCall:
		c := content[record.FuncCall](e)
		n.calls[c.Call], n.doing = c.Func, line{e.Node, "waiting for " + c.Func, faint}
	case record.KindToolChecked:
		c := content[record.ToolChecked](e)
		if tool := n.landed(c.Call); c.Refused != "" || c.Failure != nil {
			l.text, l.style = returned(tool, record.Returned{Answer: c.Answer, Withheld: &c.Verdict})
		}
	case record.KindToolReturned, record.KindFuncReturned:
		r := content[record.Returned](e)
		l.text, l.style = returned(n.landed(r.Call), r)
	case record.KindDecision:
		l.text, l.style = decided(content[approval.Vote](e))
	case record.KindRefusal:
		l.text, l.style = "refused a signal "+narrate.Refusal(content[approval.Refusal](e)), red
	case record.KindRequestClosed:
		if c := content[record.Closed](e); c.Outcome == record.Expired || c.Outcome == record.Withdrawn {
			l.text, l.style = "request "+c.Outcome, yellow
		}
	case record.KindNodeStarted:
		if s := content[record.NodeStarted](e); s.Type == "set" {
			l.text = "set its values"
		}
	case record.KindNodeFinished:
		for _, w := range content[record.NodeFinished](e).Writes {
			n.written[w.Channel] = n.written[w.Channel] || !strings.Contains(e.Node, "/")
		}
	case record.KindNodeFailed:
		if f := content[record.NodeFailed](e); f.Next != "" {
			l.text, l.style = "failed, so "+f.Next+" takes over: "+f.Error, yellow
		}
	}
	return l, l.text != ""
}

func (n *narrator) begin(s record.Started) {
	var def graph.Definition
	_ = json.Unmarshal(s.Graph, &def) // as in content
	n.started, n.graph = s, def.Name
	_ = catalog.Walk(&def, func(scope string, def *graph.Definition) error {
		for name := range def.Nodes {
			n.width = min(max(n.width, len(scope+name)), widest)
		}
		return nil
	})
}

func (n *narrator) landed(call int) string {
	name := cmp.Or(n.calls[call], "a call")
	delete(n.calls, call)
	return name
}

func replied(r record.ModelReplied) (text, style string) {
	model := cmp.Or(r.Model, "the model")
	if r.Provider == record.ProviderScripted {
		model = "scripted model"
	}
	switch {
	case r.Failure != nil:
		return "the model call failed", red
	case len(r.Calls) > 0:
		names := make([]string, len(r.Calls))
		for i, c := range r.Calls {
			if names[i] = c.Name; c.Invalid != "" {
				names[i] += " (refused: " + c.Invalid + ")"
			}
		}
		text = model + " asks for " + strings.Join(names, ", ")
	case r.Lapse != "":
		text = model + " gave a reply that cannot be used: " + r.Lapse
	case r.Misfit != "":
		text = model + " answered, but not in the schema"
	default:
		text = model + " answered"
	}
	if tokens := r.Input + r.Output; tokens > 0 {
		text += fmt.Sprintf(" (%s)", counted(tokens, "token"))
	}
	if r.FailedOpen {
		return text + "; a redaction service failed and was left out", yellow
	}
	return text, ""
}

func returned(tool string, r record.Returned) (text, style string) {
	switch {
	case r.Unknown != "":
		return tool + " was interrupted", yellow
	case r.Failure != nil:
		return tool + " failed: " + r.Failure.Message, red
	case r.Withheld != nil && r.Withheld.Refused != "":
		return tool + " was not called: " + r.Withheld.Refused, red
	case r.Withheld != nil:
		return tool + " needs approval under today's policy", yellow
	case r.Status != "":
		return tool + " returned " + r.Status, yellow
	}
	return tool + " returned", ""
}

var verdicts = map[approval.Answer]string{
	approval.Approve:     "approved",
	approval.Reject:      "rejected",
	approval.Happened:    "settled as happened",
	approval.NotHappened: "settled as not happened",
}

func decided(v approval.Vote) (text, style string) {
	text, style = fmt.Sprintf("%s by %s (%s)", verdicts[v.Answer], v.By, v.Assurance), green
	if v.Answer == approval.Reject {
		style = red
	}
	if len(v.Args) > 0 {
		text += " with edited arguments"
	}
	if v.Reason != "" {
		text += ": " + v.Reason
	}
	return text, style
}
