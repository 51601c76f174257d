package runs

import (
	"context"
	"encoding/json"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

func TestToolThatAServerListsLaterNeedsApproval(t *testing.T) {
	t.Parallel()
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
	purge := calls("shop__purge", `{"what":"everything"}`)
	r.model = modeltest.New(t, calls("shop__read", "{}"), done, purge, done, purge, done)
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
	r.resume("completed")
	if sent := r.model.Requests(); len(sent[2].Tools) != 1 || reads.Load() != 1 || purges.Load() != 0 {
		t.Fatalf("the run in flight was offered %d tools, and made %d reads and %d purges", len(sent[2].Tools), reads.Load(), purges.Load())
	}

	file := r.id + ".yaml"
	r.id += "-later"
	asked := r.until("waiting", "run", file, "--id", r.id, "--as", "sam", "--json").Request(t)
	if asked.Tool != "shop.purge" || purges.Load() != 0 {
		t.Fatalf("a new run made %d purges, with the request %+v", purges.Load(), asked)
	}
	r.decide("approve", "everything")
	r.resume("waiting")
	if purges.Load() != 1 {
		t.Errorf("%d purges after the approval", purges.Load())
	}
	wantText(t, "the result", r.model.Requests()[5].Last().Content, "purge done")
}
