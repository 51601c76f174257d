package tool

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

const (
	methodInitialize = "initialize"
	methodPing       = "ping"
	methodList       = "tools/list"
	methodCall       = "tools/call"
	methodTaskResult = "tasks/result"
	// lastWithHandshake is the last version of the protocol that opens with initialize.
	lastWithHandshake = "2025-11-25"

	// connectTimeout is short of the minute that callers give a listing, so that they hear what the server wrote.
	connectTimeout = 55 * time.Second
	maxPages       = 1000
	// maxFrame leaves room for a result of MaxResult that is escaped, and sent both as text and as structure.
	maxFrame = 4 * MaxResult
)

// session is one connection to an MCP server.
type session struct {
	client *mcp.ClientSession
	tap    *tap
	// name is unique to the session. It is empty if the server keeps none.
	name string
	// listed is nil until the tools have been listed.
	listed atomic.Pointer[listing]
	// dead is set once the server may be hung or gone, or has forgotten the session.
	dead atomic.Bool
}

type listing struct {
	at    time.Time
	tools []Listed
	// tasks holds the tools that run only as tasks.
	tasks map[string]bool
}

const listKeeps = 10 * time.Second

// connect sends initialize first, because a server on an early SDK dies or hangs on anything else.
// Only one that refuses it is tried with the later protocol, which has no handshake.
func connect(ctx context.Context, server Server) (*session, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, connectTimeout, fmt.Errorf("it did not answer within %s", connectTimeout))
	defer cancel()
	hello := &exchange{method: methodInitialize}
	s, err := dial(ctx, server, lastWithHandshake, hello)
	if status := hello.status(); err != nil && (hello.answer.Load() != nil || status/100 == 4 && status != http.StatusUnauthorized) {
		if s, err := dial(ctx, server, "", &exchange{}); err == nil {
			return s, nil
		}
	}
	return s, err
}

func dial(ctx context.Context, server Server, version string, hello *exchange) (*session, error) {
	t := &tap{waiting: map[any]*exchange{}}
	var err error
	if len(server.Command) > 0 {
		t.transport, t.process, err = stdioTransport(server.MCP, server.Dir)
	} else {
		t.transport, err = httpTransport(server.MCP, &t.version)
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
	_ = mcp.AddSendingCustomMethod[*taskParams, *taskResult](client, methodTaskResult) // fails only for a method that the SDK has
	s := &session{tap: t}
	if s.client, err = client.Connect(t.watch(ctx, hello), t, &mcp.ClientSessionOptions{ProtocolVersion: version}); err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		if t.process != nil {
			return nil, t.process.explain(err)
		}
		return nil, catalog.WithoutAddress(err)
	}
	if t.process != nil || s.client.ID() != "" {
		s.name = rand.Text()
	}
	return s, nil
}

// close ends the session now. No caller can act on a failure to part politely.
func (s *session) close() {
	s.dead.Store(true)
	_ = s.tap.Close()
	_ = s.client.Close()
}

// ask makes one request, and returns the SDK's error only if the server's own answer did not come.
// The session, with its state, outlasts an error that the server gave and a server that is busy.
func (s *session) ask(ctx context.Context, ex *exchange, request func(context.Context) error) error {
	err := request(s.tap.watch(ctx, ex))
	if s.tap.finish(ex); ex.answer.Load() != nil {
		return nil
	}
	busy := ex.status() >= 500 || ex.status() == http.StatusTooManyRequests
	givenUp := errors.Is(ctx.Err(), context.Canceled) && ex.method != methodCall
	if !busy && !givenUp {
		s.dead.Store(true)
	}
	if err == nil {
		return errors.New("no answer came")
	}
	return catalog.WithoutAddress(err)
}

func (s *session) list(ctx context.Context) ([]Listed, error) {
	var tools []Listed
	cursor, tasks := "", map[string]bool{}
	for range maxPages {
		ex := &exchange{method: methodList}
		if err := s.ask(ctx, ex, func(ctx context.Context) error {
			_, err := s.client.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
			return err
		}); err != nil {
			return nil, err
		}
		var page struct {
			NextCursor string
			Tools      []json.RawMessage
		}
		if answer := ex.answer.Load(); answer.Error != nil {
			return nil, answer.Error
		} else if json.Unmarshal(answer.Result, &page) != nil {
			return nil, errors.New("its answer is not a list of tools")
		}
		for _, entry := range page.Tools {
			var t struct {
				Name, Description string
				InputSchema       *json.RawMessage
				Execution         struct{ TaskSupport string }
			}
			// A field of the wrong type stays empty, and spoils no other.
			if _ = json.Unmarshal(entry, &t); t.Name == "" {
				continue
			}
			listed := Listed{Name: t.Name, Description: t.Description}
			if t.InputSchema != nil {
				listed.Input, _ = jsonv.Canonical(*t.InputSchema) // it has been read as JSON
			}
			tools, tasks[t.Name] = append(tools, listed), t.Execution.TaskSupport == "required"
		}
		if cursor = page.NextCursor; cursor == "" {
			s.listed.Store(&listing{time.Now(), tools, tasks})
			return tools, nil
		}
	}
	return nil, fmt.Errorf("the list goes on past the limit of %d pages", maxPages)
}

// prepare does what a server needs before a call, while a failure still costs nothing.
func (s *session) prepare(ctx context.Context, reused bool) (err error) {
	switch {
	case s.listed.Load() == nil:
		// The list says which tools are tasks, and tells the SDK which arguments the server also wants as headers.
		_, err = s.list(ctx)
	case s.client.ID() != "" && reused:
		// A server that restarted has forgotten the session.
		err = s.ask(ctx, &exchange{method: methodPing}, func(ctx context.Context) error { return s.client.Ping(ctx, nil) })
	}
	return err
}
