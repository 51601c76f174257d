// Package narrate puts a run into words, once, for the terminal, pages, the Temporal web UI
// and notifications. Its text is masked as the records are. It does not escape: the caller
// does that for its own medium.
package narrate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// Entry is one record in words.
type Entry struct {
	record.Record
	Tone Tone
	// Line says it in one line. News is set if that is worth telling someone who follows the run.
	Line string
	News bool
	// Title, Note and Parts tell it in full. Bookkeeping has no Title.
	Title, Note string
	Parts       []Part
	// Follows is the record of the call that the entry answers, in an Account.
	Follows int64
}

// Part is a labelled text, or a JSON value if it has one.
type Part struct {
	Label, Text string
	Value       json.RawMessage
	// To is set on what a model or a tool got, or a model wrote.
	To *Receiver
}

// Tone is how an entry should strike its reader.
type Tone string

// The tones, which are also the suffixes of classes in style sheets.
const (
	Plain   Tone = "plain"
	Heading Tone = "heading"
	Model   Tone = "model"
	Action  Tone = "action"
	Ask     Tone = "ask"
	Good    Tone = "good"
	Bad     Tone = "bad"
)

func (e *Entry) tell(t Tone, title, note string, parts ...Part) {
	e.Tone, e.Title, e.Note, e.Parts = t, title, note, parts
}

func (e *Entry) news(line string) { e.Line, e.News = line, true }

// Tell words one step of a run.
func Tell(s runstate.Seen) Entry {
	e := Entry{Record: s.Record, Tone: Plain}
	switch c := s.Content.(type) {
	case record.Started:
		e.tell(Plain, "Started by "+c.StartedBy, Assurance(c.Assurance), channels(c.Input)...)
		e.Line = "graph " + cmp.Or(s.Labels[record.LabelGraph], c.Source) + ", started by " + c.StartedBy
		if c.Signature != nil && c.Signature.Issuer != "" {
			e.Note = Vouched(c.Signature.Issuer)
		}
		if from := c.Retries; from != nil {
			e.Parts = append(e.Parts, Part{Label: "goes on from", Text: "run " + from.Run + ", which failed, and whose seal has the hash " + from.Seal})
			for _, call := range from.Claimed {
				e.Parts = append(e.Parts, Part{Label: fmt.Sprintf("what that run's call %d returned", call.Call), Value: call.Value})
			}
			e.news("goes on from run " + from.Run)
		}
	case record.NodeWaiting:
		e.tell(Plain, "Set to wait", "until "+c.Until.UTC().Format(time.DateTime)+" UTC")
		e.news("waits until " + c.Until.UTC().Format(time.RFC3339))
	case record.NodeStarted:
		e.tell(Heading, s.Node(), fmt.Sprintf("step %d, %s", c.Step, c.Type))
		if e.Line = c.Type; c.Resumed {
			e.Note += ", taken up where it stood"
		} else if c.Type == "set" {
			e.news("set its values")
		}
	case record.NodeFinished:
		for _, w := range c.Writes {
			e.Title, e.Parts = "Wrote", append(e.Parts, Part{Label: w.Channel, Value: w.Value})
		}
		e.Line = "next: " + c.Next
	case record.NodeFailed:
		e.tell(Bad, "The step ended as "+string(s.End), "", Part{Text: c.Error})
		if s.End == runstate.CutShort || s.End == record.Withdrawn {
			e.tell(Plain, "The step was cut short", "", Part{Label: "because", Text: c.Error})
		}
		if e.Line = ending(s.End, c.Error); c.Next != "" {
			e.Note = "handled by " + c.Next
			e.news("failed, so " + c.Next + " takes over: " + c.Error)
		}
	case record.Stopped:
		e.tell(Bad, "Stopped from outside", string(c.Status), Part{Text: c.Error})
		e.Line = ending(c.Status, c.Error)
	case record.Finished:
		e.tell(Plain, "Result", "", channels(c.Channels)...)
		e.Line = ending(c.Status, c.Error)
	case record.Sealed:
		e.sealed(c.Status, c.Error)
	default:
		if len(s.Data) == 0 {
			e.outline()
		} else if !e.call(s) && !e.request(s) && !e.serve(s) {
			e.Line = string(s.Data)
		}
	}
	if s.FailedOpen && e.News {
		e.Line += "; a redaction service failed and was left out"
	}
	return e
}

// outline tells what the labels of an erased record still show.
func (e *Entry) outline() {
	switch e.Kind {
	case record.KindStarted:
		e.tell(Plain, "Started", "graph "+e.Labels[record.LabelGraph])
	case record.KindNodeStarted:
		e.tell(Heading, e.Node(), "")
	case record.KindModelCall:
		e.tell(Model, "A model was called", "")
	case record.KindToolCall, record.KindFuncCall:
		e.tell(Action, "A tool or function was called", "")
	case record.KindRequestOpened:
		e.tell(Ask, "A person was asked", e.Request())
	case record.KindDecision:
		e.tell(Ask, "A person decided", "")
	case record.KindSeal:
		e.sealed(record.Status(e.Labels[record.LabelStatus]), "")
	case record.KindErased:
		e.tell(Ask, "Contents erased by "+e.Labels[record.LabelBy], "")
	}
	e.Line = "(erased)"
}

func (e *Entry) sealed(status record.Status, why string) {
	e.tell(ToneOf(status), "Sealed as "+string(status), "", Part{Text: why})
	e.Line = ending(status, why)
}

// ToneOf is the tone of a run's status.
func ToneOf(s record.Status) Tone {
	switch {
	case s == record.Completed:
		return Good
	case s.Over():
		return Bad
	}
	return Ask
}

func ending(status record.Status, why string) string {
	return strings.TrimSuffix(string(status)+": "+why, ": ")
}

func channels(values record.Values) (parts []Part) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		parts = append(parts, Part{Label: name, Value: values[name]})
	}
	return parts
}

// Counted writes "1 run" or "2 runs".
func Counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
