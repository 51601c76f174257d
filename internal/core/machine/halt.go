package machine

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// halt is why a thread is ending early. A halted thread starts nothing, and
// lives on until all that it had in flight is on the record.
type halt struct {
	Status record.Status `json:"status"`
	record.Failure
	// Imposed is set when the halt reaches past the node, so its onError does not apply.
	Imposed bool `json:"imposed,omitempty"`
}

func (m *Machine) fail(t *thread, err error) {
	h := halt{Status: record.Failed, Failure: record.Failure{Message: fmt.Sprintf("node %s: %v", t.path(), err)}}
	if f := new(record.Failure); errors.As(err, &f) {
		h.Code = f.Code
	}
	m.raise(t, h)
}

// end halts the whole run with a status that people chose.
func (m *Machine) end(t *thread, status record.Status, why string) {
	m.raise(t, halt{Status: status, Failure: record.Failure{Message: why}})
}

// raise halts all that a fault of t will end: up to the node whose onError
// catches it, or the whole run. It does not wait for t's calls to land, or a
// sibling's request could be approved after the run was lost.
func (m *Machine) raise(t *thread, h halt) {
	for !h.catchable() || m.node(t).OnError == "" {
		if t.ID == rootThread {
			if m.salvage != nil {
				m.salvage.frozen = true
				return
			}
			h.Imposed = true
			break
		}
		t = m.s.Threads[t.Parent]
	}
	m.stop(t, h)
}

func (h *halt) catchable() bool { return h.Status == record.Failed && h.Code == "" && !h.Imposed }

// stop halts t and everything below it. The first cause stands, unless onError
// could catch it and not the second.
func (m *Machine) stop(t *thread, h halt) {
	if t.Halt == nil || t.Halt.catchable() && !h.catchable() {
		t.Halt = &h
	}
	if t.Awaits != 0 && !t.AwaitsEval && !t.Talk.Abandoned {
		t.Talk.Abandoned = true
		m.emit(record.KindModelAbandon, t.labels(), record.ModelAbandon{Call: t.Awaits})
	}
	m.withdraw(t)
	if t.Fan != nil {
		imposed := h
		imposed.Imposed = true
		for _, id := range t.Fan.Running {
			m.stop(m.s.Threads[id], imposed)
		}
	}
	m.wake(t)
}

// withdraw closes a thread's open requests.
func (m *Machine) withdraw(t *thread) {
	for _, c := range t.Calls {
		if c.Stage != asking {
			continue
		}
		// Only a person can say whether a call took effect, so that question stays open.
		if c.Request.Kind.Terms().Fact {
			if !m.s.Stopped {
				continue
			}
			m.doubt(t, c)
		}
		m.closeRequest(t, c, record.Withdrawn)
	}
}

// doubt notes a call that a stopped run leaves unsettled, for the run's result to name.
func (m *Machine) doubt(t *thread, c *call) {
	m.s.Doubts = append(m.s.Doubts, fmt.Sprintf("%s at node %s", c.Tool, t.path()))
}

// unwind ends a halted thread's node once nothing of it is in flight.
func (m *Machine) unwind(t *thread) {
	if t.Awaits != 0 || t.Fan != nil && len(t.Fan.Running) > 0 ||
		slices.ContainsFunc(t.Calls, func(c *call) bool { return c.Stage != settled }) {
		return
	}
	h, handler := t.Halt, ""
	if h.catchable() {
		handler = m.node(t).OnError
	}
	if t.Step != 0 {
		m.emit(record.KindNodeFailed, t.labels(), record.NodeFailed{Step: t.Step, Status: h.Status, Error: h.Message, Next: handler})
	}
	if handler == "" {
		m.keepTalk(t)
		m.exit(t, h)
		return
	}
	t.Locals = with(t.Locals, "error", jsonv.Encode(h.Message))
	m.moveTo(t, handler)
}

// with returns a copy of values that also has name.
func with(values record.Values, name string, value []byte) record.Values {
	out := record.Values{}
	maps.Copy(out, values)
	out[name] = value
	return out
}

// exit removes a thread, and reports to its parent or finishes the run. h is nil on success.
func (m *Machine) exit(t *thread, h *halt) {
	delete(m.s.Threads, t.ID)
	if t.ID != rootThread {
		m.joined(m.s.Threads[t.Parent], t, h)
		return
	}
	result := &record.Finished{Status: record.Completed, Channels: record.Values{}, Usage: m.s.Usage}
	maps.Copy(result.Channels, t.Channels)
	if h != nil {
		result.Status, result.Error, result.Code = h.Status, h.Message, h.Code
	}
	if len(m.s.Doubts) > 0 {
		doubts := "it is not known whether these calls took effect: " + strings.Join(m.s.Doubts, ", ")
		result.Error = strings.TrimPrefix(result.Error+"; "+doubts, "; ")
	}
	m.s.Result, m.s.Ready = result, nil
	if err := m.emitBounded(record.KindFinished, nil, result); err != nil {
		*result = record.Finished{Status: record.Failed, Channels: record.Values{}, Error: err.Error(), Code: record.CodeLimit}
		m.emit(record.KindFinished, nil, result)
	}
}

func (m *Machine) stopped(e record.Stopped) error {
	if e.Status != record.Cancelled && e.Status != record.Failed {
		return errors.New("only a cancellation or a failure stops a run from outside")
	}
	m.emit(record.KindStopped, nil, e)
	m.s.Stopped = true
	m.stop(m.s.Threads[rootThread], halt{Status: e.Status, Failure: record.Failure{Message: e.Error, Code: record.CodeStopped}, Imposed: true})
	return nil
}
