package tool

import (
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/binding"
)

const versionHeader = "Mcp-Protocol-Version"

// mcpRoundTripper addresses the SDK's requests, and sends a tool call as an HTTP tool's is sent.
type mcpRoundTripper struct {
	url     *url.URL
	header  http.Header
	version *atomic.Pointer[string]
}

func httpTransport(server graph.MCP, version *atomic.Pointer[string]) (mcp.Transport, error) {
	rt := &mcpRoundTripper{version: version}
	address, err := binding.Expand(server.URL)
	if err == nil {
		rt.url, err = binding.ParseURL(address)
	}
	if err != nil {
		return nil, fmt.Errorf("url: %w", err)
	}
	if rt.header, err = headers(server.Headers, binding.Expand); err != nil {
		return nil, err
	}
	return &mcp.StreamableClientTransport{
		// The SDK flattens this into its errors, so it never learns the real one.
		Endpoint: "mcp:server",
		HTTPClient: &http.Client{
			Transport:     rt,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		// These retries resume the stream of an answer. They do not repeat its request.
		MaxRetries:           2,
		DisableStandaloneSSE: true,
		MaxEventSize:         maxFrame,
	}, nil
}

func (rt *mcpRoundTripper) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.URL, req.Host = rt.url, rt.url.Host
	for name, values := range rt.header {
		if req.Header.Get(name) == "" {
			req.Header[name] = values
		}
	}
	// The SDK tells the version only to a connection of its own, which the tap hides.
	if v := rt.version.Load(); v != nil && req.Header.Get(versionHeader) == "" {
		req.Header.Set(versionHeader, *v)
	}
	ex, _ := req.Context().Value(writeKey{}).(*exchange)
	if ex == nil || ex.method != methodCall || req.Method != http.MethodPost {
		ex = &exchange{call: Call{Idempotent: true}} // nothing else has an effect
	}
	resp, err := send(req, ex.call, &ex.sent)
	if err != nil {
		return nil, binding.WithoutAddress(err)
	}
	ex.response.Store(resp)
	resp.Body = http.MaxBytesReader(nil, resp.Body, maxFrame)
	return resp, nil
}
