package launch

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"google.golang.org/grpc/codes"
)

// quiet is the logger for Temporal's SDK and server. It passes on only warnings
// and errors, and of their details only those that cannot hold a run's contents.
func quiet(to *slog.Logger) *slog.Logger {
	return slog.New(quietHandler{to.Handler()}).With("component", "temporal")
}

// harmless maps Temporal's keys to ours.
var harmless = map[string]string{
	"component":    "component",
	"WorkflowID":   "run",
	"wf-id":        "run",
	"ActivityType": "activity",
	"Attempt":      "attempt",
	"WorkerType":   "poller",
	"operation":    "operation",
}

type quietHandler struct{ to slog.Handler }

func (h quietHandler) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.to.Enabled(ctx, level)
}

func (h quietHandler) Handle(ctx context.Context, r slog.Record) error {
	clean := slog.NewRecord(r.Time, r.Level, r.Message, 0)
	for a := range r.Attrs {
		if err, ok := a.Value.Any().(error); ok {
			if errors.Is(err, context.Canceled) {
				return nil // a stop, and no fault
			}
			clean.AddAttrs(slog.String("error", describe(r.Message, err)))
		} else if key, ok := harmless[a.Key]; ok {
			clean.AddAttrs(slog.Attr{Key: key, Value: a.Value})
		}
	}
	return h.to.Handle(ctx, clean)
}

func (h quietHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	var clean []slog.Attr
	for _, a := range attrs {
		if key, ok := harmless[a.Key]; ok {
			clean = append(clean, slog.Attr{Key: key, Value: a.Value})
		}
	}
	return quietHandler{h.to.WithAttrs(clean)}
}

func (h quietHandler) WithGroup(string) slog.Handler { return h }

// describe gives the text of a server's error, or of an activity's own: those
// are about the ledger and the keys, since a tool's or a model's failure is a
// result. Any other, such as a nondeterminism report, may quote payloads.
func describe(message string, err error) string {
	if message == "Activity error." || codeOf(err) != codes.Unknown {
		return fmt.Sprintf("%.400s", err)
	}
	return fmt.Sprintf("%T (the Temporal web UI has the text)", err)
}
