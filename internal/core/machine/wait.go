package machine

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/record"
)

func (m *Machine) openWait(t *thread, d graph.Duration) error {
	t.Phase, t.Until = working, m.now.Add(time.Duration(d))
	m.noteWait(t)
	return nil
}

func (m *Machine) noteWait(t *thread) {
	m.emit(record.KindNodeWaiting, t.labels(), record.NodeWaiting{Step: t.Step, Until: t.Until})
}

func (m *Machine) workWait(t *thread) error {
	if t.Until.IsZero() {
		m.yield(t, "", json.RawMessage("null"))
	}
	return nil
}

// Due returns the step that waits for the earliest time, with its node. The time is zero if none waits.
func (m *Machine) Due() (due record.NodeWaiting, node string) {
	if t := m.sleeper(); t != nil {
		return record.NodeWaiting{Step: t.Step, Until: t.Until}, t.path()
	}
	return due, ""
}

func (m *Machine) sleeper() (first *thread) {
	for _, t := range m.s.Threads {
		if !t.Until.IsZero() && t.Halt == nil && (first == nil || t.Until.Before(first.Until) || t.Until.Equal(first.Until) && t.Step < first.Step) {
			first = t
		}
	}
	return first
}

func (m *Machine) timeCame(e record.TimerFired) error {
	t := m.sleeper()
	if t == nil || t.Step != e.Step || m.now.Before(t.Until) {
		return errors.New("that step's time has not come")
	}
	m.emit(record.KindTimerFired, t.labels(), e)
	if t.Until = (time.Time{}); t.Desk != nil {
		m.dismiss(t)
	}
	m.wake(t)
	return nil
}
