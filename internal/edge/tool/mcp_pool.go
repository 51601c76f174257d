package tool

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

// MCPLimits says when a pool closes a connection that nothing is using.
type MCPLimits struct {
	// Processes and Sessions cap the connections that belong to single runs, on stdio and over HTTP.
	Processes, Sessions int
	// Idle is how long a connection may go unused, and Spare is that for one that has only listed tools.
	Idle, Spare time.Duration
}

// DefaultMCPLimits are a worker's. docs/mcp.md states them.
var DefaultMCPLimits = MCPLimits{Processes: 64, Sessions: 1000, Idle: 30 * time.Minute, Spare: 10 * time.Second}

// MCPPool keeps a connection for each run and MCP server. It is safe for concurrent use.
//
// Runs that have not called a server list its tools on one spare connection. No call has changed
// its state, so the first run that calls can take it over, and a run costs at most one start.
type MCPPool struct {
	limits MCPLimits
	ctx    context.Context // ends at Close
	stop   context.CancelFunc
	alive  sync.WaitGroup

	mu    sync.Mutex
	conns map[seat]*conn
}

// seat is a connection's place in the pool. A shared or spare one has no run.
type seat struct {
	server, run string
	spare       bool
}

// conn is a connection from its first use until it is closed.
type conn struct {
	stdio bool
	end   context.CancelFunc
	// ready is closed once session or err is set.
	ready   chan struct{}
	session *session
	err     error

	// Guarded by the pool's mutex.
	seat    seat
	users   int
	used    time.Time
	timer   *time.Timer
	listers map[string]bool // the runs that a spare has served
}

// NewMCPPool returns a pool that connects to a server when it is first used.
func NewMCPPool(limits MCPLimits) *MCPPool {
	ctx, stop := context.WithCancel(context.Background())
	return &MCPPool{limits: limits, ctx: ctx, stop: stop, conns: map[seat]*conn{}}
}

// Runs lists the runs that have a connection of their own.
func (p *MCPPool) Runs() (runs []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for at := range p.conns {
		if at.run != "" {
			runs = append(runs, at.run)
		}
	}
	slices.Sort(runs)
	return slices.Compact(runs)
}

// Release closes the connections of a run that has ended, each once its calls in flight have.
func (p *MCPPool) Release(run string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for at, c := range p.conns {
		if delete(c.listers, run); at.run == run || at.spare && len(c.listers) == 0 {
			p.drop(c)
		}
	}
}

// Close ends every connection and waits for the servers that the pool started to exit.
func (p *MCPPool) Close() {
	p.mu.Lock()
	p.stop()
	p.mu.Unlock()
	p.alive.Wait()
}

var errPoolClosed = errors.New("the worker is stopping")

// acquire returns an open connection, which stays so until giveBack. own asks for one that may take calls.
func (p *MCPPool) acquire(ctx context.Context, server Server, own bool) (c *conn, reused bool, err error) {
	if err = ctx.Err(); err == nil {
		c, reused, err = p.take(server, own)
	}
	if err != nil {
		return nil, false, err
	}
	select {
	case <-c.ready:
		if err = c.err; err == nil {
			return c, reused, nil
		}
	case <-ctx.Done():
		err = ctx.Err()
	}
	p.giveBack(c, false)
	return nil, false, fmt.Errorf("cannot connect to the MCP server: %w", err)
}

func (p *MCPPool) take(server Server, own bool) (c *conn, reused bool, err error) {
	at := seat{server: server.ID(), run: server.Run}
	spare := seat{server: at.server, spare: true}
	if server.Shared {
		at.run = ""
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ctx.Err() != nil {
		return nil, false, errPoolClosed
	}
	switch c = p.conns[spare]; {
	case p.conns[at] != nil:
	case !own:
		at = spare
	case c != nil && (c.users == 0 || server.Shared):
		delete(p.conns, spare)
		c.seat, p.conns[at] = at, c
	}
	if c, reused = p.conns[at]; !reused {
		c = p.open(server, at)
	}
	if c.users++; at.spare {
		c.listers[server.Run] = true
	}
	p.trim(c.stdio)
	return c, reused, nil
}

// open starts to connect. That is no one caller's work, as others may come to wait for it.
func (p *MCPPool) open(server Server, at seat) *conn {
	ctx, end := context.WithCancel(p.ctx)
	c := &conn{seat: at, stdio: len(server.Command) > 0, end: end, ready: make(chan struct{}), listers: map[string]bool{}}
	p.conns[at] = c
	forget := func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.drop(c)
	}
	p.alive.Go(func() {
		if c.session, c.err = connect(ctx, server); c.err != nil {
			forget()
			close(c.ready)
			return
		}
		close(c.ready)
		defer context.AfterFunc(ctx, c.session.close)()
		_ = c.session.client.Wait() // calls in flight report the cause
		forget()
		c.session.close()
	})
	return c
}

func (p *MCPPool) giveBack(c *conn, dead bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c.users, c.used = c.users-1, time.Now()
	if dead || p.conns[c.seat] != c {
		p.drop(c)
		return
	}
	idle := p.limits.Idle
	if c.seat.spare {
		idle = p.limits.Spare
	}
	if c.timer != nil {
		c.timer.Stop()
	}
	c.timer = time.AfterFunc(idle, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if c.users == 0 && time.Since(c.used) >= idle {
			p.drop(c)
		}
	})
	p.trim(c.stdio)
}

// drop takes a connection out of use. Its last user closes it.
func (p *MCPPool) drop(c *conn) {
	if p.conns[c.seat] == c {
		delete(p.conns, c.seat)
	}
	if c.timer != nil {
		c.timer.Stop()
	}
	if c.users == 0 {
		c.end()
	}
}

// trim closes the runs' connections of one kind that are past the cap, longest unused first.
func (p *MCPPool) trim(stdio bool) {
	over := -p.limits.Sessions
	if stdio {
		over = -p.limits.Processes
	}
	var idle []*conn
	for at, c := range p.conns {
		if at.run != "" && c.stdio == stdio {
			if over++; c.users == 0 {
				idle = append(idle, c)
			}
		}
	}
	for ; over > 0 && len(idle) > 0; over-- {
		oldest := slices.MinFunc(idle, func(a, b *conn) int { return a.used.Compare(b.used) })
		idle = slices.DeleteFunc(idle, func(c *conn) bool { return c == oldest })
		p.drop(oldest)
	}
}
