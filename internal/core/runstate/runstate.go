// Package runstate is the one fold over a run's records. The commands, the inbox, reports,
// audits and the test kit all read the state of a run, its calls and its requests from it.
package runstate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// keptRefusals is how many of the latest refusals a run, or one request, keeps.
const keptRefusals = 20

// Run is what a run's records have said so far, masked as they are. The zero Run has had none.
type Run struct {
	Started record.Started
	// Graph is the pinned one. It is nil if the run was erased, or sealed before it started.
	Graph *graph.Definition
	// Result is set once the graph has come to one, and Seal once the chain has ended.
	Result *record.Finished
	Seal   *record.Sealed

	// Calls holds the commands in flight, by number.
	Calls map[int]*Call
	// Uses lists every call of a tool, whatever became of it, in the order that they were wanted.
	Uses []*Use
	// Requests lists all that people were asked, in order.
	Requests []*Request
	// Decisions leaves out the answers to questions, which are input.
	Decisions []approval.Vote
	Refused   []approval.Refusal

	// Usage and Outages are by node. An outage is the last failed attempt of a model call that is still being tried.
	Usage   map[string]record.Usage
	Outages map[string]record.ModelWaiting
	// Waits has the time that each step of a wait node is waiting for.
	Waits map[int]time.Time
	// Serving is set once the run has offered tools to an outside agent.
	Serving *record.Serving
	// Listening is set while it takes that agent's calls.
	Listening bool
	// Scripted is set if any reply came from a script and not from a model.
	Scripted bool
	// FailedOpen lists the records whose text went on although a redaction service failed.
	FailedOpen []int64

	// Nodes says where the run has been, by path, and Written which of its own channels it wrote.
	Nodes   map[string]*Visits
	Written map[string]bool

	byID map[string]*Request
	uses uses
	// rejected lists the calls that people rejected of agents whose visits go on.
	rejected []Use
	// writing holds what each write at the boundary was given, by its call, until a note refers to it.
	writing map[int]json.RawMessage
}

// Call is a command to a model, a tool or a function.
type Call struct {
	record.Record
	// Name is the tool's or the function's, and Args are its arguments or channels.
	Name string
	Args json.RawMessage
	Pure bool
}

// Seen is a record with what the fold knows of it.
type Seen struct {
	record.Record
	// Content is as record.Record.Content gives it.
	Content any
	// Call is the command that the record is or answers, and Asked the request that it belongs to. Either may be nil.
	Call  *Call
	Asked *Request
	// Idle is set on the timer that ends the serving of an agent.
	Idle bool
	// End is set on the last record of a visit that did not end well, and is one of Visits.Ends.
	End record.Status
	// FailedOpen is set if the record's text went on although a redaction service failed.
	FailedOpen bool
}

// Take folds in the next record. It fails, and changes nothing, only if the contents do not have the shape of their kind.
func (r *Run) Take(next record.Record) (Seen, error) {
	content, err := next.Content()
	if err != nil {
		return Seen{Record: next}, fmt.Errorf("the contents of record %d are not those of a %s record: %w", next.Seq, next.Kind, err)
	}
	if r.byID == nil {
		r.byID, r.Calls, r.Nodes, r.Written = map[string]*Request{}, map[int]*Call{}, map[string]*Visits{}, map[string]bool{}
		r.writing, r.uses.byNumber = map[int]json.RawMessage{}, map[int]*Use{}
		r.Waits = map[int]time.Time{}
		r.Usage, r.Outages = map[string]record.Usage{}, map[string]record.ModelWaiting{}
	}
	s := Seen{Record: next, Content: content, Asked: r.byID[next.Request()]}
	r.takeRun(&s)
	r.takeCall(&s)
	r.takeRequest(&s)
	r.takeUse(&s)
	r.takeVisit(&s)
	if s.FailedOpen {
		r.FailedOpen = append(r.FailedOpen, s.Seq)
	}
	return s, nil
}

func (r *Run) takeRun(s *Seen) {
	switch c := s.Content.(type) {
	case record.Started:
		if r.Started, s.FailedOpen = c, c.FailedOpen; json.Unmarshal(c.Graph, &r.Graph) != nil {
			r.Graph = nil
		}
	case record.NodeFinished:
		for i, w := range c.Writes {
			if w.By != 0 {
				c.Writes[i].Value = r.writing[w.By]
				delete(r.writing, w.By)
			}
			r.Written[w.Channel] = r.Written[w.Channel] || !strings.Contains(s.Node(), "/")
		}
	case record.NodeWaiting:
		r.Waits[c.Step] = c.Until
	case record.TimerFired:
		s.Idle = c.Step != 0 && r.Node(s.Node()).Serve != nil
		r.Listening = r.Listening && !s.Idle
		delete(r.Waits, c.Step)
	case record.NodeFailed:
		r.Listening = false
		delete(r.Waits, c.Step)
	case record.Serving:
		r.Serving, r.Listening = &c, true
	case record.Visit:
		s.FailedOpen, r.Listening = c.FailedOpen, !c.Leaves
	case record.Finished:
		r.Result = &c
	case record.Sealed:
		c.Code = cmp.Or(c.Code, s.Labels[record.LabelCode])
		r.Seal = &c
		clear(r.Outages)
		clear(r.Waits)
		// A run that was cut short closed none of its requests.
		for _, q := range r.Requests {
			q.Outcome = cmp.Or(q.Outcome, record.Withdrawn)
		}
	}
}

func (r *Run) takeCall(s *Seen) {
	issue := func(number int, c Call) { c.Record, s.Call, r.Calls[number] = s.Record, &c, &c }
	land := func(a record.Answer) {
		s.Call, s.FailedOpen = cmp.Or(r.Calls[a.Call], &Call{Name: "a call"}), a.FailedOpen
		delete(r.Calls, a.Call)
	}
	switch c := s.Content.(type) {
	case record.ModelCall:
		issue(c.Call, Call{})
	case record.ToolCall:
		issue(c.Call, Call{Name: c.Tool, Args: c.Args})
	case record.FuncCall:
		issue(c.Call, Call{Name: c.Func, Args: jsonv.Encode(c.State), Pure: c.Pure})
	case record.ModelWaiting:
		r.Outages[s.Node()] = c
	case record.ModelReplied:
		land(c.Answer)
		r.Usage[s.Node()] = r.Usage[s.Node()].Plus(record.Usage{Calls: 1}).With(c)
		if r.Outages[s.Node()].Call == c.Call {
			delete(r.Outages, s.Node())
		}
		r.Scripted = r.Scripted || c.Provider == record.ProviderScripted
	case record.Reply:
		issue(c.Call, Call{})
	case record.Replied:
		land(c.Answer)
	case record.ToolChecked:
		land(c.Answer)
	case record.Returned:
		land(c.Answer)
	case record.Evaluate:
		if c.Op == record.OpWrite && len(c.Value) > record.LongWrite {
			r.writing[c.Call] = c.Value
		}
	case record.Evaluated:
		s.FailedOpen = c.FailedOpen
	}
}
