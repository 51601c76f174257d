package inbox

import (
	"html"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/service/home"
)

// browser calls a server's handler with no network between them.
type browser struct {
	t      testing.TB
	server *Server
	jar    http.CookieJar
}

func (s *site) stranger() *browser { return &browser{s.t, s.Server, must(cookiejar.New(nil))} }

// byLink is a site without sign-in, and a browser that has opened its link.
func byLink(t testing.TB, roster string) (*site, *browser) {
	s := newSite(t, home.Settings{}, roster)
	b := s.stranger()
	b.send("GET", s.Entry(), "").want(http.StatusSeeOther)
	return s, b
}

type reply struct {
	*httptest.ResponseRecorder
	b *browser
}

// send makes one request. Headers come as name, value.
func (b *browser) send(method, address, form string, headers ...string) reply {
	r := httptest.NewRequest(method, address, strings.NewReader(form))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	r.Header.Set("Sec-Fetch-Site", "same-origin")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	if host := r.Header.Get("Host"); host != "" {
		r.Host = host
	}
	for _, c := range b.jar.Cookies(r.URL) {
		r.AddCookie(c)
	}
	w := httptest.NewRecorder()
	b.server.handler().ServeHTTP(w, r)
	for _, line := range w.Header().Values("Set-Cookie") {
		b.jar.SetCookies(r.URL, []*http.Cookie{must(http.ParseSetCookie(line))})
	}
	return reply{w, b}
}

func (b *browser) get(page string, headers ...string) reply {
	return b.send("GET", b.server.URL()+page, "", headers...)
}

// post sends a form's fields, which come as name, value.
func (b *browser) post(page string, fields ...string) reply {
	form := url.Values{}
	for i := 0; i < len(fields); i += 2 {
		form.Set(fields[i], fields[i+1])
	}
	return b.send("POST", b.server.URL()+page, form.Encode())
}

func (b *browser) open(link string) reply {
	return b.send("GET", must(b.server.base.Parse(link)).String(), "")
}

func (r reply) location() string { return r.Header().Get("Location") }

func (r reply) follow() reply {
	r.b.t.Helper()
	return r.b.open(r.want(http.StatusSeeOther).location())
}

// link returns where the link with this ID leads.
func (r reply) link(id string) string {
	r.b.t.Helper()
	m := regexp.MustCompile(`<a id="` + id + `"[^>]* href="([^"]*)"`).FindStringSubmatch(r.Body.String())
	if m == nil {
		r.b.t.Fatalf("no link %q in:\n%s", id, r.Body)
	}
	return html.UnescapeString(m[1])
}

func (r reply) want(status int, texts ...string) reply {
	r.b.t.Helper()
	if r.Code != status {
		r.b.t.Fatalf("status %d, want %d:\n%s", r.Code, status, r.Body)
	}
	for _, text := range texts {
		if !strings.Contains(r.Body.String(), text) {
			r.b.t.Fatalf("%q is not in:\n%s", text, r.Body)
		}
	}
	return r
}

func (r reply) without(texts ...string) reply {
	r.b.t.Helper()
	for _, text := range texts {
		if strings.Contains(r.Body.String(), text) {
			r.b.t.Fatalf("%q is in:\n%s", text, r.Body)
		}
	}
	return r
}

var rowID = regexp.MustCompile(`<li id="row-([^"]*)"`)

func (r reply) rows() (ids []string) {
	for _, m := range rowID.FindAllStringSubmatch(r.Body.String(), -1) {
		ids = append(ids, m[1])
	}
	return ids
}
