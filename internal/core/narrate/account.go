package narrate

import (
	"cmp"
	"slices"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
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
	shown := map[string]int{}
	for next := range record.All(evidence) {
		s, err := a.Take(next)
		if err != nil {
			return nil, err
		}
		e := Tell(s)
		switch c := s.Content.(type) {
		case record.ModelCall:
			e.saw(c.Said, shown)
		case record.ModelReplied:
			if call := a.entryOf(s.Call); c.Saw != nil {
				clear(shown)
				call.saw(*c.Saw, nil)
				call.Note = "as a redaction service rewrote it"
			}
		case record.Returned:
			if call := a.entryOf(s.Call); c.Withheld != nil {
				call.Title, call.Note = "Tried to call "+s.Call.Name, ""
			} else if e.Tone == Action {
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

// Index is the place in Entries of a record, or of the first after it.
func (a *Account) Index(seq int64) int {
	i, _ := slices.BinarySearchFunc(a.Entries, seq, func(e Entry, seq int64) int { return cmp.Compare(e.Seq, seq) })
	return i
}

// entryOf gives an entry that is no part of the account for a call that has none.
func (a *Account) entryOf(c *runstate.Call) *Entry {
	if i := a.Index(c.Seq); i < len(a.Entries) && a.Entries[i].Seq == c.Seq && a.Entries[i].Kind == c.Kind {
		return &a.Entries[i]
	}
	return new(Entry)
}
