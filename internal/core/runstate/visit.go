package runstate

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// CutShort is how a visit ends that a fault elsewhere has stopped.
const CutShort record.Status = "cut short"

// Visits is what a run did at one node.
type Visits struct {
	Started, Running, Asking int
	// Resumed counts those of Started that were taken over from a failed run.
	Resumed int
	// Ends counts the visits that did not end well, by how: failed, rejected, denied, expired, withdrawn or cut short.
	Ends map[record.Status]int
	// Moves counts the ways out.
	Moves map[Move]int

	// turns lists how requests and calls have ended, for visits that are yet to act on that.
	turns []record.Status
	// blamed is set once one of the visits under way has been taken for the cause of a fault.
	blamed bool
}

// A Move is a way out of a node. Handler is the label of the graph's link if it is a handler's, and empty for a route.
type Move struct{ To, Handler string }

func (r *Run) at(node string) *Visits {
	if r.Nodes[node] == nil {
		r.Nodes[node] = &Visits{Moves: map[Move]int{}, Ends: map[record.Status]int{}}
	}
	return r.Nodes[node]
}

// Node returns a node of the pinned graph by its path, or the zero Node.
func (r *Run) Node(at string) graph.Node {
	if r.Graph == nil || r.Graph.GraphAt(at) == nil {
		return graph.Node{}
	}
	return r.Graph.GraphAt(at).Nodes[path.Base(at)]
}

func (r *Run) takeVisit(s *Seen) {
	// An agent is told of a refusal, and goes on.
	turn := func(how record.Status) {
		if v := r.at(s.Node()); r.Node(s.Node()).Agent == nil && r.Node(s.Node()).Serve == nil {
			v.turns = append(v.turns, how)
		}
	}
	switch c := s.Content.(type) {
	case record.NodeStarted:
		v := r.at(s.Node())
		if v.Running == 0 {
			v.blamed, v.turns = false, nil
			r.rejected = slices.DeleteFunc(r.rejected, func(u Use) bool { return u.Node == s.Node() })
		}
		if v.Started, v.Running = v.Started+1, v.Running+1; c.Resumed {
			v.Resumed++
		}
	case record.Denial:
		turn(record.Denied)
	case record.Closed:
		if s.Asked != nil && s.Asked.Kind != approval.KindOutcome && slices.Contains([]record.Status{record.Rejected, record.Expired, record.Withdrawn}, c.Outcome) {
			turn(c.Outcome)
		}
	case record.NodeFinished:
		v, move := r.at(s.Node()), Move{To: c.Next}
		for _, l := range r.Node(s.Node()).Links() {
			if l.Handler() && l.To == c.Next && s.End == "" {
				if s.End = v.take(record.Status(l.Label)); s.End != "" {
					move.Handler = l.Label
				}
			}
		}
		v.leave(move, s.End)
	case record.NodeFailed:
		// The record of each node that a fault stops has that fault's status and words.
		v := r.at(s.Node())
		cause := strings.HasPrefix(c.Error, "node "+s.Node()+": ") || c.Status == record.Rejected && r.Node(s.Node()).Reject != ""
		switch {
		case c.Next != "":
			s.End = c.Status
		case cause && !v.blamed:
			s.End, v.blamed = cmp.Or(v.take(c.Status), c.Status), true
		default:
			s.End = cmp.Or(v.take(record.Withdrawn), CutShort)
		}
		v.leave(Move{c.Next, "error"}, s.End)
	}
}

// take removes a turn of this sort, and returns it. A denial goes the way of a rejection.
func (v *Visits) take(how record.Status) record.Status {
	i := slices.IndexFunc(v.turns, func(t record.Status) bool { return t == how || t == record.Denied && how == record.Rejected })
	if i < 0 {
		return ""
	}
	how = v.turns[i]
	v.turns = slices.Delete(v.turns, i, i+1)
	return how
}

func (v *Visits) leave(move Move, end record.Status) {
	if v.Running--; move.To != "" {
		v.Moves[move]++
	}
	if end != "" {
		v.Ends[end]++
	}
}
