package api

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/service/runs"
)

const (
	streamType = "text/event-stream"
	// heartbeat is within the time for which proxies commonly keep a quiet connection.
	heartbeat = 15 * time.Second
)

func eventResponses(r router) map[string]*huma.Response {
	return map[string]*huma.Response{
		"200": response("Server-sent events, until the seal. The data of `record` is an Event, whose seq is its ID. That of `text` is a Text, and of `problem` a Problem, which ends the stream.",
			streamType, &huma.Schema{OneOf: []*huma.Schema{schemaOf[wire.Event](r), schemaOf[runs.Text](r), schemaOf[problem](r)}}),
		"204": {Description: "The run is sealed, and Last-Event-ID was its last record."},
	}
}

type eventsInput struct {
	OfRun
	Last string `header:"Last-Event-ID" doc:"The seq of the last record that was received."`
}

func (s *Server) events(ctx context.Context, in *eventsInput) (*huma.StreamResponse, error) {
	run, err := s.ledger.SeenBy(ctx, tokenOf(ctx), in.ID)
	if err != nil {
		return nil, err
	}
	from := wire.Position{Run: run.ID}
	if in.Last != "" {
		last, err := strconv.ParseInt(strings.TrimSpace(in.Last), 10, 64)
		if err != nil || last < 0 || last >= run.Records {
			return nil, invalid("Last-Event-ID must be the ID of one of this run's events, a number below %d", run.Records)
		}
		from.Seq = last + 1
	}
	return &huma.StreamResponse{Body: func(call huma.Context) {
		r, w := humago.Unwrap(call)
		if run.Sealed && from.Seq == run.Records {
			w.WriteHeader(http.StatusNoContent) // which tells an EventSource not to come back
			return
		}
		w.Header().Set("Content-Type", streamType)
		w.Header().Set("X-Accel-Buffering", "no")
		if r.Method != http.MethodHead {
			s.stream(ctx, w, from)
		}
	}}, nil
}

func frame(event string, data any) string {
	line, _ := json.Marshal(data) // it is plain values and stored JSON, and comes out as one line
	return fmt.Sprintf("event: %s\ndata: %s\n\n", event, line)
}

// stream is the only writer, and has the run read beside it, so that a quiet run still has a heartbeat.
func (s *Server) stream(ctx context.Context, w http.ResponseWriter, from wire.Position) {
	reading, stop := context.WithCancel(ctx)
	frames, done := make(chan string), make(chan error, 1)
	defer stop()
	go func() {
		done <- s.follow(reading, from, func(frame string) error {
			select {
			case frames <- frame:
				return nil
			case <-reading.Done():
				return reading.Err()
			}
		})
	}()
	beat := time.NewTicker(heartbeat)
	defer beat.Stop()
	for next, last := "retry: 1000\n\n", false; ; {
		if _, err := io.WriteString(w, next); err != nil || http.NewResponseController(w).Flush() != nil || last {
			return
		}
		select {
		case next = <-frames:
		case <-beat.C:
			next = ":\n\n"
		case err := <-done:
			if err == nil {
				return
			}
			next, last = frame("problem", s.explain(ctx, err)), true
		}
	}
}

func (s *Server) follow(ctx context.Context, from wire.Position, send func(frame string) error) error {
	restorer := s.ledger.Restorer(ctx, from.Run, mask.Person)
	return runs.Stream(ctx, s.ledger, from, func(u runs.Update) error {
		if u.Text != nil {
			return send(frame("text", u.Text))
		}
		event := wire.EventOf(restorer.Record(*u.Record))
		if err := restorer.Err(); err != nil {
			return err
		}
		return send(fmt.Sprintf("id: %d\n%s", event.Seq, frame("record", event)))
	})
}
