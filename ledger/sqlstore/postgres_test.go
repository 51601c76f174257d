package sqlstore

import (
	"crypto/rand"
	"net"
	"net/url"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/testkit/testpg"
)

func wantRefusal(t *testing.T, location, password, text string) {
	t.Helper()
	_, err := Open(t.Context(), location)
	wantError(t, err, text)
	if strings.Contains(err.Error(), password) {
		t.Fatalf("the error shows the password: %v", err)
	}
}

func listen(t *testing.T) net.Listener {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = l.Close() })
	return l
}

func TestBadURL(t *testing.T) {
	// The listener takes connections and never answers them.
	silent, password := listen(t).Addr().String(), rand.Text()
	for location, text := range map[string]string{
		"postgres://sam:PASSWORD@HOST/db?connect_timeout=1":      "ledger postgres://" + silent + "/db: cannot connect",
		"postgres://sam:PASSWORD%zz@HOST/db":                     "not valid",
		"postgres://sam:PASSWORD@HOST/db?sslmode=maybe":          "not valid",
		"postgresql://HOST/db?password=PASSWORD&sslmode=perhaps": "not valid",
		"postgres://HOST/PASSWORD@HOST/db":                       "percent-encode",
		"postgres://sam:x@HOST#PASSWORD@HOST/db":                 "percent-encode",
		"mysql://sam:PASSWORD@HOST/db":                           "postgres:// URL or the path",
		"":                                                       "postgres:// URL or the path",
	} {
		wantRefusal(t, strings.NewReplacer("PASSWORD", password, "HOST", silent).Replace(location), password, text)
	}
}

func TestSilentServerTimesOutByDefault(t *testing.T) {
	t.Parallel()
	password := rand.Text()
	wantRefusal(t, "postgres://sam:"+password+"@"+listen(t).Addr().String()+"/db", password, "cannot connect")
}

func testWrongPassword(t *testing.T, server *testpg.Server) {
	u, err := url.Parse(server.URL(t))
	check(t, err)
	password := rand.Text()
	u.User = url.UserPassword(u.User.Username(), password)
	wantRefusal(t, u.String(), password, "password authentication failed")
}

func testServerCrash(t *testing.T, server *testpg.Server) {
	// With this setting a commit would return before it is in the log.
	s := open(t, server.URL(t)+"&synchronous_commit=off")
	h := start(t, s, "r")
	first, second := batch(h, "call", `1`), batch(h, "call", `2`)
	check(t, errOf(s.Claim(t.Context(), first, 0)))

	server.Kill()
	claim, err := s.Claim(t.Context(), second, 1)
	wantError(t, err, "cannot connect")
	if claim.First {
		t.Fatal("a claim was granted with the server down")
	}

	// The second restart leaves dead connections in the pool.
	for call, want := range []bool{false, true} {
		server.Restart()
		claim, err := s.Claim(t.Context(), second, call)
		check(t, err)
		if claim.First != want {
			t.Fatalf("call %d after a restart: First is %v", call, claim.First)
		}
	}
}
