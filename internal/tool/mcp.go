package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/jsonv"
)

// Listed is a tool that an MCP server offers. The server's hints about it are
// left out on purpose: only the graph says what needs approval or may be repeated.
type Listed struct {
	Name, Description string
	Input             json.RawMessage
}

// MCPPool keeps one session with each MCP server. It is safe for concurrent use.
type MCPPool struct {
	ctx  context.Context // ends at Close
	stop context.CancelFunc

	mu    sync.Mutex
	slots map[string]chan *session // each holds a server's session, or nil; taking it is the lock
	open  map[*session]bool        // with those that are retired and still have calls in flight
}

// NewMCPPool returns a pool that connects to a server when it is first used.
func NewMCPPool() *MCPPool {
	ctx, stop := context.WithCancel(context.Background())
	return &MCPPool{ctx: ctx, stop: stop, slots: map[string]chan *session{}, open: map[*session]bool{}}
}

// List asks a server for all its tools, afresh.
func (p *MCPPool) List(ctx context.Context, server graph.MCP, dir string) ([]Listed, error) {
	for retry := true; ; retry = false {
		s, reused, err := p.session(ctx, server, dir)
		if err != nil {
			return nil, err
		}
		tools, err := s.list(ctx)
		if err == nil {
			return tools, nil
		}
		s.retire()
		if !retry || !reused || ctx.Err() != nil {
			return nil, fmt.Errorf("cannot list the MCP server's tools: %w", err)
		}
	}
}

// Call calls one of a server's tools. A session found dead before the call is sent is replaced.
func (p *MCPPool) Call(ctx context.Context, server graph.MCP, name string, c Call) Outcome {
	for retry := true; ; retry = false {
		s, reused, err := p.session(ctx, server, c.Dir)
		if err != nil {
			return notSent(err)
		}
		var o Outcome
		if err = s.prepare(ctx, reused); err != nil {
			o = notSent(err)
		} else if o = s.call(ctx, name, c); o.End == Answered {
			return o
		}
		// The server may be hung, or still at work on a call that nobody awaits.
		s.retire()
		if !retry || !reused || ctx.Err() != nil || o.End != NotSent {
			return o
		}
	}
}

// Close ends every session and waits for the servers that the pool started to exit.
func (p *MCPPool) Close() {
	p.mu.Lock()
	p.stop()
	open := slices.Collect(maps.Keys(p.open))
	p.mu.Unlock()
	var wg sync.WaitGroup
	for _, s := range open {
		wg.Go(s.close)
	}
	wg.Wait()
}

var errPoolClosed = errors.New("the worker is stopping")

func (p *MCPPool) session(ctx context.Context, server graph.MCP, dir string) (s *session, reused bool, err error) {
	if err := ctx.Err(); err != nil {
		return nil, false, err
	}
	slot := p.slot(server, dir)
	select {
	case s = <-slot:
	case <-ctx.Done():
		return nil, false, ctx.Err()
	}
	defer func() { slot <- s }()
	if p.ctx.Err() != nil {
		return nil, false, errPoolClosed
	}
	if s != nil && !s.retired.Load() {
		return s, true, nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.ctx, cancel)()
	if s, err = connect(ctx, server, dir); err != nil {
		return nil, false, fmt.Errorf("cannot connect to the MCP server: %w", err)
	}
	if !p.track(s) {
		s.close()
		return nil, false, errPoolClosed
	}
	return s, false, nil
}

func (p *MCPPool) slot(server graph.MCP, dir string) chan *session {
	server.Tools = nil // a change of policy needs no new session
	key := string(jsonv.Encode(server)) + dir
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.slots[key] == nil {
		p.slots[key] = make(chan *session, 1)
		p.slots[key] <- nil
	}
	return p.slots[key]
}

// track holds on to s until it ends. It reports false if the pool is closed.
func (p *MCPPool) track(s *session) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ctx.Err() != nil {
		return false
	}
	p.open[s] = true
	go func() {
		_ = s.client.Wait() // calls in flight report the cause
		s.close()
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.open, s)
	}()
	return true
}
