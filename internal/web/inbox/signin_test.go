package inbox

import (
	"bytes"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/oauth2-proxy/mockoidc"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/service/home"
)

const people = `
kim@example.com: {roles: [finance]}
bob@example.com: {roles: [finance]}
eve@example.com: {roles: [legal]}
sam@example.com: {roles: [finance]}
`

// withSignIn is a site as it stands behind a TLS proxy, under a path.
func withSignIn(t testing.TB) (*site, *mockoidc.MockOIDC) {
	idp := must(mockoidc.Run())
	t.Cleanup(func() { _ = idp.Shutdown() })
	return newSite(t, home.Settings{
		OIDCIssuer: idp.Issuer(), OIDCClientID: idp.ClientID, OIDCClientSecret: idp.ClientSecret,
		InboxURL: "https://tools.example/paraph", InboxListen: freePort,
	}, people), idp
}

func user(email string) *mockoidc.MockUser {
	return &mockoidc.MockUser{Subject: "id-" + email, Email: email, EmailVerified: true}
}

// authorize visits the provider, and returns the address that it sends the browser back to.
func authorize(idp *mockoidc.MockOIDC, u mockoidc.User, address string) string {
	idp.QueueUser(u)
	answer, err := http.DefaultTransport.RoundTrip(must(http.NewRequest("GET", address, nil)))
	must(0, err)
	_ = answer.Body.Close()
	return answer.Header.Get("Location")
}

func (b *browser) signIn(idp *mockoidc.MockOIDC, u mockoidc.User, next string) reply {
	return b.open(authorize(idp, u, b.get("/auth/start?next="+url.QueryEscape(next)).want(303).location()))
}

func (s *site) as(idp *mockoidc.MockOIDC, email string) *browser {
	b := s.stranger()
	b.signIn(idp, user(email), "/").want(303)
	return b
}

func TestSignInAcrossWorkers(t *testing.T) {
	s, idp := withSignIn(t)
	second := must(home.Create(t.Context(), home.Options{Settings: s.home.Settings}))
	t.Cleanup(func() { _ = second.Close() })
	q, b := s.pay("r1", "{role: finance}", `{"amount":80}`), s.stranger()

	to := b.open(b.get("/requests/" + q.ID).want(401).link("go-on")).want(303).location()
	if asked := must(url.Parse(to)).Query(); asked.Get("code_challenge_method") != "S256" || asked.Get("nonce") == "" {
		t.Errorf("the provider was asked %v", asked)
	}
	b.server = s.serve(second)
	back := b.open(authorize(idp, user("Kim@Example.com"), to))
	if c := back.Header().Values("Set-Cookie")[1]; !strings.HasPrefix(c, "__Host-") || !strings.Contains(c, "Secure") {
		t.Errorf("the session's cookie is %s", c)
	}

	// Neither another worker nor a new data key ends the session.
	b.server = s.Server
	must(0, mask.AddKey(s.home.DataKeyPath()))
	must(0, second.Keys.Rotate(t.Context(), second.Store))
	back.follow().want(200, "Allow this call").without(`name="by"`)
	b.post("/requests/"+q.ID, "decision", "approve", "by", "bob@example.com").follow().want(200, "Approved")
	if v := s.sent[0]; v.By != "kim@example.com" || v.Assurance != approval.Authenticated || v.Issuer != idp.Issuer() || v.Subject != "id-Kim@Example.com" {
		t.Errorf("the worker read %+v", v)
	}
	b.post("/auth/end").follow().want(401, "Sign in")
}

func TestWhoIsKeptOut(t *testing.T) {
	s, idp := withSignIn(t)
	s.setRoster(people + "jos\u00e9.stra\u00dfe@example.com: {roles: [legal]}\n")
	unverified := user("kim@example.com")
	unverified.EmailVerified = false
	for u, want := range map[*mockoidc.MockUser]string{
		unverified: "verified email", user(""): "verified email", user("mal@example.com"): "not on the roster",
		user("\u212aim@example.com"): "not on the roster", user("jos\u00e9.strasse@example.com"): "not on the roster",
	} {
		b := s.stranger()
		b.signIn(idp, u, "/").want(403, want)
		b.get("").want(401)
	}
}

// reticent is a user whose address the provider gives only at its UserInfo endpoint.
type reticent struct {
	*mockoidc.MockUser
	info string
}

func (r reticent) Userinfo([]string) ([]byte, error) { return []byte(r.info), nil }

func TestAnAddressFromUserInfo(t *testing.T) {
	s, idp := withSignIn(t)
	for info, want := range map[string]int{
		`{"sub":"7","email":"kim@example.com","email_verified":true}`:  303,
		`{"sub":"7","email":"kim@example.com","email_verified":false}`: 403,
		`{"sub":"8","email":"kim@example.com","email_verified":true}`:  403,
	} {
		s.stranger().signIn(idp, reticent{&mockoidc.MockUser{Subject: "7"}, info}, "/").want(want)
	}
}

func TestRemovalTakesEffectAtOnce(t *testing.T) {
	s, idp := withSignIn(t)
	q, b := s.pay("r1", "always", `{"order":"ORD-8830"}`), s.as(idp, "kim@example.com")
	b.get("").want(200, "ORD-8830")
	s.rosterErr = errDown
	b.get("").want(500).without("ORD-8830", errDown.Error())
	s.rosterErr = nil
	s.setRoster("bob@example.com: {roles: [finance]}")
	b.get("").want(403).without("ORD-8830")
	b.post("/requests/"+q.ID, "decision", "approve").want(403)
	s.roster = nil
	b.get("").want(403)
	s.wantSent(0)
}

func TestAnAnswerFitsOneAttempt(t *testing.T) {
	s, idp := withSignIn(t)
	b, kim := s.stranger(), user("kim@example.com")
	begin := func(name, value string) string {
		to := must(url.Parse(b.get("/auth/start").location()))
		query := to.Query()
		query.Set(name, value)
		to.RawQuery = query.Encode()
		return authorize(idp, kim, to.String())
	}
	b.open(begin("state", "other")).want(400)
	b.open(begin("nonce", "other")).want(502)
	b.open(begin("code_challenge", strings.Repeat("A", 43))).want(502)
	b.open(begin("tab", "0")+"&error=access_denied").want(403, "access_denied")
	b.get("").want(401)

	first, second := begin("tab", "1"), begin("tab", "2")
	s.stranger().open(first).want(400)
	b.open(first).want(303)
	b.open(second).want(303)
	b.open(first).want(400)
}

func TestSignInLeadsNowhereElse(t *testing.T) {
	s, idp := withSignIn(t)
	for _, next := range []string{"//other.example", "https://other.example", `/\other.example`, "/../other", "/runs/..", "/runs/a\r\nb", "/auth/end"} {
		if to := s.stranger().signIn(idp, user("kim@example.com"), next).want(303).location(); to != "/paraph/" {
			t.Errorf("%q leads to %q", next, to)
		}
	}
}

func TestAWrongSecretIsLoggedWithoutIt(t *testing.T) {
	s, idp := withSignIn(t)
	var log bytes.Buffer
	s.options.Logger, s.provider.config.ClientSecret = slog.New(slog.NewTextHandler(&log, nil)), "hunter2"
	s.stranger().signIn(idp, user("kim@example.com"), "/").want(502).without("hunter2")
	if !strings.Contains(log.String(), "invalid_client") || strings.Contains(log.String(), "hunter2") {
		t.Errorf("the log has %s", &log)
	}
}

func TestAProviderThatIsDownCanComeBack(t *testing.T) {
	s, idp := withSignIn(t)
	idp.QueueError(&mockoidc.ServerError{Code: 503, Error: "down"})
	s.stranger().get("/auth/start").want(502, "Try again")
	s.as(idp, "kim@example.com").get("").want(200)
}

func TestWaitingForMe(t *testing.T) {
	s, idp := withSignIn(t)
	finance, legal := s.pay("r1", "{role: finance, quorum: 2}", `{}`), s.pay("r2", "{role: legal}", `{}`)
	sees := func(b *browser, page string, want ...string) {
		t.Helper()
		if got := b.get(page).want(200).rows(); !slices.Equal(got, want) {
			t.Errorf("the list has %v, want %v", got, want)
		}
	}
	kim, bob, sam := s.as(idp, "kim@example.com"), s.as(idp, "bob@example.com"), s.as(idp, "sam@example.com")
	sees(kim, "", finance.ID)
	sees(s.as(idp, "eve@example.com"), "", legal.ID)
	sees(sam, "")
	sees(sam, "/?show=all", finance.ID, legal.ID)
	sam.get("/requests/"+finance.ID).want(200, "You started this run").without(`id="decide"`, `id="edit"`)
	kim.get("/requests/"+legal.ID).want(200, "the role legal").without(`id="decide"`)
	kim.post("/requests/"+legal.ID, "decision", "approve").want(403, "not yours to decide")

	kim.post("/requests/"+finance.ID, "decision", "approve").follow().want(200, "1 of 2 approvals", "You have approved", `id="reject"`).without(`id="approve"`)
	sees(kim, "")
	sees(bob, "", finance.ID)
}

func TestAProviderThatVerifiesNoAddress(t *testing.T) {
	s, idp := withSignIn(t)
	s.home.OIDCClaim = "preferred_username"
	s.Server = s.serve(s.home)
	page, b := "/requests/"+s.pay("r1", "always", `{}`).ID+"/edit?show=all", s.stranger()
	// Under the claim, an address counts for nothing.
	refused := b.signIn(idp, &mockoidc.MockUser{Subject: "1", PreferredUsername: "mal@example.com", Email: "kim@example.com", EmailVerified: true}, page).want(403, "not on the roster")
	other := b.open(refused.link("go-on")).want(303).location()
	if back := b.open(authorize(idp, &mockoidc.MockUser{Subject: "2", PreferredUsername: "kim@example.com"}, other)); !strings.Contains(other, "prompt=") || back.location() != s.path(page) {
		t.Errorf("sign-in went by %s to %s", other, back.location())
	}
	s.stranger().signIn(idp, user("kim@example.com"), "/").want(502)
}
