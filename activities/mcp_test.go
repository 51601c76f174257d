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
	"github.com/paraph-go/paraph/internal/service/home"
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
	a := New(Config{Home: &home.Home{Options: home.Options{Store: sealedElsewhere{}}}}, "")
	defer a.Close()
	for _, run := range []string{"ended", "waiting"} {
		if err := a.mcp.Open(t.Context(), tool.Server{MCP: graph.MCP{URL: web.URL}, Run: run}); err != nil {
			t.Fatal(err)
		}
	}
	if err := a.releaseSealed(t.Context()); err != nil || !slices.Equal(a.mcp.Runs(), []string{"waiting"}) {
		t.Errorf("%v have connections, and the error is %v", a.mcp.Runs(), err)
	}
}
