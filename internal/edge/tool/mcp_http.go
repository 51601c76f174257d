package tool

import (
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/edge/catalog"
)

const versionHeader = "Mcp-Protocol-Version"

// httpHead is what an HTTP response says apart from its body, which is the SDK's to read.
type httpHead struct {
	code   int
	status string
	again  bool
	wait   time.Duration
}

// mcpRoundTripper addresses the SDK's requests, and sends a tool call as an HTTP tool's is sent.
type mcpRoundTripper struct {
	url     *url.URL
	header  http.Header
	version *atomic.Pointer[string]
}

func httpTransport(server graph.MCP, version *atomic.Pointer[string]) (mcp.Transport, error) {
	rt := &mcpRoundTripper{version: version}
	address, err := catalog.Expand(server.URL)
	if err == nil {
		rt.url, err = catalog.ParseURL(address)
	}
	if err != nil {
		return nil, fmt.Errorf("url: %w", err)
	}
	if rt.header, err = headers(server.Headers, catalog.Expand); err != nil {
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
	if ex == nil || req.Method != http.MethodPost {
		ex = new(exchange)
	}
	call := ex.call
	call.Idempotent = call.Idempotent || ex.method != methodCall // nothing else has an effect
	resp, err := sendWithin(req, call, &ex.sent)
	if err != nil {
		return nil, catalog.WithoutAddress(err)
	}
	head := &httpHead{code: resp.StatusCode, status: statusOf(resp)}
	head.again, head.wait = again(resp)
	ex.response.Store(head)
	resp.Body = http.MaxBytesReader(nil, resp.Body, maxFrame)
	return resp, nil
}

// sendWithin is send that follows a 307 or 308 within the origin, as Python's servers give for a missing slash.
func sendWithin(req *http.Request, c Call, sent *atomic.Bool) (*http.Response, error) {
	for t := new(trip); ; {
		resp, err := send(req, c, sent)
		if err != nil || resp.StatusCode != http.StatusTemporaryRedirect && resp.StatusCode != http.StatusPermanentRedirect {
			return resp, err
		}
		next, err := t.redirect(req, resp, req.Method)
		if err != nil || origin(next.URL) != origin(req.URL) {
			return resp, nil
		}
		_ = resp.Body.Close() // only its header counts
		req = next
	}
}
