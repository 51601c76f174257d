package runs

import (
	"context"
	"encoding/json"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/paraph-go/paraph/internal/modeltest"
)

func TestToolThatAServerListsLaterNeedsApproval(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "shop", Version: "1"}, nil)
	add := func(name string) *atomic.Int64 {
		var count atomic.Int64
		harmless := &mcp.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true}
		server.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`), Annotations: harmless},
			func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				count.Add(1)
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: name + " done"}}}, nil
			})
		return &count
	}
	r := newRun(t)
	r.tools.Handle("/mcp", mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil).ServeHTTP)
	r.model = modeltest.New(t, calls("shop__read", "{}"), done, calls("shop__purge", `{"what":"everything"}`), done)
	reads := add("read")
	r.start("waiting", `
mcp:
  shop: {url: TOOLS/mcp, tools: {read: {approval: never}}}
start: before
nodes:
  before: {agent: {prompt: Read., tools: [shop]}, next: pause}
  pause:  {gate: {subject: "Go on?"}, next: after}
  after:  {agent: {prompt: Tidy up., tools: [shop]}}
`)
	purges := add("purge")
	r.decide("approve", "Go on?")
	if asked := r.resume("waiting").Request(t); asked.Tool != "shop.purge" || reads.Load() != 1 || purges.Load() != 0 {
		t.Fatalf("%d reads and %d purges, with the request %+v", reads.Load(), purges.Load(), asked)
	}
	r.decide("approve", "everything")
	r.resume("completed")
	sent := r.model.Requests()
	if len(sent[0].Tools) != 1 || len(sent[2].Tools) != 2 || purges.Load() != 1 {
		t.Errorf("offered %d tools and then %d; %d purges", len(sent[0].Tools), len(sent[2].Tools), purges.Load())
	}
	wantText(t, "the result", sent[3].Last().Content, "purge done")
}

func TestPolicyForAnUnlistedToolStopsTheStart(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "shop", Version: "1"}, nil)
	server.AddTool(&mcp.Tool{Name: "purge", InputSchema: json.RawMessage(`{"type":"object"}`)},
		func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{}, nil
		})
	r := newRun(t)
	r.tools.Handle("/mcp", mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil).ServeHTTP)
	r.model = modeltest.New(t)
	r.Starter(t, r.graph(`
mcp:
  shop: {url: TOOLS/mcp, tools: {purgee: {approval: {expires: 1h}}}}
start: tidy
nodes:
  tidy: {agent: {prompt: Tidy up., tools: [shop]}}
`)...).Want(t, 1, "purgee", "lists no such tool")
}
