package inbox

import (
	"errors"
	"net"
	"net/http"
	"strings"

	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/ledger"
)

var headers = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; frame-ancestors 'none'; base-uri 'none'; require-trusted-types-for 'script'",
	"Cache-Control":                "no-store",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	// Not no-referrer, under which a form's own posts have the origin "null".
	"Referrer-Policy":        "same-origin",
	"X-Content-Type-Options": "nosniff",
	"X-Frame-Options":        "DENY",
}

func (s *Server) handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", s.private(s.waiting))
	mux.Handle("GET /requests/{id}", s.private(s.request))
	mux.Handle("POST /requests/{id}", s.private(s.answer))
	mux.Handle("GET /requests/{id}/edit", s.private(s.editor))
	mux.Handle("POST /requests/{id}/edit", s.private(s.edit))
	mux.Handle("GET /requests/{id}/next", s.private(s.next))
	mux.Handle("GET /runs", s.private(s.runList))
	mux.Handle("GET /runs/{id}", s.private(s.run))
	mux.Handle("POST /runs/{id}/retry", s.private(s.retry))
	mux.Handle("GET /runs/{id}/capsule", s.private(s.capsule))
	mux.Handle("GET /runs/{id}/records/{seq}", s.private(s.entry))
	mux.Handle("GET /runs/{id}/files/{file}", s.private(s.file))
	mux.Handle("GET /static/{name}", s.public(static))
	mux.Handle("/", s.private(func(http.ResponseWriter, *http.Request, *visitor) error { return errNoPage }))
	if s.provider != nil {
		mux.Handle("GET /auth/start", s.public(s.beginSignIn))
		mux.Handle("GET "+callbackPath, s.public(s.finishSignIn))
		mux.Handle("POST /auth/end", s.public(s.signOut))
	}
	return s.guard(http.NewCrossOriginProtection().Handler(mux))
}

// guard sets the headers of every answer, and takes the base off the path.
func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range headers {
			w.Header().Set(name, value)
		}
		// A page that rebinds its own name to this address would pass for the same origin.
		if !s.ownHost(r.Host) {
			http.Error(w, "The inbox does not answer to this host name. A proxy must pass on the Host header of PARAPH_INBOX_URL.", http.StatusMisdirectedRequest)
			return
		}
		path, ok := strings.CutPrefix(r.URL.Path, s.base.Path)
		if !ok || path != "" && path[0] != '/' {
			http.Error(w, "Nothing is here. Open the inbox by the link that starter or the worker printed.", http.StatusNotFound)
			return
		}
		r = r.Clone(r.Context())
		r.URL.Path, r.URL.RawPath = "/"+strings.Trim(path, "/"), ""
		next.ServeHTTP(w, r)
	})
}

func (s *Server) ownHost(host string) bool {
	usual := map[string]string{"http": ":80", "https": ":443"}[s.base.Scheme]
	// The link works under the name localhost too, as through an SSH tunnel.
	return strings.EqualFold(strings.TrimSuffix(host, usual), strings.TrimSuffix(s.base.Host, usual)) ||
		s.provider == nil && host == net.JoinHostPort("localhost", s.base.Port())
}

func (s *Server) public(serve func(http.ResponseWriter, *http.Request) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.fail(w, r, nil, serve(w, r)) })
}

func (s *Server) private(serve func(http.ResponseWriter, *http.Request, *visitor) error) http.Handler {
	return s.public(func(w http.ResponseWriter, r *http.Request) error {
		if s.provider == nil && r.Method == http.MethodGet && r.URL.Query().Has(tokenParam) {
			return s.redeem(w, r)
		}
		v, err := s.admit(r)
		if err != nil {
			return err
		}
		if answer := func() { s.fail(w, r, v, serve(w, r, v)) }; s.provider == nil {
			s.linger.around(w, r, answer)
		} else {
			answer()
		}
		return nil
	})
}

// notice is an error that is meant for the visitor, and is a page of its own.
type notice struct {
	Status       int
	Title, Text  string
	Link, Action string
}

func (n *notice) Error() string { return n.Title }

var (
	errNoPage = &notice{Status: http.StatusNotFound, Title: "Not found", Text: "There is no such page, run or request. Check that the link is whole."}
	errNoLink = &notice{
		Status: http.StatusUnauthorized, Title: "Open the link from your terminal",
		Text: "This inbox lets in whoever has the link that starter or the worker printed. Open the latest such link in this browser.",
	}
	errBroken = &notice{Status: http.StatusInternalServerError, Title: "Something went wrong", Text: "The worker's log has the cause. Try again in a moment."}
)

func (s *Server) fail(w http.ResponseWriter, r *http.Request, v *visitor, err error) {
	if err == nil || r.Context().Err() != nil {
		return
	}
	n, ok := errors.AsType[*notice](err)
	switch {
	case ok:
	case errors.Is(err, wire.ErrUnknownRun), errors.Is(err, ledger.ErrNotFound):
		n = errNoPage
	default:
		s.options.Logger.Error("the inbox could not answer", "route", r.Pattern, "error", err)
		n = errBroken
	}
	if err := s.render(w, n.Status, "notice", page{Title: n.Title, Visitor: v, Body: n}); err != nil {
		http.Error(w, n.Text, n.Status)
	}
}

// path is the address of one of the inbox's pages.
func (s *Server) path(page string) string { return s.base.Path + page }

func (s *Server) redirect(w http.ResponseWriter, r *http.Request, page string) {
	http.Redirect(w, r, s.path(page), http.StatusSeeOther)
}
