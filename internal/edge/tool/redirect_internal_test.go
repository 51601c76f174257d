package tool

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
)

func redirected(t *testing.T, from trip, url, location string) (*http.Request, error) {
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("X-Team", "ap")
	return from.redirect(req, &http.Response{Header: http.Header{"Location": {location}}}, http.MethodGet)
}

func TestWhatCountsAsTheSameOrigin(t *testing.T) {
	for location, same := range map[string]bool{
		"https://SHOP.example:443/b": true, "https://shop.example:8443/": false, "//files.shop.example/": false,
	} {
		if next, err := redirected(t, trip{}, "https://shop.example/a", location); err != nil || (next.Header.Get("X-Team") != "") != same {
			t.Errorf("%s: got %v, %v", location, next, err)
		}
	}
	if _, err := redirected(t, trip{}, "https://shop.example/a", "http://shop.example/a"); err == nil {
		t.Error("a redirect from https to http is followed")
	}
}

func TestRedirectFromOutsideDoesNotReachThisMachine(t *testing.T) {
	s := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request arrived") }))
	defer s.Close()
	from := trip{first: netip.MustParseAddr("203.0.113.7")}
	next, err := redirected(t, from, "http://shop.example/a", s.URL)
	if err != nil {
		t.Fatal(err)
	}
	if got := from.fetch(next); got.End != NotSent || !strings.Contains(got.Cause, "private address") {
		t.Errorf("got %+v", got)
	}
}

// Nothing is dialled here.
func TestWhereARedirectMayLead(t *testing.T) {
	ctx := context.WithValue(t.Context(), redirectedFrom{}, netip.MustParseAddr("10.0.0.1"))
	for address, allowed := range map[string]bool{
		"203.0.113.7:443": true, "192.168.0.1:80": true, "169.254.0.1:80": false, "0.0.0.0:80": false, "[::ffff:127.0.0.1]:80": false,
	} {
		if err := stayOutside(ctx, "tcp", address, nil); (err == nil) != allowed {
			t.Errorf("%s: got %v", address, err)
		}
	}
}
