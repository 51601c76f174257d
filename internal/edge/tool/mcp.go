package tool

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// Server is an MCP server as one run uses it.
type Server struct {
	graph.MCP
	// Dir is where its command runs.
	Dir string
	Run string
}

// ID is the same for servers that are started or reached in the same way, whatever their tools' policy.
func (s Server) ID() string {
	s.Tools = nil
	return string(jsonv.Encode(s.MCP)) + s.Dir
}

// Listed is a tool that an MCP server offers. The server's hints about it are
// left out on purpose: only the graph says what needs approval or may be repeated.
type Listed struct {
	Name, Description string
	Input             json.RawMessage
}

// List asks a server for all its tools, afresh. A run with no connection of its own is not given one for this.
// With recent, an answer from the last few seconds will do.
func (p *MCPPool) List(ctx context.Context, server Server, recent bool) (tools []Listed, err error) {
	err = p.use(ctx, server, false, func(s *session, _ bool) (err error) {
		if last := s.listed.Load(); recent && last != nil && time.Since(last.at) < listKeeps {
			tools = last.tools
			return nil
		}
		if tools, err = s.list(ctx); err != nil {
			return fmt.Errorf("cannot list the MCP server's tools: %w", err)
		}
		return nil
	})
	return tools, err
}

// Open gives a run the connection for its calls, ahead of the first.
func (p *MCPPool) Open(ctx context.Context, server Server) error {
	return p.use(ctx, server, true, func(s *session, _ bool) error { return s.prepare(ctx, false) })
}

// Call calls one of a server's tools. It also names the session that the call went to, which
// is where the server keeps any state for the run. A server that has no sessions gives "".
func (p *MCPPool) Call(ctx context.Context, server Server, name string, c Call) (o Outcome, sessionName string) {
	err := p.use(ctx, server, true, func(s *session, reused bool) (err error) {
		if err = s.prepare(ctx, reused); err == nil {
			o, err = s.call(ctx, name, c)
		}
		if err == nil {
			sessionName = s.name
		}
		return err
	})
	if err != nil {
		return notSent(err), ""
	}
	return o, sessionName
}

// use does work on a session. If one that was open already turns out to be
// dead, it does so once more on a new one, so work must fail only with nothing done.
func (p *MCPPool) use(ctx context.Context, server Server, own bool, work func(s *session, reused bool) error) error {
	for first := true; ; first = false {
		c, reused, err := p.acquire(ctx, server, own)
		if err != nil {
			return err
		}
		err = work(c.session, reused)
		dead := c.session.dead.Load()
		p.giveBack(c, dead)
		if err == nil || !first || !reused || !dead || ctx.Err() != nil {
			return err
		}
	}
}
