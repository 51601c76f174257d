package tool

import (
	"crypto/tls"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode"
)

const (
	keyHeader = "Idempotency-Key"
	userAgent = "paraph"
)

var (
	// pooled reuses connections, and re-sends a request when one turns out to be stale.
	pooled = newTransport(true)
	// singleUse opens a connection for each request. net/http re-sends only on a
	// reused connection or over HTTP/2, and a new connection cannot be stale.
	singleUse = newTransport(false)
)

func newTransport(reuse bool) *http.Transport {
	protocols := new(http.Protocols)
	protocols.SetHTTP1(true)
	protocols.SetHTTP2(reuse)
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 30 * time.Second, ControlContext: stayOutside}).DialContext,
		TLSClientConfig:     &tls.Config{ClientSessionCache: tls.NewLRUClientSessionCache(0), MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout: 10 * time.Second,
		IdleConnTimeout:     90 * time.Second,
		MaxIdleConnsPerHost: 16,
		DisableKeepAlives:   !reuse,
		Protocols:           protocols,
	}
}

// send makes one exchange for a call and follows no redirect. It sets sent once
// there is a connection to write to: after DNS, TCP, any proxy tunnel and TLS.
func send(req *http.Request, c Call, sent *atomic.Bool) (*http.Response, error) {
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { sent.Store(true) }}
	req = req.Clone(httptrace.WithClientTrace(req.Context(), trace))
	if host := req.Header.Get("Host"); host != "" {
		req.Host = host
	}
	if user := req.URL.User; user != nil && req.Header.Get("Authorization") == "" {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
	if c.Key != "" && req.Header.Get(keyHeader) == "" {
		req.Header.Set(keyHeader, c.Key)
	}
	if !c.Idempotent {
		return singleUse.RoundTrip(req)
	}
	if req.Header.Get(keyHeader) == "" {
		req.Header[keyHeader] = nil // not sent, but tells net/http that it may re-send
	}
	return pooled.RoundTrip(req)
}

func headers(templates map[string]string, fill func(string) (string, error)) (http.Header, error) {
	h := http.Header{"User-Agent": {userAgent}}
	for _, name := range slices.Sorted(maps.Keys(templates)) {
		value, err := fill(templates[name])
		if err != nil {
			return nil, fmt.Errorf("header %s: %w", name, err)
		}
		if strings.ContainsFunc(value, func(r rune) bool { return r != '\t' && unicode.IsControl(r) }) {
			return nil, fmt.Errorf("header %s: its value holds a line break or control character", name)
		}
		h.Set(name, value)
	}
	return h, nil
}
