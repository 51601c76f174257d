package tool_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/paraph-go/paraph/internal/edge/tool"
)

// TestMain lets the test binary serve as an MCP server on stdio.
func TestMain(m *testing.M) {
	switch os.Getenv("TEST_MCP") {
	case "":
		os.Exit(m.Run())
	case "broken":
		fmt.Fprintln(os.Stderr, "no such folder")
		os.Exit(3)
	case "exits", "hangs":
		// An early SDK gets over no request that comes before initialize. This server also logs on its output.
		in := bufio.NewReader(os.Stdin)
		first, _ := in.ReadString('\n')
		if fmt.Println("[INFO] starting {"); strings.Contains(first, `"initialize"`) {
			_ = newServer(false, nil).Run(context.Background(), &mcp.IOTransport{Reader: io.NopCloser(io.MultiReader(strings.NewReader(first), in)), Writer: os.Stdout})
		} else if os.Getenv("TEST_MCP") == "hangs" {
			_, _ = io.Copy(io.Discard, in)
		}
	default:
		_ = newServer(os.Getenv("TEST_MCP") == "modern", func() { os.Exit(1) }).Run(context.Background(), &mcp.StdioTransport{})
	}
}

const bigSchema = `{"properties":{"id":{"maximum":9007199254740993,"type":"integer"}},"type":"object"}`

// newServer returns a server whose tool "crash" calls crash and never answers. A modern one has no handshake.
func newServer(modern bool, crash func()) *mcp.Server {
	s := mcp.NewServer(&mcp.Implementation{Name: "test", Version: "1"}, &mcp.ServerOptions{PageSize: 2})
	s.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if modern && method == "initialize" {
				return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "no handshake"}
			}
			result, err := next(ctx, method, req)
			if list, ok := result.(*mcp.ListToolsResult); ok && list != nil {
				list.TTLMs = 3_600_000 // invites the client to keep the list
			}
			return result, err
		}
	})
	var calls atomic.Int64
	add := func(name string, run func(*mcp.CallToolRequest) (*mcp.CallToolResult, error)) {
		s.AddTool(&mcp.Tool{Name: name, Description: "Does " + name, InputSchema: json.RawMessage(bigSchema)},
			func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				calls.Add(1)
				return run(r)
			})
	}
	text := func(s string) *mcp.CallToolResult {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: s}}}
	}
	fixed := func(r *mcp.CallToolResult, err error) func(*mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return func(*mcp.CallToolRequest) (*mcp.CallToolResult, error) { return r, err }
	}
	add("echo", func(r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		result := text("see the structure")
		result.StructuredContent = map[string]any{"args": r.Params.Arguments, "key": r.Params.Meta["paraph/idempotencyKey"]}
		return result, nil
	})
	add("count", func(*mcp.CallToolRequest) (*mcp.CallToolResult, error) { return text(fmt.Sprint(calls.Load())), nil })
	add("fail", fixed(&mcp.CallToolResult{IsError: true, Content: text("no such order").Content}, nil))
	add("image", fixed(&mcp.CallToolResult{Content: []mcp.Content{&mcp.ImageContent{MIMEType: "image/png", Data: []byte("x")}}}, nil))
	add("mismatch", func(*mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		// A change in the arguments that are also headers is what makes the SDK call again.
		schema := `{"type":"object","properties":{"id":{"type":"string","x-mcp-header":"Id"}}}`
		s.AddTool(&mcp.Tool{Name: "mismatch", InputSchema: json.RawMessage(schema)},
			func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				calls.Add(1)
				return text("called again"), nil
			})
		return nil, &jsonrpc.Error{Code: mcp.CodeHeaderMismatch, Message: "stale"}
	})
	add("huge", func(*mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return text(strings.Repeat("a", tool.MaxResult+1)), nil
	})
	add("grow", func(*mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		add("new", fixed(text("new"), nil))
		return text("grown"), nil
	})
	add("crash", func(*mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		crash()
		return text("too late"), nil
	})
	return s
}
