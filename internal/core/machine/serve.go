package machine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/record"
)

const (
	// Common clients give a call up after 60 seconds, whatever progress they are sent.
	defaultHold = 50 * time.Second
	defaultIdle = time.Hour
)

// desk is one visit of a serve node. A call stays among its thread's until its reply has been
// delivered, so the same call again joins it and has no second effect.
type desk struct {
	caller
	// Heard has the number of each connection's last message.
	Heard map[string]int `json:"heard,omitempty"`
	// Lightening is the call whose values are being put by reference.
	Lightening string `json:"lightening,omitempty"`
	// Closing is set once the agent has left, or been idle for too long.
	Closing bool `json:"closing,omitempty"`
}

func (m *Machine) openServe(t *thread, s *graph.Serve) error {
	tools, offered, err := m.offer(t, s.Tools)
	if err == nil {
		err = m.emitBounded(record.KindServing, t.labels(), record.Serving{Tools: tools, Hold: holdOf(s)})
	}
	if err != nil {
		return err
	}
	t.Phase, t.Desk = working, cmp.Or(t.Desk, new(desk))
	t.Desk.Offered = offered
	m.expect(t)
	return nil
}

func holdOf(s *graph.Serve) time.Duration { return cmp.Or(time.Duration(s.Hold), defaultHold) }

// expect starts the agent's idle time anew. While a call of its may be held, it is not idle.
func (m *Machine) expect(t *thread) {
	if t.Desk.Closing {
		return
	}
	s := m.node(t).Serve
	t.Until = m.now.Add(cmp.Or(time.Duration(s.Idle), defaultIdle))
	if slices.ContainsFunc(t.Calls, func(c *call) bool { return c.Reply == 0 }) {
		t.Until = t.Until.Add(holdOf(s))
	}
}

// Serving reports whether the run takes messages from an outside agent now.
func (m *Machine) Serving() bool {
	t := m.s.Threads[rootThread]
	return t != nil && t.Desk != nil && !t.Desk.Closing && t.Halt == nil
}

func (m *Machine) visited(e record.Visit) error {
	t := m.s.Threads[rootThread]
	switch {
	case !m.Serving():
		return errors.New("the run serves no agent now")
	case e.Number <= t.Desk.Heard[e.Connection]:
		return errors.New("that message has been taken, or a later one")
	case e.Call != nil && (e.Call.ID == "" || len(e.Call.Args) == 0):
		return errors.New("the call has no ID or no arguments")
	}
	m.emit(record.KindVisit, t.labels(), e)
	if t.Desk.Heard == nil {
		t.Desk.Heard = map[string]int{}
	}
	t.Desk.Heard[e.Connection] = e.Number
	t.Calls = slices.DeleteFunc(t.Calls, func(c *call) bool { return c.Stage == settled && c.Reply != 0 && slices.Contains(e.Delivered, c.Reply) })
	if e.Call != nil && !slices.ContainsFunc(t.Calls, func(c *call) bool { return c.ID == e.Call.ID }) {
		m.proceed(t, func() error {
			if len(t.Calls) >= 4*record.MaxCalls {
				return record.Limitf("the agent has left %d results uncollected", len(t.Calls))
			}
			r := *e.Call
			if open := len(slices.DeleteFunc(slices.Clone(t.Calls), func(c *call) bool { return c.Stage == settled })); open >= record.MaxCalls {
				r.Invalid = fmt.Sprintf("%d calls are under way, which is the limit; wait for those first", open)
			}
			return m.relay(t, r)
		})
	}
	if m.expect(t); e.Leaves {
		m.dismiss(t)
	}
	m.wake(t)
	return nil
}

// dismiss ends the serving. Calls in flight are still recorded, and a question of fact is still put to people.
func (m *Machine) dismiss(t *thread) {
	t.Desk.Closing, t.Until = true, time.Time{}
	m.withdraw(t)
}

// workServe has each settled call's result made ready, and ends the node once a closed desk has none under way.
func (m *Machine) workServe(t *thread) error {
	if t.Desk.Closing {
		m.withdraw(t) // a check may have come back since
	}
	// A value is put by reference for one call at a time, since calls settle while that is under way.
	for _, c := range t.Calls {
		if c.Stage != settled || c.Reply != 0 {
			continue
		}
		if t.Desk.Lightening = cmp.Or(t.Desk.Lightening, c.ID); t.Desk.Lightening != c.ID {
			continue
		}
		if err := m.lightenEnded(t, c); err != nil {
			return err
		}
		t.Desk.Lightening = ""
		if c.Reply = -1; !t.Desk.Closing {
			cmd := record.Reply{Command: m.command(t), Message: c.report()}
			if err := m.launch(t, c, replying, record.KindReply, cmd.Call, cmd); err != nil {
				c.Reply = 0
				return err
			}
			c.Reply = cmd.Call
		}
		m.enter(t, working)
		return nil
	}
	if t.Desk.Closing && !slices.ContainsFunc(t.Calls, func(c *call) bool { return c.Stage != settled }) {
		m.yield(t, "", json.RawMessage("null"))
	}
	return nil
}

func (m *Machine) replied(e record.Replied) error {
	t, c, err := m.landed(record.KindReplied, e.Call, replying, e)
	if err != nil {
		return err
	}
	if e.Failure != nil {
		c.Reply = 0
		m.proceed(t, func() error { return e.Failure })
		return nil
	}
	m.expect(t)
	return nil
}
