package runs

import (
	"context"
	"errors"

	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/home"
)

// Wait returns a run once it is sealed.
func (c *Client) Wait(ctx context.Context, run string) (runstate.View, error) {
	return c.waitFor(ctx, run, false)
}

// WaitIdle returns a run once it is sealed, or can go no further without a person.
func (c *Client) WaitIdle(ctx context.Context, run string) (runstate.View, error) {
	return c.waitFor(ctx, run, true)
}

func (c *Client) waitFor(ctx context.Context, run string, idle bool) (view runstate.View, err error) {
	_, err = until(ctx, c.Reader(), run, func(s runstate.Summary) (done bool, err error) {
		if !s.Sealed && (!idle || s.Status != record.Waiting) {
			return false, nil
		}
		if view, err = c.Reader().View(ctx, run); err != nil {
			return false, err
		}
		// A request past its deadline waits for a worker, and no longer for a person.
		return view.Sealed || view.Status == record.Waiting && len(view.Expired) == 0, nil
	})
	return view, err
}

// Follow calls each for a run's records from a position on, once each and in
// order, until the run is sealed or each returns an error.
func Follow(ctx context.Context, r wire.Reader, from wire.Position, each func(record.Record) error) error {
	var stopped error
	_, err := until(ctx, r, from.Run, func(s runstate.Summary) (done bool, err error) {
		if from.Seq < s.Records {
			from, err = Walk(ctx, r, from, End, func(e record.Record) error {
				stopped = each(e)
				return stopped
			})
		}
		if stopped != nil {
			return true, nil
		}
		return s.Sealed, err
	})
	if stopped != nil {
		return stopped
	}
	return err
}

// until asks done about a run each time that its chain has grown.
// A run outlives its workers, so once it has been seen their absence is no error.
func until(ctx context.Context, r wire.Reader, run string, done func(runstate.Summary) (bool, error)) (runstate.Summary, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var changed <-chan struct{}
	for seen, records := false, int64(-1); ; {
		s, err := r.Run(ctx, run)
		if err == nil && s.Records != records {
			var ok bool
			if ok, err = done(s); ok && err == nil {
				return s, nil
			}
			if seen = true; err == nil {
				records = s.Records
			}
		}
		switch {
		case ctx.Err() != nil:
			return s, ctx.Err()
		case err != nil && (!seen || !Absent(err)):
			return s, err
		case err != nil: // finding nobody took seconds, so there is no need to pause
		case changed == nil: // only now, so that what needs no wait costs no long poll
			changed = Changes(ctx, r, run)
		default:
			select {
			case <-changed:
			case <-ctx.Done():
				return s, ctx.Err()
			}
		}
	}
}

// Absent reports whether err means that nobody can serve a run for now.
func Absent(err error) bool {
	return errors.Is(err, ErrNoWorker) || errors.Is(err, ErrUnreachable) || errors.Is(err, home.ErrDiskFull)
}
