package runs

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// A Line is one outside agent's connection to a run that serves it. Its messages go by signal,
// and all that it learns comes from the chain, so an agent is given nothing that is not on record.
// It is safe for concurrent use.
type Line struct {
	Run string

	c    *Client
	stop context.CancelFunc
	// letter is what every message starts from.
	letter wire.Visit
	key    []byte

	// sending keeps messages in the order of their numbers.
	sending sync.Mutex
	mu      sync.Mutex
	desk
	// delivered lists the replies that no message has told of yet.
	delivered []int
	// changed is closed, and replaced, with each change of desk.
	changed chan struct{}
}

const (
	// MaxArgs is the most bytes that an outside agent's call takes.
	MaxArgs = 1 << 20
	// A reply counts as delivered only after this long, in which the agent may yet say that it had given up.
	deliveryWait = 100 * time.Millisecond
	// resendAfter is when a message that no record shows is sent again. A handover may have dropped it.
	resendAfter = 3 * time.Second
)

// ErrNotServing means that a run has stopped serving its agent, because that left or was idle.
var ErrNotServing = errors.New("the run has stopped serving")

// follow outlasts a ledger that is away for a time.
func (l *Line) follow(ctx context.Context, from wire.Position) {
	hear := func(r record.Record) error { from.Seq = r.Seq + 1; return l.hear(r) }
	for Follow(ctx, l.c.Reader(), from, hear) != nil {
		if sleep(ctx, time.Second) != nil {
			return
		}
	}
}

func (l *Line) hear(r record.Record) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.take(r) {
		close(l.changed)
		l.changed = make(chan struct{})
	}
	return nil
}

// await waits until done, which runs under the lock, holds.
func (l *Line) await(ctx context.Context, done func() bool) error {
	for {
		l.mu.Lock()
		ok, changed := done(), l.changed
		l.mu.Unlock()
		if ok {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Offer waits until the run serves, and returns what.
func (l *Line) Offer(ctx context.Context) (offer record.Serving, err error) {
	var ended error
	err = l.await(ctx, func() bool {
		if ended = l.ended; l.serving != nil {
			offer = *l.serving
		}
		return l.serving != nil || ended != nil
	})
	return offer, cmp.Or(err, ended)
}

// Call makes a call, or joins the same one if its result has not been delivered. When ctx ends it returns how that stands.
func (l *Line) Call(ctx context.Context, tool string, args []byte) (Progress, error) {
	var x *exchange
	for ended := error(nil); ; {
		if err := l.send(ctx, &record.Requested{Name: tool, Args: args}, false, &x); err != nil {
			return Progress{}, err
		}
		var heard *exchange
		soon, cancel := context.WithTimeout(ctx, resendAfter)
		_ = l.await(soon, func() bool { heard, ended = x, l.ended; return x != nil || ended != nil })
		if cancel(); heard != nil {
			return l.progress(ctx, heard)
		} else if ended != nil || ctx.Err() != nil {
			return Progress{}, ended
		}
	}
}

// ErrNoSuchCall means that a name is neither a request's nor a call's in the run.
var ErrNoSuchCall = errors.New("no call waits under that name")

// Wait is Call for one that has been made, by its Progress's Name.
func (l *Line) Wait(ctx context.Context, name string) (Progress, error) {
	l.mu.Lock()
	x, ended := cmp.Or(l.requests[name], l.calls[strings.TrimPrefix(name, l.Run+".")]), l.ended
	l.mu.Unlock()
	if x == nil {
		return Progress{}, ErrNoSuchCall
	}
	if ended == nil { // an agent that waits is not idle
		if err := l.send(ctx, nil, false, nil); err != nil {
			return Progress{}, err
		}
	}
	return l.progress(ctx, x)
}

func (l *Line) progress(ctx context.Context, x *exchange) (p Progress, err error) {
	_ = l.await(ctx, func() bool { p, err = x.Progress, l.ended; return p.Ready || err != nil })
	if p.Ready {
		return p, nil
	}
	return p, err
}

// Leave has the run withdraw its requests and go on from its serve node. It returns once that is on record.
func (l *Line) Leave(ctx context.Context) error {
	if _, err := l.Offer(ctx); err != nil {
		return ctx.Err()
	}
	l.mu.Lock()
	left := l.serving // a graph may come round to serving again
	l.mu.Unlock()
	for {
		if err := l.send(ctx, nil, true, nil); err != nil {
			return err
		}
		soon, cancel := context.WithTimeout(ctx, resendAfter)
		err := l.await(soon, func() bool { return l.ended != nil || l.serving != left })
		if cancel(); err == nil || ctx.Err() != nil {
			return err
		}
	}
}

// Close drops the connection, and leaves the run as it is.
func (l *Line) Close() {
	l.Doubt()
	l.stop()
}
