package inbox

import (
	"net"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/paraph-go/paraph/internal/service/home"
)

func TestNothingShowsToAStranger(t *testing.T) {
	linked, _ := byLink(t, "")
	signIn, _ := withSignIn(t)
	for _, s := range []*site{linked, signIn} {
		q, b := s.pay("r1", "always", `{"order":"ORD-8830"}`), s.stranger()
		for _, page := range []string{
			"", "/runs", "/runs/r1", "/runs/r1/capsule", "/runs/none", "/requests/" + q.ID, "/requests/" + q.ID + "/edit", "/?token=", "/?token=wrong",
		} {
			b.get(page).want(401).without("ORD-8830", "shop", "sam@")
		}
		b.post("/requests/"+q.ID, "decision", "approve", "by", "ann").want(401)
		b.post("/requests/"+q.ID+"/edit", "arg-0", "x", "by", "ann").want(401)
		s.wantSent(0)
	}
}

func TestOnlyAFormOfTheInboxDecides(t *testing.T) {
	s, b := byLink(t, "")
	page, form := s.URL()+"/requests/"+s.pay("r1", "always", `{"amount":1}`).ID, "decision=approve&by=ann"
	b.send("GET", page+"?"+form, "").want(200)
	b.send("GET", page+"/edit?arg-0=2&"+form, "").want(200)
	b.send("POST", page+"?"+form, "").want(422)
	b.send("POST", page, form, "Sec-Fetch-Site", "cross-site").want(403)
	b.send("POST", page, form, "Sec-Fetch-Site", "same-site").want(403) // another port
	b.send("POST", page, form, "Sec-Fetch-Site", "", "Origin", "http://other.example").want(403)
	b.send("POST", page, form, "Host", "rebound.example:"+s.base.Port()).want(421)
	b.send("POST", page, form+"&reason="+strings.Repeat("x", maxForm)).want(400, "4 MiB")
	s.wantSent(0)
	b.send("POST", page, form, "Host", "localhost:"+s.base.Port()).want(303)
	s.wantSent(1)
}

func TestEveryAnswerIsLockedDown(t *testing.T) {
	s, b := byLink(t, "")
	for _, r := range []reply{
		b.get("").want(200), b.get("/static/inbox.js").want(200, "morph"), b.get("/static/report.css").want(200, ".r-timeline"),
		b.get("/static/none").want(404), b.get("/static/..%2fpages%2frun.html").without("{{"), b.get("/none").want(404), b.get("x").want(404),
		b.get("", "Host", "other.example").want(421), s.stranger().get("").want(401),
	} {
		policy := r.Header().Get("Content-Security-Policy")
		if !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") || r.Header().Get("Cache-Control") != "no-store" {
			t.Errorf("status %d has the headers %v", r.Code, r.Header())
		}
	}
}

func TestTheTokenBecomesACookie(t *testing.T) {
	s := newSite(t, home.Settings{}, "")
	b := s.stranger()
	r := b.get("/runs?q=tea&token=" + s.token).want(303)
	if want := s.path("/runs?q=tea"); r.location() != want {
		t.Errorf("sent to %s, want %s", r.location(), want)
	}
	cookie := r.Header().Get("Set-Cookie")
	if strings.Contains(cookie+s.URL(), s.token) || !strings.Contains(cookie, "HttpOnly") {
		t.Errorf("URL %s, cookie %s", s.URL(), cookie)
	}
	r.follow().want(200)
	if sent := b.jar.Cookies(&url.URL{Scheme: "http", Host: s.base.Host, Path: "/"}); len(sent) > 0 {
		t.Error("the cookie would reach other servers on loopback")
	}
}

func TestACookieFitsOnlyItsUse(t *testing.T) {
	s, _ := byLink(t, "")
	other, _ := byLink(t, "")
	mint := func(server *Server, name string, life time.Duration) string {
		w := httptest.NewRecorder()
		must(0, setCookie(server, w, name, session{}, life))
		_, value, _ := strings.Cut(strings.Split(w.Header().Get("Set-Cookie"), ";")[0], "=")
		return value
	}
	good := mint(s.Server, sessionCookie, time.Hour)
	s.stranger().get("", "Cookie", "paraph-session="+good).want(200)
	for _, bad := range []string{
		mint(s.Server, sessionCookie, -time.Second), mint(s.Server, "attempt-1", time.Hour), mint(other.Server, sessionCookie, time.Hour),
		good[:len(good)-4], good[4:], ".", "",
	} {
		s.stranger().get("", "Cookie", "paraph-session="+bad).want(401)
	}
}

func TestALinkOutlivesItsHost(t *testing.T) {
	s, b := byLink(t, "")
	entry := s.Entry()
	s.Close()
	if b.server = s.serve(s.home); b.server.Entry() != entry {
		t.Fatalf("the link was %s, and is %s", entry, b.server.Entry())
	}
	b.get("").want(200)
	if info := must(os.Stat(filepath.Join(s.home.Home, linkFile))); info.Mode().Perm() != 0o600 {
		t.Errorf("the token's file has mode %v", info.Mode())
	}

	// The port is still held, so the next host must move, and must not trust the old token.
	moved := s.serve(s.home)
	if moved.base.Host == s.base.Host || moved.token == s.token {
		t.Errorf("the link was %s, and is %s", entry, moved.Entry())
	}
}

func TestLinkFileVersion1(t *testing.T) {
	path, token := filepath.Join(t.TempDir(), linkFile), strings.Repeat("a", 26)
	must(0, os.WriteFile(path, []byte(`{"format":"paraph-inbox/1","address":"127.0.0.1:40000","folder":"bbbbbbbbbb","token":"`+token+`"}`), 0o600))
	if l, ok := readLink(path); !ok || l.Token != token {
		t.Errorf("got %+v, %v", l, ok)
	}
}

func TestARememberedAddressBeyondLoopbackIsNotReused(t *testing.T) {
	s := newSite(t, home.Settings{InboxListen: ":0", InboxURL: "http://127.0.0.1:8234"}, "")
	if !strings.HasPrefix(s.Entry(), "http://127.0.0.1:8234/") {
		t.Errorf("the link is %s", s.Entry())
	}
	s.Close()
	s.home.InboxListen, s.home.InboxURL = "", ""
	if next := s.serve(s.home); !onLoopback(next.base.Host) || next.token == s.token {
		t.Errorf("the link was %s, and is %s", s.Entry(), next.Entry())
	}
}

func TestStart(t *testing.T) {
	h := must(home.Create(t.Context(), home.Options{Settings: home.Settings{Home: t.TempDir()}}))
	defer func() { _ = h.Close() }()
	if s, err := Start(Options{Home: h}); s != nil || err != nil || s.Entry() != "" {
		t.Errorf("on a cluster with no sign-in: %v, %v", s, err)
	}
	refused := func(o Options, want string) {
		t.Helper()
		if _, err := Start(o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	taken := must(net.Listen("tcp", freePort))
	defer func() { _ = taken.Close() }()
	refused(Options{Home: h, Embedded: true, Listen: taken.Addr().String()}, "PARAPH_INBOX_LISTEN")
	h.OIDCIssuer, h.OIDCClientID = "http://"+taken.Addr().String(), "inbox"
	refused(Options{Home: h}, "PARAPH_APPROVERS")
}
