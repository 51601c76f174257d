package narrate

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// call words a step of a model, a tool or a function, and reports whether it was one.
func (e *Entry) call(s runstate.Seen) bool {
	switch c := s.Content.(type) {
	case record.ModelCall:
		e.saw(c.Said, nil)
	case record.ModelWaiting:
		e.tell(Ask, "The model did not reply", "", Part{Text: Outage(c)})
		e.news(Outage(c))
	case record.ModelReplied:
		e.replied(c)
	case record.ToolCall:
		if e.Line = c.Tool + " " + jsonv.Text(c.Args); s.Kind == record.KindToolCall {
			e.tell(Action, "Called "+c.Tool, allowed(c.Grant), Part{Value: c.Args})
		}
	case record.FuncCall:
		e.tell(Action, "Called the function "+c.Func, "")
		e.Line = c.Func
	case record.Denial:
		e.tell(Bad, "A rule denied a call of "+c.Tool, "nobody was asked", Part{Label: "why", Text: c.Why}, Part{Value: c.Args})
		e.news(c.Tool + " was denied: " + c.Why)
	case record.ToolChecked:
		e.checked(s.Call.Name, c)
	case record.Returned:
		e.returned(s.Call.Name, c)
	default:
		return false
	}
	return true
}

// saw lists what a call adds to a conversation, without the results that shown counts as told already.
func (e *Entry) saw(s record.Said, shown map[string]int) {
	e.tell(Model, "The agent saw", "", Part{Label: "instructions", Text: s.System, To: inPrompt})
	for _, m := range s.Messages {
		switch e.Line = m.Text; {
		case m.For == "":
			e.Parts = append(e.Parts, Part{Label: "prompt", Text: m.Text, To: inPrompt})
			for _, value := range m.Attach {
				if string(value) != "null" {
					e.Parts = append(e.Parts, Part{Label: "attached", Value: value, To: inAttachment})
				}
			}
		case shown[m.Text] > 0:
			shown[m.Text]--
			e.Note = "what its calls returned, as above"
		default:
			e.Parts = append(e.Parts, Part{Label: "about its call", Text: m.Text, To: inResult})
		}
	}
	e.Parts = append(e.Parts, Part{Label: "tools on offer", Text: list(s.Tools, ", ", func(t record.Tool) string { return t.Name })})
}

func list[T any](items []T, between string, word func(T) string) string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = word(item)
	}
	return strings.Join(words, between)
}

// Outage says that a model is unavailable, and what the run does about it.
func Outage(w record.ModelWaiting) string {
	next := " to ask again"
	if w.Next != w.Model {
		next = ", then model " + w.Next + " takes over"
	}
	return fmt.Sprintf("model %s is unavailable; waiting %s%s (%s)", w.Model, w.Wait.Round(100*time.Millisecond), next, w.Error)
}

func (e *Entry) replied(r record.ModelReplied) {
	if r.Failure != nil {
		e.tell(Bad, "The model call failed", "", Part{Text: r.Failure.Message})
		e.news("the model call failed")
		return
	}
	who, note := cmp.Or(r.Model, "the model"), strings.TrimSpace(r.Provider+" "+r.Model)
	if r.Provider == record.ProviderScripted {
		who, note = "scripted model", "from a script, not a model"
	}
	if r.Fallback != "" {
		note += ", as the fallback " + r.Fallback
	}
	e.tell(Model, "The agent said", note, Part{Text: r.Text, To: fromModel}, Part{Label: "could not be used", Text: r.Lapse}, Part{Label: "does not fit the schema", Text: r.Misfit})
	for _, c := range r.Calls {
		e.Parts = append(e.Parts, Part{Label: "asks to call " + c.Name, Value: c.Args, To: fromModel}, Part{Label: "which is invalid", Text: c.Invalid})
	}
	switch {
	case len(r.Calls) > 0:
		e.news(who + " asks for " + list(r.Calls, ", ", func(c record.Requested) string {
			return strings.TrimSuffix(c.Name+" (refused: "+c.Invalid+")", " (refused: )")
		}))
	case r.Lapse != "":
		e.news(who + " gave a reply that cannot be used: " + r.Lapse)
	case r.Misfit != "":
		e.news(who + " answered, but not in the schema")
	default:
		e.news(who + " answered")
	}
	if tokens := r.Input + r.Output; tokens > 0 {
		e.Line += " (" + Counted(tokens, "token") + ")"
	}
}

func allowed(grant *approval.Request) string {
	if grant == nil {
		return "the policy asked for no approval"
	}
	return "allowed by " + list(grant.Approvals, " and ", func(v approval.Vote) string { return v.By + " (" + string(v.Assurance) + ")" })
}

func (e *Entry) checked(name string, c record.ToolChecked) {
	switch {
	case c.Failure != nil:
		e.tell(Bad, "A call of "+name+" was refused", "", Part{Text: c.Failure.Message})
		e.news(name + " failed: " + c.Failure.Message)
	case c.Refused != "":
		e.tell(Bad, "A call of "+name+" was refused", "", Part{Text: c.Refused})
		e.news(name + " was not called: " + c.Refused)
	case c.Denied != "":
		e.Line = "denied"
	case c.Rule != nil:
		e.Line = "needs approval"
	default:
		e.Line = "allowed by today's policy"
	}
}

func (e *Entry) returned(name string, r record.Returned) {
	switch {
	case r.Unknown != "":
		e.tell(Bad, "Nobody knows whether "+name+" took effect", "", Part{Text: r.Unknown})
		e.news(name + " was interrupted")
	case r.Failure != nil:
		e.tell(Bad, name+" failed", "", Part{Text: r.Failure.Message})
		e.news(name + " failed: " + r.Failure.Message)
	case r.Withheld != nil && r.Withheld.Denied != "":
		e.tell(Bad, "The worker did not make the call of "+name, "a rule denies it")
		e.Line = name + " was not called"
	case r.Withheld != nil:
		e.tell(Ask, "The worker did not make the call of "+name, "it was refused, or today's policy asks for approval", Part{Text: r.Withheld.Refused})
		if e.news(name + " was not called, and needs approval now: a rule, a total, its destination or who may approve has changed"); r.Withheld.Refused != "" {
			e.news(name + " was not called: " + r.Withheld.Refused)
		}
	case r.Status != "":
		e.tell(Bad, name+" returned an error", r.Status, Part{Value: r.Value})
		e.news(name + " returned " + r.Status)
	default:
		e.tell(Action, name+" returned", "", Part{Value: r.Value})
		e.news(name + " returned")
	}
}
