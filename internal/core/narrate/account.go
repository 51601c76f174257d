package narrate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// Account is a whole run in words, with the state that it came to.
type Account struct {
	runstate.Run
	// Entries are those with a title, in order.
	Entries []Entry
}

// AccountOf tells checked evidence. Unlike a telling as the run goes, it corrects a call's entry by its answer.
func AccountOf(evidence *attest.Evidence) (*Account, error) {
	a := new(Account)
	// shown counts the results that have an entry, and that no model has been sent yet.
	shown, beside := map[string]int{}, map[int]bool{}
	for next := range record.All(evidence) {
		s, err := a.Take(next)
		if err != nil {
			return nil, err
		}
		e := Tell(s)
		switch c := s.Content.(type) {
		case record.ModelCall:
			// Visits that run side by side each have a conversation, and none can point at what is above it.
			if v := a.Nodes[s.Node()]; v != nil && v.Running > 1 || beside[c.Conversation] {
				e.saw(c.Said, nil)
				e.Note, beside[c.Conversation] = fmt.Sprint("conversation ", c.Conversation), true
			} else {
				e.saw(c.Said, shown)
			}
		case record.ModelReplied:
			if call := a.answer(&e, s.Call); c.Saw != nil {
				clear(shown)
				call.saw(*c.Saw, nil)
				if call.Note = "as it was sent, with values masked that had been found by then"; a.Started.Protection.Rewriter {
					call.Note = "as a redaction service rewrote it"
				}
			}
		case record.ToolCall:
			for i := range e.Parts {
				e.Parts[i].To = ToolGets(a.Graph, c.Node, c.Tool)
			}
		case record.Returned:
			a.returned(a.answer(&e, s.Call), s.Call.Name, c)
			// With a placeholder in it, a result is not what the model gets.
			if e.Tone == Action && !placeholder.In(c.Value) {
				shown[jsonv.Text(c.Value)]++
			}
		}
		if e.Title != "" {
			a.Entries = append(a.Entries, e)
		}
		if s.FailedOpen {
			e.tell(Bad, "Redaction failed open", "a redaction service failed, and the text above went on with built-in masking only")
			a.Entries = append(a.Entries, e)
		}
	}
	return a, nil
}

// returned corrects a call's entry by what the worker says that it sent.
func (a *Account) returned(call *Entry, name string, c record.Returned) {
	var to *Receiver
	switch {
	case c.Withheld != nil || c.Failure != nil && c.Void:
		call.Title, call.Note = "Tried to call "+name, ""
	case len(c.Kept) > 0 || a.Started.Machine > 1 && c.Unknown == "":
		to = toolGot(name, c.Kept)
	default:
		return
	}
	for i := range call.Parts {
		call.Parts[i].To = to
	}
}

// Paired returns entries with each answer moved up to its call, since calls that run side by side end in any order.
func Paired(entries []Entry) []Entry {
	entries = slices.Clone(entries)
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Compare(cmp.Or(a.Follows, a.Seq), cmp.Or(b.Follows, b.Seq)) })
	return entries
}

// Index is the place in Entries of a record, or of the first after it.
func (a *Account) Index(seq int64) int {
	i, _ := slices.BinarySearchFunc(a.Entries, seq, func(e Entry, seq int64) int { return cmp.Compare(e.Seq, seq) })
	return i
}

// answer ties e to a call, and returns the call's entry. That is no part of the account if it has none.
func (a *Account) answer(e *Entry, c *runstate.Call) *Entry {
	if i := a.Index(c.Seq); i < len(a.Entries) && a.Entries[i].Seq == c.Seq && a.Entries[i].Kind == c.Kind {
		e.Follows = c.Seq
		return &a.Entries[i]
	}
	return new(Entry)
}
