package activities

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/paraph-go/paraph/internal/driver/wire"
)

const held = "error: the run is held, since it may still need the tool "

func TestARunIsHeldWhileAToolAheadIsGone(t *testing.T) {
	pinned := shop("approval: never")
	d := newDesk(t, pinned)
	d.serve(strings.NewReplacer("book: {func", "file: {func", "name: book", "name: file").Replace(pinned))
	d.want(d.call(d.job(payment())), held+"book", 0)
	d.serve(pinned)
	d.want(d.call(d.job(payment())), "answer", 1)

	// A tool that the run has passed holds nothing up.
	d.serve(strings.NewReplacer("pay:  {func", "repay: {func", "name: pay", "name: repay").Replace(pinned))
	d.head = must(d.chain.record(d.ctx, d.job(payment()))).Head
	cmd := payment()
	cmd.Call, cmd.Node, cmd.Tool = 2, "book", "book"
	d.want(d.call(d.job(cmd)), "answer", 2)
}

// booking gives a graph that pays and then calls shop.book, and the MCP server of that tool.
func booking(t *testing.T) (source string, add, remove func(string)) {
	server := mcp.NewServer(&mcp.Implementation{Name: "shop", Version: "1"}, nil)
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	t.Cleanup(web.Close)
	add = func(name string) {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)},
			func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return &mcp.CallToolResult{}, nil
			})
	}
	add("book")
	source = strings.Replace(shop("approval: never"), "name: book", "name: shop.book", 1) + "\nmcp: {shop: {url: " + web.URL + "}}"
	return source, add, func(name string) { server.RemoveTools(name) }
}

func TestARunIsHeldWhileAnMCPToolIsRenamed(t *testing.T) {
	pinned, add, remove := booking(t)
	d := newDesk(t, pinned)
	add("reserve")
	remove("book")
	d.serve(strings.Replace(pinned, "shop.book", "shop.reserve", 1))
	d.want(d.call(d.job(payment())), held+"shop.book", 0)
	add("book")
	d.want(d.call(d.job(payment())), "answer", 1)
}

func TestAPolicyForAnUnlistedToolFailsTheStart(t *testing.T) {
	pinned, _, _ := booking(t)
	d := newDesk(t, pinned)
	d.serve(strings.TrimSuffix(pinned, "}}") + ", tools: {reserve: {approval: {expires: 1h}}}}}")
	if f := must(d.admission.admit(d.ctx, wire.Start{Graph: "shop", StartedBy: "sam"})).Failure; f == nil || !strings.Contains(f.Message, `"reserve", but the server lists no such tool`) {
		t.Errorf("the failure is %v", f)
	}
}
