package tool_test

import (
	"context"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/edge/tool"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

// sessions is a server over HTTP that keeps a count for each session, and counts those.
type sessions struct {
	t             *testing.T
	pool          *tool.MCPPool
	opened, ended atomic.Int64
	shared        bool
}

func newSessions(t *testing.T, limits tool.MCPLimits, hold func()) *sessions {
	s := &sessions{t: t}
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return newServer(false, hold) }, nil)
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodDelete {
			s.ended.Add(1)
		} else if r.Header.Get("Mcp-Session-Id") == "" {
			s.opened.Add(1)
		}
		handler.ServeHTTP(w, r)
	})
	s.pool = limitedPool(t, limits)
	return s
}

func (s *sessions) of(run string) tool.Server {
	return tool.Server{MCP: graph.MCP{URL: "${SHOP}", Shared: s.shared}, Run: run}
}

func (s *sessions) list(runs ...string) {
	s.t.Helper()
	for _, run := range runs {
		if _, err := s.pool.List(s.t.Context(), s.of(run), false); err != nil {
			s.t.Fatal(err)
		}
	}
}

func (s *sessions) count(run, want string) (session string) {
	s.t.Helper()
	got, session := s.pool.Call(s.t.Context(), s.of(run), "count", with(`{}`))
	wantResult(s.t, got, want, false)
	return session
}

func (s *sessions) want(opened, ended int64) {
	s.t.Helper()
	e2etest.Eventually(s.t, "the end of a session", func() bool { return s.ended.Load() >= ended })
	if s.opened.Load() != opened || s.ended.Load() != ended {
		s.t.Fatalf("%d sessions opened and %d ended, want %d and %d", s.opened.Load(), s.ended.Load(), opened, ended)
	}
}

var roomy = tool.MCPLimits{Processes: 9, Sessions: 9, Idle: time.Hour, Spare: time.Hour}

func TestEachRunHasItsOwnSession(t *testing.T) {
	s := newSessions(t, roomy, nil)
	s.list("a", "b", "c")
	first := s.count("a", "1")
	s.want(1, 0)
	if s.count("b", "1") == first || s.count("a", "2") != first {
		t.Error("a session's name does not go with its state")
	}
	s.list("a", "c", "d")
	s.pool.Release("c")
	s.pool.Release("a")
	s.want(3, 1)
	s.pool.Release("d")
	s.want(3, 2)
	s.count("b", "2")
}

func TestSharedSessionOutlastsItsRuns(t *testing.T) {
	s := newSessions(t, roomy, nil)
	s.shared = true
	s.list("a")
	s.count("a", "1")
	s.pool.Release("a")
	s.list("b")
	s.count("b", "2")
	s.want(1, 0)
}

func TestUnusedSessionsClose(t *testing.T) {
	limits := roomy
	limits.Spare = time.Millisecond
	s := newSessions(t, limits, nil)
	s.count("a", "1")
	s.list("b")
	s.want(2, 1)
	s.count("a", "2")

	limits.Idle = time.Millisecond
	s = newSessions(t, limits, nil)
	s.count("a", "1")
	s.want(1, 1)
}

func TestCapSparesCallsInFlight(t *testing.T) {
	limits := roomy
	limits.Sessions = 3
	entered, result := make(chan struct{}), make(chan tool.Outcome)
	held, release := context.WithCancel(t.Context())
	defer release()
	s := newSessions(t, limits, func() { close(entered); <-held.Done() })
	go func() { result <- callOn(t, s.pool, s.of("busy"), "crash") }()
	<-entered
	s.count("a", "1")
	s.count("b", "1")
	s.count("a", "2")
	s.count("c", "1")
	s.want(4, 1)
	if runs := s.pool.Runs(); !slices.Equal(runs, []string{"a", "busy", "c"}) {
		t.Errorf("%v have connections", runs)
	}
	s.pool.Release("busy")
	release()
	wantResult(t, <-result, "too late", false)
	s.want(4, 2)
}

func TestProcessesAreCapped(t *testing.T) {
	limits := roomy
	limits.Processes = 1
	pool, server := limitedPool(t, limits), overStdio(t, "stdio")
	for _, server.Run = range []string{"a", "b", "a"} {
		wantResult(t, callOn(t, pool, server, "count"), "1", false)
	}
}
