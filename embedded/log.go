package embedded

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"go.temporal.io/server/common/log/tag"
)

// A fatalError stands in for the exit that Temporal expects of its logger.
type fatalError string

func (e fatalError) Error() string { return string(e) }

// serverLog passes Temporal's log to slog. What Temporal calls information or a
// warning is routine for an embedded server, and is logged one level lower.
type serverLog struct {
	to       *slog.Logger
	began    time.Time
	stopping context.Context
}

func (l *serverLog) Debug(msg string, tags ...tag.Tag)  { l.log(slog.LevelDebug-4, msg, tags) }
func (l *serverLog) Info(msg string, tags ...tag.Tag)   { l.log(slog.LevelDebug, msg, tags) }
func (l *serverLog) Warn(msg string, tags ...tag.Tag)   { l.log(slog.LevelInfo, msg, tags) }
func (l *serverLog) Error(msg string, tags ...tag.Tag)  { l.log(slog.LevelError, msg, tags) }
func (l *serverLog) DPanic(msg string, tags ...tag.Tag) { l.log(slog.LevelError, msg, tags) }

func (l *serverLog) Panic(msg string, tags ...tag.Tag) {
	l.log(slog.LevelError, msg, tags)
	panic(msg)
}

// Fatal panics, because its callers do not expect it to return, and startOn
// turns that into an error. The exception is a stop that overtakes a service's
// start, which Temporal takes for a fatal failure to serve.
func (l *serverLog) Fatal(msg string, tags ...tag.Tag) {
	l.log(slog.LevelError, msg, tags)
	if l.stopping.Err() != nil {
		return
	}
	for _, t := range tags {
		if t.Key() == "error" {
			msg = fmt.Sprintf("%s: %v", msg, t.Value())
		}
	}
	panic(fatalError(msg))
}

func (l *serverLog) log(level slog.Level, msg string, tags []tag.Tag) {
	if l.stopping.Err() != nil {
		// Every task that a stop interrupts reports an error.
		level = min(level, slog.LevelDebug)
	} else if msg == "Queue reader unable to retrieve tasks" && time.Since(l.began) < time.Minute {
		// This can happen as the server starts, and the reader tries again by itself. Later it is a fault.
		level = min(level, slog.LevelInfo)
	}
	ctx := context.Background()
	if !l.to.Enabled(ctx, level) {
		return
	}
	attrs := make([]slog.Attr, 0, len(tags))
	for _, t := range tags {
		if t.Key() != "" {
			attrs = append(attrs, slog.Any(t.Key(), t.Value()))
		}
	}
	l.to.LogAttrs(ctx, level, msg, attrs...)
}
