// Package hosted holds what the providers that speak HTTP share: connections, the
// meaning of failures, the ways in which servers differ, and the shapes of tools that they accept.
package hosted

import (
	"cmp"
	"io"
	"maps"
	"mime"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/paraph-go/paraph/internal/edge/catalog"
)

const (
	maxReply     = 64 << 20
	maxErrorBody = 64 << 10
)

// client sets no time limit on an answer: the call's context does.
var client = &http.Client{
	Transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 5 * time.Second}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second,
		IdleConnTimeout:     90 * time.Second,
		MaxIdleConnsPerHost: 64,
		ForceAttemptHTTP2:   true,
		// Pings keep a long, silent call open, and find a peer that has gone.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
	},
	// A redirect would take the key and the conversation to a place that the graph does not name.
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Server is a model's endpoint, as the HTTP client of an SDK.
type Server struct{ catalog.Endpoint }

// Do sends an SDK's request. It turns a bad answer into a *model.Error itself,
// since proxies and compatible servers fail in shapes that the SDKs do not read.
func (s Server) Do(req *http.Request) (*http.Response, error) {
	if s.URL.RawQuery != "" {
		req.URL.RawQuery = s.URL.RawQuery // the SDKs drop a base URL's query
	}
	maps.Copy(req.Header, s.Header)
	req.Host = cmp.Or(s.Header.Get("Host"), req.Host)
	resp, err := client.Do(req)
	if err != nil {
		failure := s.Passing("no answer from the server: %v", catalog.WithoutAddress(err))
		failure.Silent = true
		return nil, failure
	}
	kind, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	ok := resp.StatusCode/100 == 2
	if ok && (strings.HasSuffix(kind, "json") || kind == "text/event-stream") {
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxReply)
		return resp, nil
	}
	defer func() { _ = resp.Body.Close() }() // only read
	if ok {
		return nil, s.Errorf("the server's answer is %q, not a model's reply: check the model's baseURL", kind)
	}
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBody)) // the status is enough to go on
	return nil, s.refusal(resp.StatusCode, resp.Header, body)
}
