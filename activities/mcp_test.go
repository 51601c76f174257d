package activities

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/edge/tool"
	"github.com/paraph-go/paraph/ledger"
)

// sealedElsewhere is a ledger in which another worker has sealed the run "ended".
type sealedElsewhere struct{ ledger.Store }

func (sealedElsewhere) Run(_ context.Context, id string) (ledger.Run, error) {
	return ledger.Run{ID: id, Sealed: id == "ended"}, nil
}

func TestRunSealedElsewhereLosesItsConnection(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "shop", Version: "1"}, nil)
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	defer web.Close()
	s := newServers(&Config{Store: sealedElsewhere{}})
	defer s.pool.Close()
	for _, run := range []string{"ended", "waiting"} {
		if err := s.pool.Open(t.Context(), tool.Server{MCP: graph.MCP{URL: web.URL}, Run: run}); err != nil {
			t.Fatal(err)
		}
	}
	if err := s.releaseSealed(t.Context()); err != nil || !slices.Equal(s.pool.Runs(), []string{"waiting"}) {
		t.Errorf("%v have connections, and the error is %v", s.pool.Runs(), err)
	}
}
