package approval

import (
	"maps"
	"slices"
)

// Kind says what a request asks for.
type Kind string

// The kinds of request.
const (
	KindTool     Kind = "tool"     // may this call be made?
	KindGate     Kind = "gate"     // may the run go on?
	KindOutcome  Kind = "outcome"  // did this interrupted call take effect?
	KindQuestion Kind = "question" // what does the run want to know?
)

// Terms says how a kind of request is answered.
type Terms struct {
	// Asks completes "this request asks".
	Asks string
	// Yes and No are the answers that it takes. A kind may have no No.
	Yes, No Answer
	// Args and Result say what a Yes may carry.
	Args, Result bool
	// Fact is set on a question of fact. One person of each role settles it,
	// it never expires, and it stays open while its node fails.
	Fact bool
	// Input is set where the Yes carries a value for the run, and allows nothing. So the
	// run's starter may give it, and alone may unless the request names a role.
	Input bool
}

var kinds = map[Kind]Terms{
	KindTool:     {Asks: "for permission", Yes: Approve, No: Reject, Args: true},
	KindGate:     {Asks: "for permission", Yes: Approve, No: Reject},
	KindOutcome:  {Asks: "whether a call took effect", Yes: Happened, No: NotHappened, Result: true, Fact: true},
	KindQuestion: {Asks: "a question", Yes: Reply, Input: true},
}

// Terms returns the kind's terms. A kind that this build does not know takes no answer.
func (k Kind) Terms() Terms { return kinds[k] }

// Takes reports whether a is one of the kind's answers.
func (t Terms) Takes(a Answer) bool { return a != "" && (a == t.Yes || a == t.No) }

// Known reports whether any kind of request takes the answer.
func (a Answer) Known() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(kinds)), func(t Terms) bool { return t.Takes(a) })
}
