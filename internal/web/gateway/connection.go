package gateway

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/runs"
)

// A connection is one client's work. That is one run, or the next once the client has been idle for too long.
type connection struct {
	client *runs.Client
	// caller.ID is set if the client named its run, and then it gets no other.
	caller runs.Start
	graph  wire.Description
	// choose returns an open run of the caller's that no other connection holds and that is not among those tried, or else a new ID.
	choose func(ctx context.Context, tried []string) (string, error)

	dialing sync.Mutex
	// next is the run to try first, if there is no line.
	next string
	line atomic.Pointer[runs.Line]
	// told is set once the client has heard that its run failed or was cancelled. It gets another only by connecting again.
	told atomic.Bool
}

// describe asks about a graph, which must be a gateway.
func describe(ctx context.Context, client *runs.Client, graph string) (wire.Description, error) {
	d, err := client.Describe(ctx, graph)
	if err == nil && !d.Serves {
		err = fmt.Errorf("%w: graph %s has no serve node, so it offers no tools to an outside agent", wire.ErrBadStart, d.Name)
	}
	return d, err
}

// serving returns a line to a run that serves now. It starts one only when the client first needs it.
func (c *connection) serving(ctx context.Context) (*runs.Line, record.Serving, error) {
	ctx, cancel := context.WithTimeout(ctx, firstHold)
	defer cancel()
	for tried := []string(nil); ; {
		line, err := c.dial(ctx, tried)
		if err != nil {
			return nil, record.Serving{}, err
		}
		offer, err := line.Offer(ctx)
		switch {
		case errors.Is(err, context.DeadlineExceeded):
			return nil, offer, fmt.Errorf("run %s has not come to its serve node yet; try again later", line.Run)
		case !errors.Is(err, runs.ErrNotServing):
			c.told.Store(err != nil && ctx.Err() == nil)
			return line, offer, err
		case c.caller.ID != "":
			return nil, offer, fmt.Errorf("run %s has ended, and an ID is used once; name another run", line.Run)
		case offer.Hold == 0:
			return nil, offer, fmt.Errorf("run %s ended before it came to its serve node", line.Run)
		}
		if tried = append(tried, line.Run); c.line.CompareAndSwap(line, nil) {
			line.Close()
		}
	}
}

func (c *connection) dial(ctx context.Context, tried []string) (_ *runs.Line, err error) {
	c.dialing.Lock()
	defer c.dialing.Unlock()
	if line := c.line.Load(); line != nil {
		return line, nil
	}
	if c.next == "" || slices.Contains(tried, c.next) {
		if c.next, err = c.choose(ctx, tried); err != nil {
			return nil, err
		}
	}
	start := c.caller
	start.ID = c.next
	line, err := c.client.Dial(ctx, start, c.graph)
	if err != nil {
		// A run that could not start, say for want of an MCP server, is sealed.
		if c.caller.ID == "" && errors.Is(err, wire.ErrBadStart) {
			c.next = ""
		}
		return nil, err
	}
	c.line.Store(line)
	return line, nil
}

// doubt hears that the client has given up on a call, perhaps just as its result was on the way.
func (c *connection) doubt() {
	if line := c.line.Load(); line != nil {
		line.Doubt()
	}
}

// drop ends the connection, and leaves its run open.
func (c *connection) drop() {
	if line := c.line.Swap(nil); line != nil {
		line.Close()
	}
}

// leave ends the connection's work, and returns its run, if it has had one.
func (c *connection) leave(ctx context.Context) (string, error) {
	defer c.drop()
	line := c.line.Load()
	if line == nil {
		return "", nil
	}
	return line.Run, line.Leave(ctx)
}
