package bench

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strconv"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/paraph-go/paraph/internal/service/runs"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
	"github.com/paraph-go/paraph/internal/web/gateway"
)

const gatewayGraph = `name: door
tools:
  lookup: {http: {method: POST, url: "%[1]s/orders"}, approval: never}
  pay:    {http: {method: POST, url: "%[1]s/effect"}}
start: outside
nodes: {outside: {serve: {tools: [lookup, pay], hold: 10m}}}`

// dial connects as a client of 2025, whose session has a run and an event stream of its own.
func dial(b *testing.B, url string, client *http.Client) (*mcp.ClientSession, error) {
	transport := &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: client}
	return mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(b.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: "2025-06-18"})
}

// BenchmarkGatewayCall times free calls as an MCP client sees them, over HTTP.
func BenchmarkGatewayCall(b *testing.B) {
	const calls = 20
	r := newRig(b, nil)
	door := gateway.NewHTTP(r.client, slog.Default())
	caller := runs.Start{Graph: r.add(b, gatewayGraph, r.url), As: "agent"}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) { door.Serve(w, req, caller) }))
	defer server.Close()
	defer door.Close()
	agent, order := must(dial(b, server.URL, nil)), 0
	call, bare := pairs(b, 15, func() float64 {
		return timed(b, func() error {
			for range calls {
				order++
				result, err := agent.CallTool(b.Context(), &mcp.CallToolParams{Name: "lookup", Arguments: map[string]int{"order": order}})
				if err != nil || result.Content[0].(*mcp.TextContent).Text != toolAnswer {
					return fmt.Errorf("the call gave %v: %w", result, err)
				}
			}
			return nil
		}) / calls
	}, func() float64 { return r.timeBare(b, "tool", calls) / calls })
	check(b, agent.Close())
	b.ReportMetric(call, "ms")
	b.ReportMetric(call/bare, "bare-steps")
}

// BenchmarkGatewayWaiting has each connection wait for a person. The built worker's memory includes its Temporal server's.
func BenchmarkGatewayWaiting(b *testing.B) {
	const connections = 500
	for b.Loop() {
		h := e2etest.NewHome(b)
		w := h.Worker(b, h.Write(b, "door.yaml", fmt.Sprintf(gatewayGraph, e2etest.NewTools(b).URL)))
		api := h.Token(b, w, "agent")
		let := make(chan error, connections)
		check(b, many(connections, 8, func() error {
			agent, err := dial(b, api.Base+"/mcp/door", api.Client())
			if err == nil {
				_, err = agent.ListTools(b.Context(), nil)
				go func() { _, err := agent.CallTool(b.Context(), &mcp.CallToolParams{Name: "pay"}); let <- err }()
			}
			return err
		}))
		e2etest.Eventually(b, "every request", func() bool {
			var open []struct{}
			h.Starter(b, "pending", "--json").Want(b, 0).JSON(b, &open)
			return len(open) == connections || len(let) > 0
		})
		if len(let) > 0 {
			b.Fatal("a call was let go: ", <-let)
		}
		status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", w.PID())))
		b.ReportMetric(must(strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64))*1024/1e6, "peak-MB")
		w.Kill()
	}
	b.ReportMetric(0, "ns/op")
}
