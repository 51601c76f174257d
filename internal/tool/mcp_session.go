package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/binding"
	"github.com/paraph-go/paraph/internal/jsonv"
)

const (
	methodList = "tools/list"
	methodCall = "tools/call"
	// metaKey carries Call.Key, since stdio has no headers.
	metaKey  = "paraph/idempotencyKey"
	maxPages = 1000
	// codeRejected marks the error that the SDK adds to any HTTP failure. It is not the server's.
	codeRejected = -32005
	// maxFrame leaves room for a result of MaxResult that is escaped, and sent both as text and as structure.
	maxFrame = 4 * MaxResult
)

// session is one connection to an MCP server.
type session struct {
	client  *mcp.ClientSession
	tap     *tap
	listed  atomic.Bool
	retired atomic.Bool
}

func connect(ctx context.Context, server graph.MCP, dir string) (*session, error) {
	t := &tap{waiting: map[any]*exchange{}}
	var err error
	if len(server.Command) > 0 {
		t.transport, t.process, err = stdioTransport(server, dir)
	} else {
		t.transport, err = httpTransport(server, &t.version)
	}
	if err != nil {
		return nil, err
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "paraph", Version: "1"}, &mcp.ClientOptions{
		// A server that is offered roots may use them in place of the folders that its command allows.
		Capabilities:   &mcp.ClientCapabilities{},
		MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true},
	})
	client.AddSendingMiddleware(t.middleware)
	cs, err := client.Connect(ctx, t, nil)
	if err != nil {
		if t.process != nil {
			return nil, t.process.explain(err)
		}
		return nil, binding.WithoutAddress(err)
	}
	return &session{client: cs, tap: t}, nil
}

// retire takes the session out of use, and ends it once the calls in flight are answered.
func (s *session) retire() {
	if !s.retired.Swap(true) {
		go func() { _ = s.client.Close() }()
	}
}

// close ends the session now. No caller can act on a failure to part politely.
func (s *session) close() {
	s.retired.Store(true)
	_ = s.tap.Close()
	_ = s.client.Close()
}

func (s *session) list(ctx context.Context) ([]Listed, error) {
	var tools []Listed
	cursor := ""
	for range maxPages {
		ex := &exchange{method: methodList}
		_, err := s.client.ListTools(s.tap.watch(ctx, ex), &mcp.ListToolsParams{Cursor: cursor})
		answer := s.tap.finish(ex)
		if err != nil {
			return nil, binding.WithoutAddress(err)
		}
		var page struct {
			NextCursor string
			Tools      []struct {
				Name, Description string
				InputSchema       json.RawMessage
			}
		}
		if answer == nil || json.Unmarshal(answer.Result, &page) != nil {
			return nil, errors.New("its answer is not a list of tools")
		}
		for _, t := range page.Tools {
			input, _ := jsonv.Canonical(t.InputSchema) // nil, any object, if there is none
			tools = append(tools, Listed{Name: t.Name, Description: t.Description, Input: input})
		}
		if cursor = page.NextCursor; cursor == "" {
			s.listed.Store(true)
			return tools, nil
		}
	}
	return nil, fmt.Errorf("the list goes on past the limit of %d pages", maxPages)
}

// prepare does what an HTTP server needs before a call, while a failure still costs nothing.
func (s *session) prepare(ctx context.Context, reused bool) error {
	switch {
	case s.tap.process != nil:
	case s.client.ID() != "" && reused:
		// A server that restarted has forgotten the session.
		return binding.WithoutAddress(s.client.Ping(ctx, nil))
	case s.client.ID() == "" && !s.listed.Load():
		// The list tells the SDK which arguments the server also wants as headers.
		_, err := s.list(ctx)
		return err
	}
	return nil
}

func (s *session) call(ctx context.Context, name string, c Call) Outcome {
	params := &mcp.CallToolParams{Name: name, Arguments: c.args()}
	if c.Key != "" {
		params.Meta = mcp.Meta{metaKey: c.Key}
	}
	ex := &exchange{method: methodCall, call: c}
	_, err := s.client.CallTool(s.tap.watch(ctx, ex), params)
	if answer := s.tap.finish(ex); answer != nil {
		return resultOf(answer)
	}
	if resp := ex.response.Load(); resp != nil && resp.StatusCode >= 300 && resp.StatusCode < 500 {
		s.retire()
		said := fmt.Sprint(err)
		if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code != codeRejected {
			said = refusal.Message
		}
		o := answered(fmt.Sprintf("HTTP %d", resp.StatusCode), valueOf(said), true)
		o.Again, o.Wait = again(resp)
		return o
	}
	if err = binding.WithoutAddress(err); !ex.sent.Load() {
		return notSent(err)
	}
	return unknown("the MCP server did not answer: %v", err)
}
