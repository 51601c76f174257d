package runs

import (
	"context"

	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// Update is a record, still masked, or else a part of a model's reply.
type Update struct {
	Record *record.Record
	Text   *Text
}

// Stream is Follow with the text of the run's models among the records. The last part of a reply comes just
// before its model.replied. A call that began before from starts again, with a part that has Replace set.
func Stream(ctx context.Context, r wire.Reader, from wire.Position, each func(Update) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var stopped error
	tell := func(texts []Text, err error) error {
		for i := 0; i < len(texts) && err == nil && stopped == nil; i++ {
			stopped = each(Update{Text: &texts[i]})
		}
		if stopped != nil {
			return stopped
		}
		return err
	}
	speech, at := NewSpeech(ctx, r, from.Run), from
	at.Seq = 0
	take := func(next record.Record) error {
		if next.Seq < from.Seq {
			return speech.pass(next)
		}
		if err := tell(speech.Take(next)); err != nil {
			return err
		}
		stopped = each(Update{Record: &next})
		return stopped
	}
	changed := Changes(ctx, r, from.Run)
	for seen := false; ; {
		s, err := r.Run(ctx, from.Run)
		if seen = seen || err == nil; err == nil && at.Seq < s.Records {
			at, err = Walk(ctx, r, at, End, take)
		}
		if err == nil && !s.Sealed {
			err = tell(speech.Fresh())
		}
		switch {
		case stopped != nil:
			return stopped
		case ctx.Err() != nil:
			return ctx.Err()
		case err == nil && s.Sealed, err != nil && (!seen || !Absent(err)):
			return err
		case err == nil: // otherwise finding nobody took seconds
			select {
			case <-changed:
			case <-ctx.Done():
			}
		}
	}
}

// pass takes a record that the reader had before it came back.
func (s *Speech) pass(r record.Record) error {
	_, err := s.Take(r)
	for _, p := range s.open {
		p.stale = true
	}
	return err
}
