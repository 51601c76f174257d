package inbox

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"strings"
)

type connKey struct{}

func keepConn(ctx context.Context, c net.Conn) context.Context {
	return context.WithValue(ctx, connKey{}, c)
}

// nearest is how this machine reaches a listener.
func nearest(a net.Addr) string {
	at := *a.(*net.TCPAddr)
	if at.IP.IsUnspecified() {
		at.IP = net.IPv4(127, 0, 0, 1)
	}
	return at.String()
}

// API is the base URL of the routes that take a token. It is empty for a nil Server.
func (s *Server) API() string {
	switch {
	case s == nil:
		return ""
	case s.options.Home.InboxURL != "" && s.options.Home.InboxListen != "":
		return s.options.Home.InboxURL
	}
	return "http://" + s.address
}

// share divides the listener between the API and the pages. A proxy may pass on the path of PARAPH_INBOX_URL, or take it off.
func (s *Server) share(pages http.Handler) http.Handler {
	prefixes := []string{""}
	if u, err := url.Parse(s.options.Home.InboxURL); err == nil && u.Path != "" {
		prefixes = []string{u.Path, ""}
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for _, prefix := range prefixes {
			path, ok := strings.CutPrefix(r.URL.Path+"/", prefix)
			if s.options.API != nil && ok && (strings.HasPrefix(path, "/v1/") || strings.HasPrefix(path, "/mcp/")) {
				http.StripPrefix(prefix, s.options.API).ServeHTTP(w, r)
				return
			}
			if ok && prefix != "" {
				break
			}
		}
		switch {
		case s.base == nil:
			http.Error(w, "Only the API is served here, under /v1/.", http.StatusNotFound)
		case s.entrance != nil && !s.local(r):
			http.Error(w, "Only the OS user who owns this Paraph home, and root, may open an inbox that has no sign-in, and only on its machine. The API is under /v1/.", http.StatusForbidden)
		default:
			pages.ServeHTTP(w, r)
		}
	})
}

// local reports whether a request is from the home's user or root, on loopback. A proxy that
// was put there for the API may be all of that, and speaks for someone else.
func (s *Server) local(r *http.Request) bool {
	c := r.Context().Value(connKey{}).(net.Conn)
	proxied := r.Header.Get("Forwarded")+r.Header.Get("X-Forwarded-For")+r.Header.Get("X-Real-Ip") != ""
	return (!proxied || s.options.Home.InboxForward() != nil) && c.RemoteAddr().(*net.TCPAddr).IP.IsLoopback() && s.entrance.Check(c) == nil
}
