package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"

	"github.com/paraph-go/paraph/internal/edge/catalog"
)

const maxRedirects = 10

// trip is a request and the redirects that follow from it.
type trip struct {
	call Call
	// left holds the requests that were redirected, as method and URL.
	left []string
	// first is the address that the tool's own URL led to.
	first netip.Addr
}

func redirects(code int) bool {
	return code >= http.StatusMovedPermanently && code <= http.StatusSeeOther ||
		code == http.StatusTemporaryRedirect || code == http.StatusPermanentRedirect
}

// watch notes the address of a trip's first request.
func (t *trip) watch(req *http.Request) *http.Request {
	return req.WithContext(httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
		if at, err := netip.ParseAddrPort(info.Conn.RemoteAddr().String()); err == nil && len(t.left) == 0 {
			t.first = at.Addr()
		}
	}}))
}

// redirect returns the request that resp points to. Another origin gets a bare read, and nothing that the graph or the run gave.
func (t *trip) redirect(req *http.Request, resp *http.Response, method string) (*http.Request, error) {
	location := resp.Header.Get("Location")
	to, err := req.URL.Parse(location)
	if err == nil {
		to, err = catalog.ParseURL(to.String())
	}
	if t.left = append(t.left, req.Method+" "+req.URL.String()); len(t.left) > maxRedirects {
		return nil, fmt.Errorf("there were more than %d redirects", maxRedirects)
	} else if err != nil || location == "" {
		return nil, errors.New("it names no http or https address")
	} else if req.URL.Scheme == "https" && to.Scheme != "https" {
		return nil, errors.New("it leads from https to http")
	}

	next := req.Clone(req.Context())
	next.Method, next.URL, next.Host = method, to, to.Host
	if method != req.Method {
		next.Body, next.GetBody, next.ContentLength = nil, nil, 0
		next.Header.Del("Content-Type")
		next.Header.Del(keyHeader)
	}
	if origin(to) == origin(req.URL) {
		if to.User = req.URL.User; slices.Contains(t.left, method+" "+to.String()) {
			return nil, errors.New("it leads round in a loop")
		} else if next.GetBody != nil {
			next.Body, err = next.GetBody()
		}
		return next, err
	}
	if !readOnly(method) || next.ContentLength > 0 {
		return nil, errors.New("it leads to another origin, which gets no body or credentials; if that is the API, make it the tool's url")
	}
	// Not being idempotent, it gets a new connection, which is where its address is checked.
	t.call.Key, t.call.Idempotent = "", false
	to.User, next.Header = nil, http.Header{"User-Agent": {userAgent}}
	return next.WithContext(context.WithValue(next.Context(), redirectedFrom{}, t.first)), nil
}

func origin(u *url.URL) string {
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	return u.Scheme + " " + strings.ToLower(u.Hostname()) + " " + port
}

type redirectedFrom struct{}

// stayOutside keeps a redirect from using the worker to read what the server that sent it could not reach.
// It sees the address that is dialled, so a host name cannot hide one.
func stayOutside(ctx context.Context, _, address string, _ syscall.RawConn) error {
	from, redirected := ctx.Value(redirectedFrom{}).(netip.Addr)
	if !redirected {
		return nil
	}
	if to, err := netip.ParseAddrPort(address); err != nil || reach(to.Addr()) != public && reach(to.Addr()) != reach(from) {
		return errors.New("a redirect leads to a private address, which is not followed")
	}
	return nil
}

type network int

const (
	public network = iota
	private
	linkLocal // where clouds keep a machine's credentials
	loopback
)

// carrier is the shared space of RFC 6598, which clouds and VPNs use as private.
var carrier = netip.MustParsePrefix("100.64.0.0/10")

func reach(a netip.Addr) network {
	switch a = a.Unmap(); {
	case a.IsLoopback() || a.IsUnspecified():
		return loopback
	case a.IsLinkLocalUnicast():
		return linkLocal
	case a.IsPrivate() || carrier.Contains(a):
		return private
	}
	return public
}
