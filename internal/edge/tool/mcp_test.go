package tool_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/edge/tool"
)

func newPool(t *testing.T) *tool.MCPPool { return limitedPool(t, tool.DefaultMCPLimits) }

func limitedPool(t *testing.T, limits tool.MCPLimits) *tool.MCPPool {
	pool := tool.NewMCPPool(limits)
	t.Cleanup(pool.Close)
	return pool
}

func callOn(t *testing.T, pool *tool.MCPPool, server tool.Server, name string) tool.Outcome {
	o, _ := pool.Call(t.Context(), server, name, with(`{"id":9007199254740993}`))
	return o
}

func forRun(server graph.MCP) tool.Server { return tool.Server{MCP: server, Run: "run"} }

func overStdio(t *testing.T, mode string) tool.Server {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return forRun(graph.MCP{Command: []string{self}, Env: map[string]string{"TEST_MCP": mode}})
}

// overHTTP serves MCP behind a token. restart forgets every session.
func overHTTP(t *testing.T, stateless bool, crash func()) (_ tool.Server, web *httptest.Server, restart func()) {
	var handler atomic.Pointer[mcp.StreamableHTTPHandler]
	restart = func() {
		s := newServer(stateless, func() { crash(); web.CloseClientConnections() })
		handler.Store(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s }, &mcp.StreamableHTTPOptions{Stateless: stateless}))
	}
	restart()
	web, _ = serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Session-Id") != "" && r.Header.Get("Mcp-Protocol-Version") == "" {
			t.Error("a request in a session names no protocol version")
		}
		if r.Header.Get("Authorization") != "Bearer open" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.Load().ServeHTTP(w, r)
	})
	t.Setenv("WORD", "open")
	return forRun(graph.MCP{URL: "${SHOP}/mcp", Headers: map[string]string{"Authorization": "Bearer ${WORD}"}}), web, restart
}

func TestMCP(t *testing.T) {
	for _, transport := range []string{"stdio", "modern", "sessions", "stateless"} {
		t.Run(transport, func(t *testing.T) {
			server := overStdio(t, transport)
			var crashes atomic.Int64
			web := transport == "sessions" || transport == "stateless"
			if web {
				server, _, _ = overHTTP(t, transport == "stateless", func() { crashes.Add(1) })
			}
			pool := newPool(t)
			call := func(name, want string, failed bool) {
				t.Helper()
				got := callOn(t, pool, server, name)
				wantResult(t, got, want, failed)
			}
			list := func(want int) {
				t.Helper()
				tools, err := pool.List(t.Context(), server, false)
				if err != nil || len(tools) != want || tools[0].Description != "Does count" || string(tools[0].Input) != bigSchema {
					t.Fatalf("got %s, %v, want %d tools", tools, err, want)
				}
			}
			const echo = `{"args":{"id":9007199254740993},"key":"key-1"}`
			var wg sync.WaitGroup
			for range 4 {
				wg.Go(func() { call("echo", echo, false) })
			}
			wg.Wait()
			list(8)
			call("grow", "grown", false)
			list(9)
			call("fail", "no such order", true)
			call("mismatch", "stale", true)
			call("count", "8", false) // one server, and each call once
			call("absent", `unknown tool "absent"`, true)
			call("image", `{"base64":"eA==","name":"file","type":"image/png"}`, false)
			call("huge", overLimit, true)

			got := callOn(t, pool, server, "crash")
			wantUnknown(t, got)
			call("echo", echo, false)
			if web && crashes.Load() != 1 {
				t.Errorf("the tool ran %d times", crashes.Load())
			}
			pool.Close()
			got = callOn(t, pool, server, "echo")
			wantNotSent(t, got, "stopping")
		})
	}
}

func TestMCPReplacesAForgottenSession(t *testing.T) {
	server, web, restart := overHTTP(t, false, nil)
	pool := newPool(t)
	for range 3 {
		got := callOn(t, pool, server, "count")
		wantResult(t, got, "1", false)
		restart()
		web.CloseClientConnections()
	}
	if _, err := pool.List(t.Context(), server, false); err != nil {
		t.Error(err)
	}
	web.Close()
	got := callOn(t, pool, server, "count")
	wantNotSent(t, got, "refused")
}

func TestMCPCancelledIsUnknown(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	release := make(chan struct{})
	defer close(release)
	server, _, _ := overHTTP(t, true, func() { cancel(); <-release })
	got, _ := newPool(t).Call(ctx, server, "crash", with(`{}`))
	wantUnknown(t, got)
}

func TestMCPThatCannotBeReachedIsNotSent(t *testing.T) {
	locked, _, _ := overHTTP(t, false, nil)
	locked.Headers = nil
	pool := newPool(t)
	for want, server := range map[string]tool.Server{
		"(exit status 3); it wrote: no such folder": overStdio(t, "broken"),
		"cannot run ./gone":                         forRun(graph.MCP{Command: []string{"./gone"}}),
		"Unauthorized":                              locked,
	} {
		got := callOn(t, pool, server, "echo")
		wantNotSent(t, got, want)
	}
}

func TestMCPServerOnAnEarlySDK(t *testing.T) {
	for _, mode := range []string{"exits", "hangs"} {
		wantResult(t, callOn(t, newPool(t), overStdio(t, mode), "count"), "1", false)
	}
}
