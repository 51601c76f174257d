package e2etest

import (
	"context"
	"encoding/json"
	"log/slog"
	"strings"
	"sync"
	"testing"

	enumspb "go.temporal.io/api/enums/v1"
	historypb "go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
)

// Worker is the worker command, with what it said once ready.
type Worker struct {
	*Process  `json:"-"`
	Address   string `json:"address"`
	Namespace string `json:"namespace"`
	UI        string `json:"ui"`
	Inbox     string `json:"inbox"`
	API       string `json:"api"`

	client func() (client.Client, error)
}

// Worker starts the worker command with these graphs and flags, and waits until
// it is ready. Unless the home has a TEMPORAL_ADDRESS, it hosts the server on free ports.
func (h *Home) Worker(t testing.TB, args ...string) *Worker {
	t.Helper()
	flags := []string{"--json"}
	if h.env["TEMPORAL_ADDRESS"] == "" {
		flags = append(flags, "--port", "0", "--ui-port", "0")
	}
	w := &Worker{Process: h.Start(t, "worker", append(flags, args...)...)}
	poll(func() bool { return strings.Contains(w.Stdout(), "\n") || w.Exited() })
	line, _, _ := strings.Cut(w.Stdout(), "\n")
	if err := json.Unmarshal([]byte(line), w); err != nil || w.Address == "" {
		t.Fatalf("the worker did not become ready: %v", w.result())
	}
	w.client = sync.OnceValues(func() (client.Client, error) {
		c, err := client.NewLazyClient(client.Options{
			HostPort: w.Address, Namespace: w.Namespace, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler)),
		})
		if err == nil {
			go func() { <-w.done; c.Close() }()
		}
		return c, err
	})
	return w
}

// Env is what another Home needs to use this worker's server as an outside one.
func (w *Worker) Env() []string {
	return []string{"TEMPORAL_ADDRESS=" + w.Address, "TEMPORAL_NAMESPACE=" + w.Namespace}
}

// Temporal returns a client of the worker's server. It closes when the worker ends.
func (w *Worker) Temporal(t testing.TB) client.Client {
	t.Helper()
	c, err := w.client()
	Must(t, err)
	return c
}

// Context ends with the test, or when patience runs out.
func Context(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	t.Cleanup(cancel)
	return ctx
}

// History returns what Temporal holds of a run so far: its latest execution and
// every one that continued into it, oldest first.
func (w *Worker) History(t testing.TB, run string) []*historypb.HistoryEvent {
	t.Helper()
	var all []*historypb.HistoryEvent
	for execution := ""; ; {
		var events []*historypb.HistoryEvent
		pages := w.Temporal(t).GetWorkflowHistory(Context(t), run, execution, false, enumspb.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
		for pages.HasNext() {
			e, err := pages.Next()
			Must(t, err)
			events = append(events, e)
		}
		if len(events) == 0 {
			t.Fatalf("run %s has no history", run)
		}
		all = append(events, all...)
		if execution = events[0].GetWorkflowExecutionStartedEventAttributes().GetContinuedExecutionRunId(); execution == "" {
			return all
		}
	}
}
