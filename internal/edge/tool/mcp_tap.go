package tool

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// exchange is what is known of one request to an MCP server.
type exchange struct {
	method   string
	call     Call
	task     bool // asks for the call to run as a task
	tried    atomic.Bool
	sent     atomic.Bool
	response atomic.Pointer[httpHead]
	answer   atomic.Pointer[jsonrpc.Response]

	id any // guarded by the tap's mutex
}

// status is that of the HTTP response, or 0.
func (ex *exchange) status() int {
	if resp := ex.response.Load(); resp != nil {
		return resp.code
	}
	return 0
}

type (
	watchKey struct{} // the exchange that the SDK is working on
	writeKey struct{} // the exchange whose own request is being written
)

// tap sits between the SDK and its transport to learn what the SDK does not tell:
// whether a request left, and the answer's own bytes, whose numbers are exact.
type tap struct {
	mcp.Connection
	transport mcp.Transport
	process   *serverProcess         // nil over HTTP
	version   atomic.Pointer[string] // of the protocol, once a handshake has settled it

	mu      sync.Mutex
	waiting map[any]*exchange // by request ID
}

func (t *tap) Connect(ctx context.Context) (_ mcp.Connection, err error) {
	t.Connection, err = t.transport.Connect(ctx)
	return t, err
}

func (t *tap) watch(ctx context.Context, ex *exchange) context.Context {
	return context.WithValue(ctx, watchKey{}, ex)
}

func watched(ctx context.Context, method string) *exchange {
	if ex, ok := ctx.Value(watchKey{}).(*exchange); ok && ex.method == method {
		return ex
	}
	return nil
}

// finish stops the wait for an answer.
func (t *tap) finish(ex *exchange) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.waiting, ex.id)
}

// middleware stops the SDK from repeating a request or keeping a list.
func (t *tap) middleware(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if ex := watched(ctx, method); ex != nil && ex.tried.Swap(true) {
			return nil, errors.New("the MCP server refused the call's headers, as the tool has changed")
		}
		result, err := next(ctx, method, req)
		switch r := result.(type) {
		case *mcp.ListToolsResult:
			if r != nil {
				r.TTLMs = 0
			}
		case *mcp.InitializeResult:
			t.version.Store(&r.ProtocolVersion)
		}
		return result, err
	}
}

func (t *tap) Write(ctx context.Context, msg jsonrpc.Message) error {
	var ex *exchange
	if req, ok := msg.(*jsonrpc.Request); ok {
		if ex = watched(ctx, req.Method); ex != nil {
			t.mu.Lock()
			ex.id = req.ID.Raw()
			t.waiting[ex.id] = ex
			t.mu.Unlock()
			if ctx = context.WithValue(ctx, writeKey{}, ex); ex.task {
				req.Params = asTask(req.Params)
			}
		}
	}
	if t.process == nil || ctx.Err() != nil {
		return t.Connection.Write(ctx, msg)
	}
	// Only closing the pipe ends a write to a server that has stopped reading.
	defer context.AfterFunc(ctx, func() { _ = t.process.stdin.Close() })()
	before := t.process.written.Load()
	err := t.Connection.Write(ctx, msg)
	if ex != nil && t.process.written.Load() != before {
		ex.sent.Store(true)
	}
	return err
}

func (t *tap) Read(ctx context.Context) (jsonrpc.Message, error) {
	msg, err := t.Connection.Read(ctx)
	if resp, ok := msg.(*jsonrpc.Response); ok && fromServer(resp) {
		t.mu.Lock()
		defer t.mu.Unlock()
		if ex := t.waiting[resp.ID.Raw()]; ex != nil {
			ex.answer.CompareAndSwap(nil, resp)
		}
	}
	return msg, err
}

// fromServer is false for the response that the SDK makes up when a stream breaks.
func fromServer(resp *jsonrpc.Response) bool {
	_, wire := errors.AsType[*jsonrpc.Error](resp.Error)
	return wire || resp.Error == nil
}
