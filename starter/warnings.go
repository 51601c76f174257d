package main

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/paraph-go/paraph/internal/edge/guard"
	"github.com/paraph-go/paraph/internal/ground/escape"
)

// warnings is the log of a worker that starter hosts, as a person wants it: each
// warning once, and of Temporal's own only those that explain why a run is stuck
// or that the server is open to others.
type warnings struct {
	app   *app
	said  *sync.Map
	attrs []slog.Attr
}

var worthSaying = []string{"Activity error.", "Workflow panic", guard.Unguarded}

func (warnings) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

func (w warnings) WithAttrs(attrs []slog.Attr) slog.Handler {
	w.attrs = slices.Concat(w.attrs, attrs)
	return w
}

func (w warnings) WithGroup(string) slog.Handler { return w }

func (w warnings) Handle(_ context.Context, r slog.Record) error {
	if w.app.ctx.Err() != nil && r.Message == worthSaying[0] { // Ctrl-C has cut the activity short
		return nil
	}
	text := r.Message
	for _, a := range slices.AppendSeq(slices.Clone(w.attrs), r.Attrs) {
		switch {
		case a.Key == "component" && a.Value.String() == "temporal" && !slices.Contains(worthSaying, r.Message):
			return nil
		case a.Key == "error":
			text = strings.TrimSuffix(r.Message, ".") + ": " + a.Value.String()
		}
	}
	if _, again := w.said.LoadOrStore(text, true); !again {
		w.app.sayf("warning: %s\n", escape.Line(text))
	}
	return nil
}
