package e2etest

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// View is a run as run, wait and show print it with --json.
type View struct {
	Run       string                     `json:"run"`
	Status    record.Status              `json:"status"`
	Channels  map[string]json.RawMessage `json:"channels"`
	Pending   []approval.Request         `json:"pending"`
	Error     string                     `json:"error"`
	Code      string                     `json:"code"`
	Sealed    bool                       `json:"sealed"`
	Decisions []approval.Vote            `json:"decisions"`
	Refused   []approval.Refusal         `json:"refused"`
}

// Request returns the run's open request, and ends the test unless there is exactly one.
func (v View) Request(t testing.TB) approval.Request {
	t.Helper()
	if len(v.Pending) != 1 {
		t.Fatalf("run %s is %s with %d open requests, want 1 (error %q)", v.Run, v.Status, len(v.Pending), v.Error)
	}
	return v.Pending[0]
}

// Text returns a channel that holds a string.
func (v View) Text(t testing.TB, channel string) string {
	t.Helper()
	var text string
	if err := json.Unmarshal(v.Channels[channel], &text); err != nil {
		t.Fatalf("channel %s of run %s is not a string: %s", channel, v.Run, v.Channels[channel])
	}
	return text
}

// Show is starter show --json, whatever the run's status.
func (h *Home) Show(t testing.TB, run string, flags ...string) View {
	t.Helper()
	r := h.Starter(t, append([]string{"show", run, "--json"}, flags...)...)
	v := r.View(t)
	if v.Run != run {
		t.Fatalf("want run %s from %v", run, r)
	}
	return v
}

// Await polls a run that exists until cond holds. It starts no worker.
func (h *Home) Await(t testing.TB, run, what string, cond func(View) bool) View {
	t.Helper()
	var v View
	if !poll(func() bool { v = h.Show(t, run); return cond(v) || v.Sealed }) || !cond(v) {
		state, _ := json.Marshal(v)
		t.Fatalf("waited in vain for %s: %s", what, clip(string(state)))
	}
	return v
}

// Event is a line of starter events --json.
type Event struct {
	Seq     int64           `json:"seq"`
	Time    time.Time       `json:"time"`
	Kind    string          `json:"kind"`
	Node    string          `json:"node"`
	Request string          `json:"request"`
	Data    json.RawMessage `json:"data"`
}

// Events returns a run's events so far: all of them, or those of the given kinds.
func (h *Home) Events(t testing.TB, run string, kinds ...record.Kind) []Event {
	t.Helper()
	var events []Event
	for line := range strings.Lines(h.Starter(t, "events", run, "--json").Want(t, 0).Stdout) {
		var e Event
		Must(t, json.Unmarshal([]byte(line), &e))
		if len(kinds) == 0 || slices.Contains(kinds, record.Kind(e.Kind)) {
			events = append(events, e)
		}
	}
	return events
}
