package ledger

import "time"

// A RunFilter narrows [Store.Runs]. In every filter, a zero field selects everything.
// A store may ignore Graph, Since and Until, which only spare its reader work.
type RunFilter struct {
	Status string
	Search string // literal text in the ID, Graph or StartedBy, ignoring ASCII case
	Graph  string
	// Since and Until bound Started: from the one, and before the other.
	Since, Until time.Time
	Open         bool   // only runs that are not sealed
	After        string // the last run of the previous page; ErrNotFound if there is no such run
	Limit        int
	// Indexes asks for each run's Index, which a list may otherwise leave out.
	Indexes bool
}

// An EntryFilter narrows [Store.Entries].
type EntryFilter struct {
	From         int64 // the lowest Seq
	Limit        int
	Conversation string // the record's "conversation" label; a store indexes it
}

// A RequestFilter narrows [Store.Requests].
type RequestFilter struct {
	Run   string
	After string // the last request of the previous page, even if it has closed since; ErrNotFound if it never opened
	Limit int
}

// A ValueFilter narrows [Store.Values].
type ValueFilter struct {
	Names []string // any number, in any order; unknown and repeated names are ignored
	Kind  string
	// MaxBox lets a store leave out each Box that is longer, so that a run's values need not all be in memory.
	MaxBox int
}
