package tool_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/tool"
)

func newPool(t *testing.T) *tool.MCPPool {
	pool := tool.NewMCPPool()
	t.Cleanup(pool.Close)
	return pool
}

func overStdio(t *testing.T, mode string) graph.MCP {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return graph.MCP{Command: []string{self}, Env: map[string]string{"TEST_MCP": mode}}
}

// overHTTP serves MCP behind a token. restart forgets every session.
func overHTTP(t *testing.T, stateless bool, crash func()) (_ graph.MCP, web *httptest.Server, restart func()) {
	var handler atomic.Pointer[mcp.StreamableHTTPHandler]
	restart = func() {
		s := newServer(func() { crash(); web.CloseClientConnections() })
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
	return graph.MCP{URL: "${SHOP}/mcp", Headers: map[string]string{"Authorization": "Bearer ${WORD}"}}, web, restart
}

func TestMCP(t *testing.T) {
	for _, transport := range []string{"stdio", "sessions", "stateless"} {
		t.Run(transport, func(t *testing.T) {
			server := overStdio(t, "serve")
			var crashes atomic.Int64
			if transport != "stdio" {
				server, _, _ = overHTTP(t, transport == "stateless", func() { crashes.Add(1) })
			}
			pool := newPool(t)
			call := func(name, want string, failed bool) {
				t.Helper()
				got := pool.Call(t.Context(), server, name, with(`{"id":9007199254740993}`))
				wantResult(t, got, want, failed)
			}
			list := func(want int) {
				t.Helper()
				tools, err := pool.List(t.Context(), server, "")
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
			call("image", `[{"data":"eA==","mimeType":"image/png","type":"image"}]`, false)
			call("huge", overLimit, true)

			got := pool.Call(t.Context(), server, "crash", with(`{}`))
			wantUnknown(t, got)
			call("echo", echo, false)
			if transport != "stdio" && crashes.Load() != 1 {
				t.Errorf("the tool ran %d times", crashes.Load())
			}
			pool.Close()
			got = pool.Call(t.Context(), server, "echo", with(`{}`))
			wantNotSent(t, got, "stopping")
		})
	}
}

func TestMCPReplacesAForgottenSession(t *testing.T) {
	server, web, restart := overHTTP(t, false, nil)
	pool := newPool(t)
	for range 3 {
		got := pool.Call(t.Context(), server, "count", with(`{}`))
		wantResult(t, got, "1", false)
		restart()
		web.CloseClientConnections()
	}
	if _, err := pool.List(t.Context(), server, ""); err != nil {
		t.Error(err)
	}
	web.Close()
	got := pool.Call(t.Context(), server, "count", with(`{}`))
	wantNotSent(t, got, "refused")
}

func TestMCPCancelledIsUnknown(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	release := make(chan struct{})
	defer close(release)
	server, _, _ := overHTTP(t, true, func() { cancel(); <-release })
	got := newPool(t).Call(ctx, server, "crash", with(`{}`))
	wantUnknown(t, got)
}

func TestMCPThatCannotBeReachedIsNotSent(t *testing.T) {
	locked, _, _ := overHTTP(t, false, nil)
	locked.Headers = nil
	pool := newPool(t)
	for want, server := range map[string]graph.MCP{
		"(exit status 3); it wrote: no such folder": overStdio(t, "broken"),
		"cannot run ./gone":                         {Command: []string{"./gone"}},
		"Unauthorized":                              locked,
	} {
		got := pool.Call(t.Context(), server, "echo", with(`{}`))
		wantNotSent(t, got, want)
	}
}

func TestMCPFilesystemServer(t *testing.T) {
	const program = "mcp-server-filesystem"
	if _, err := exec.LookPath(program); err != nil {
		stop := t.Skipf
		if os.Getenv("CI") != "" {
			stop = t.Fatalf
		}
		stop("%s is not on PATH: npm install -g @modelcontextprotocol/server-filesystem", program)
	}
	dir, pool := t.TempDir(), newPool(t)
	server := graph.MCP{Command: []string{program, "."}}
	tools, err := pool.List(t.Context(), server, dir)
	if err != nil || !slices.ContainsFunc(tools, func(l tool.Listed) bool { return l.Name == "write_file" && json.Valid(l.Input) }) {
		t.Fatalf("got %s, %v", tools, err)
	}
	call := func(name, args string) tool.Outcome {
		return pool.Call(t.Context(), server, name, tool.Call{Args: json.RawMessage(args), Key: "k", Dir: dir})
	}
	got := call("write_file", `{"path":"note.txt","content":"héllo"}`)
	if data, _ := os.ReadFile(filepath.Join(dir, "note.txt")); got.End != tool.Answered || got.Failed || string(data) != "héllo" {
		t.Fatalf("got %s, and the file holds %q", show(got), data)
	}
	got = call("read_text_file", `{"path":"note.txt"}`)
	wantResult(t, got, `{"content":"héllo"}`, false)
	if got = call("read_text_file", `{"path":"gone.txt"}`); !got.Failed || !strings.Contains(string(got.Value), "ENOENT") {
		t.Errorf("got %s", show(got))
	}
}
