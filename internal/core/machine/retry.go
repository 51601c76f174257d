package machine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// salvage marks a Machine that freezes at the fault which would end its run. No thread is
// halted and none moves, but what was in flight still lands.
type salvage struct{ frozen bool }

func (m *Machine) frozen() bool { return m.salvage != nil && m.salvage.frozen }

// A Salvage reads a failed run's records, and gives the state that another run goes on from.
type Salvage struct {
	m Machine
	// calls holds the commands that may have had an effect.
	calls map[int]record.Record
}

// ErrCancelled means that someone cancelled a run that had failed, before it ended.
var ErrCancelled = errors.New("it was cancelled")

// Take reads the run's next record.
func (s *Salvage) Take(r record.Record) error {
	if s.calls == nil {
		s.m.salvage, s.calls = new(salvage), map[int]record.Record{}
	}
	switch r.Kind {
	case record.KindToolCall, record.KindFuncCall:
		s.calls[record.Read[record.Answer](r).Call] = r
	case record.KindStopped:
		if s.m.salvage.frozen = true; record.Read[record.Stopped](r).Status == record.Cancelled {
			return ErrCancelled
		}
		return nil
	}
	if !r.Kind.IsEvent() || r.Kind == record.KindContinued && s.m.frozen() {
		return nil
	}
	_, err := s.m.Apply(r.Time, r)
	return err
}

// An Unsure is a call that the next run would make again, unless it is told that it was claimed. Output is as Machine.Output.
type Unsure struct {
	Command record.Record
	Output  string
}

// Unsure lists those calls.
func (s *Salvage) Unsure() (calls []Unsure) {
	for _, t := range s.m.threads() {
		for _, c := range t.Calls {
			// People have spoken of an interrupted call, or are to be asked again.
			if r, issued := s.calls[c.Made]; issued && c.Made != c.Interrupted && s.m.undone(t, c) {
				calls = append(calls, Unsure{r, s.m.output(t)})
			}
		}
	}
	return calls
}

// Conversations lists, by their numbers, those that the next run may carry on.
func (s *Salvage) Conversations() (ids []int) {
	for _, t := range s.m.threads() {
		for _, talk := range append(slices.Collect(maps.Values(t.Talks)), t.Talk) {
			if talk != nil && talk.ID != 0 {
				ids = append(ids, talk.ID)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(ids)))
}

// State is a record.Parent's. It leaves out what the next run's first record has anyway.
func (s *Salvage) State() (json.RawMessage, error) {
	if s.m.s.Threads[rootThread] == nil {
		return nil, errors.New("it has no step to go on from")
	}
	past := s.m.s
	past.Graph, past.Listed, past.Pure, past.Closed, past.Ready, past.Asking, past.InFlight = nil, nil, nil, nil, nil, nil, nil
	return jsonv.Encode(past), nil
}

func (m *Machine) threads() (all []*thread) {
	for _, id := range slices.Sorted(maps.Keys(m.s.Threads)) {
		all = append(all, m.s.Threads[id])
	}
	return all
}

// undone reports whether a call of a failed run has yet to come to an end that its node can go on from.
func (m *Machine) undone(t *thread, c *call) bool {
	switch {
	case t.Phase != working || c.Reply != 0 || c.Denied != "":
		return false
	case c.Stage != settled || t.Halt != nil:
		return c.Stage != settled
	case c.Failure != nil || c.Status != "":
		// A caller is told of such an end, and onError handles it.
		return c.Failure != nil && c.Failure.Code != "" || t.caller() == nil && m.node(t).OnError == ""
	}
	return len(c.Value) == 0 && c.Vote == nil
}

// inherit checks a first event, and returns the state that it takes over, if any.
func inherit(e record.Started, def *graph.Definition) (*state, error) {
	if e.Retries == nil {
		return nil, checkMasked(def, e.Input)
	}
	past := new(state)
	if err := json.Unmarshal(e.Retries.State, past); err != nil || past.Threads[rootThread] == nil || past.Run != e.Retries.Run {
		return nil, errors.New("the state that the run takes over is not that of its parent")
	}
	for _, t := range past.Threads {
		if t == nil || def.GraphAt(t.Scope) == nil || t.ID != rootThread && past.Threads[t.Parent] == nil {
			return nil, errors.New("the state that the run takes over does not fit its graph")
		}
	}
	return past, nil
}

// goOn takes over a failed run's threads, and sets each going from where it stood.
func (m *Machine) goOn(past *state, parent *record.Parent) {
	s := &m.s
	s.Threads, s.LastThread, s.LastCall, s.Steps, s.Tokens, s.Cost = past.Threads, past.LastThread, past.LastCall, past.Steps, past.Tokens, past.Cost
	s.Earlier, s.Turns, s.Asked = parent.Starters, map[string]int{}, past.Asked
	maps.Copy(s.Turns, past.Turns)
	for tool := range s.Ended {
		s.Ended[tool] = append(s.Ended[tool], past.Ended[tool]...)
	}
	for node, usage := range past.Usage {
		s.Turns[node] += usage.Calls
	}
	for _, t := range m.threads() {
		t.Queued = false
		if m.wake(t); t.Step != 0 {
			m.emit(record.KindNodeStarted, t.labels(), record.NodeStarted{Step: t.Step, Type: m.node(t).Kind(), Resumed: true})
		}
	}
	// Nothing fails before every thread has been seen to, or a call in doubt could be forgotten.
	faults := map[int]error{}
	for _, t := range m.threads() {
		faults[t.ID] = m.resume(t, parent.Claimed)
	}
	for _, t := range m.threads() {
		if faults[t.ID] != nil {
			m.fail(t, faults[t.ID])
		}
	}
}

func (m *Machine) resume(t *thread, claimed []record.Returned) error {
	n, awaited := m.node(t), t.Awaits != 0 && !t.AwaitsEval
	t.Awaits, t.AwaitsEval, t.Evals = 0, false, nil
	switch {
	case t.Phase != working:
		return nil
	case (n.Gate != nil || n.Ask != nil) && m.undone(t, t.Calls[0]):
		t.Phase, t.Calls = opening, nil
	case n.Wait != 0 && !t.Until.IsZero():
		m.noteWait(t)
	case n.Serve != nil:
		t.Desk.Heard, t.Desk.Lightening = nil, ""
		if err := m.openServe(t, n.Serve); err != nil {
			return err
		}
	case n.Agent != nil && t.Halt == nil && t.Talk.Held != nil:
		held := *t.Talk.Held
		t.Talk.Held = nil
		return m.heard(t, held)
	case n.Agent != nil && t.Halt == nil && t.Talk.Unheard != nil:
		if talk := t.Talk; awaited || talk.Digest != talk.Before {
			talk.Digest, talk.Turns, talk.Lapses, talk.Repairs = talk.Before, talk.Turns-1, 0, 0
			m.s.Turns[t.path()]--
		}
		return m.say(t, n.Agent, *t.Talk.Unheard)
	}
	var fault error
	for _, c := range t.Calls {
		fault = cmp.Or(fault, m.resumeCall(t, c, claimed))
	}
	return fault
}

func (m *Machine) resumeCall(t *thread, c *call, claimed []record.Returned) error {
	undone, asked, made := m.undone(t, c), c.Request, c.Made
	// A reply is in the other run's records, so it is made ready again.
	c.Stage, c.Number, c.Request, c.Made, c.Reply = settled, 0, nil, 0, 0
	if !undone {
		return nil
	}
	c.Failure, c.Status, c.Value, c.Logged, c.Repeats = nil, "", nil, 0, cmp.Or(c.Repeats, made)
	i := slices.IndexFunc(claimed, func(e record.Returned) bool { return e.Call == made })
	switch {
	case asked != nil && asked.Kind == approval.KindOutcome:
		m.askOutcome(t, c, fmt.Sprintf("Run %s ended before anyone said.", asked.Run))
	case i < 0 && t.Halt == nil:
		return m.attempt(t, c)
	case i < 0:
	case claimed[i].Unknown != "":
		c.Interrupted = made
		m.askOutcome(t, c, claimed[i].Unknown)
	default:
		c.Value = claimed[i].Value
	}
	return nil
}
