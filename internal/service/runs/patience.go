package runs

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"

	"github.com/paraph-go/paraph/internal/service/home"
)

// Why nobody answered. Both may pass.
var (
	ErrNoWorker    = errors.New("no worker answers")
	ErrUnreachable = errors.New("cannot reach Temporal")
)

// patience is how long each kind of silence lasts before it is an error. Each
// outlasts an embedded host handing over.
type patience struct {
	unreachable time.Duration
	// unpolled applies while Temporal knows of no worker. It lists a killed one
	// for minutes, and then only the limits below apply.
	unpolled time.Duration
	// A receipt may have to wait for a dead worker's task to time out, and an
	// admission for MCP servers and redaction services.
	answer, receipt, admission time.Duration
}

var usualPatience = patience{
	unreachable: 10 * time.Second, unpolled: 3 * time.Second,
	answer: 12 * time.Second, receipt: 45 * time.Second, admission: 3 * time.Minute,
}

const watchInterval = 500 * time.Millisecond

// attend runs work that needs a worker, and ends it early if there is none, or if the run
// that it is about, if any, is held for want of room. A prompt answer costs no call to Temporal.
func (c *Client) attend(ctx context.Context, run string, limit time.Duration, work func(context.Context) error) error {
	watched, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() { cancel(c.watch(watched, run, limit)) }()
	err := work(watched)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case watched.Err() != nil:
		return c.blame(context.Cause(watched))
	}
	return c.explain(ctx, err)
}

// watch returns why waiting is pointless, or nil when ctx ends.
func (c *Client) watch(ctx context.Context, run string, limit time.Duration) error {
	began := time.Now()
	reached, polled, asked := began, began, began
	for sleep(ctx, watchInterval) == nil {
		describing, cancel := context.WithTimeout(ctx, 4*time.Second)
		queue, err := c.temporal.DescribeTaskQueue(describing, c.queue, enumspb.TASK_QUEUE_TYPE_WORKFLOW)
		cancel()
		now := time.Now()
		if away(err) {
			if now.Sub(reached) > c.patience.unreachable {
				return unreachable(err)
			}
			// Workers need time to come back after the server has.
			began, polled = now, now
			continue
		}
		// Credentials that may not list pollers say nothing about them.
		if reached = now; err != nil || len(queue.GetPollers()) > 0 {
			polled = now
		}
		if now.Sub(polled) > c.patience.unpolled || now.Sub(began) > limit {
			return fmt.Errorf("%w on the task queue %q: start one with `worker GRAPH`, or check PARAPH_TASK_QUEUE and TEMPORAL_NAMESPACE", ErrNoWorker, c.queue)
		}
		if run != "" && polled.Equal(now) && now.Sub(asked) > max(heldTimeout, now.Sub(began)/2) {
			if why := c.Held(ctx, run); noRoom.MatchString(why) {
				return fmt.Errorf("%w, and the run goes on once there is room (%s)", home.ErrDiskFull, why)
			}
			asked = now
		}
	}
	return nil
}

// noRoom is how SQLite, and Postgres or the OS, word a full disk. Only words come through Temporal.
var noRoom = regexp.MustCompile(`(?i)disk is full|no space left on device|disk quota exceeded|SQLSTATE 53100`)

// blame tells a full disk from the silence that it causes in an embedded server and its worker.
func (c *Client) blame(silence error) error {
	if c.ledger.Home == nil || errors.Is(silence, home.ErrDiskFull) {
		return silence
	}
	return home.Blame(c.ledger.Home.Home, silence)
}

// away reports whether a call failed for want of an answer. The SDK has by then
// repeated it for some seconds, under one request ID.
func away(err error) bool {
	return is[*serviceerror.Unavailable](err) || is[*serviceerror.DeadlineExceeded](err) ||
		is[*serviceerror.Canceled](err) || errors.Is(err, context.DeadlineExceeded)
}

func unreachable(cause error) error {
	return fmt.Errorf("%w (%s): check that it is running, and TEMPORAL_ADDRESS", ErrUnreachable, cause.Error())
}

// explain words an error of Temporal's, and leaves any other as it is.
func (c *Client) explain(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case away(err):
		return c.blame(unreachable(err))
	case is[*serviceerror.NamespaceNotFound](err):
		return fmt.Errorf("%w Create it, or check TEMPORAL_NAMESPACE", err)
	}
	return err
}

// pace spaces out polls: an eighth of the time since the last sign of life, so
// that waiting adds little to a short wait and costs little in a long one.
type pace struct {
	since             time.Time
	shortest, longest time.Duration
}

func ledgerPace() *pace { return &pace{time.Now(), 2 * time.Millisecond, 100 * time.Millisecond} }
func workerPace() *pace { return &pace{time.Now(), 15 * time.Millisecond, 500 * time.Millisecond} }

func (p *pace) wait(ctx context.Context) error {
	return sleep(ctx, min(max(time.Since(p.since)/8, p.shortest), p.longest))
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
