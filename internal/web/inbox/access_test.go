package inbox

import (
	"strings"
	"testing"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/file"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/service/home"
)

const (
	customer = "marta@customer.example"
	readers  = people + `
ada@example.com: {decides: false, reads: all}
bot@example.com: {decides: false, roles: [finance]}
`
)

// sees reports whether any page about a request shows the customer's address.
func (b *browser) sees(q approval.Request) bool {
	request, run := "/requests/"+q.ID, "/runs/"+q.Run
	var all strings.Builder
	for _, page := range []string{"/", "/?show=all", "/runs", "/runs?q=" + q.Run, request + "/edit", run + "/capsule"} {
		all.WriteString(b.get(page).Body.String())
	}
	// Neither form is complete, so each comes back with the request around it.
	all.WriteString(b.post(request, "decision", "reject").Body.String())
	all.WriteString(b.post(request + "/edit").Body.String())
	shown := strings.Contains(b.get(request).want(200).Body.String(), customer)
	if page := b.get(run).want(200).Body.String(); strings.Contains(page, customer) != shown || strings.Contains(page, `id="withheld"`) == shown {
		b.t.Errorf("the pages of %s and its request disagree", q.Run)
	}
	return shown || strings.Contains(all.String(), customer)
}

func TestWhoSeesPersonalData(t *testing.T) {
	s, idp := withSignIn(t)
	s.setRoster(readers)
	q := s.pay("r1", "{role: finance}", `{"amount":80,"to":"`+customer+`"}`)
	want := func(when string, sees map[string]bool) {
		t.Helper()
		for name, want := range sees {
			if got := s.as(idp, name+"@example.com").sees(q); got != want {
				t.Errorf("%s, %s sees personal data: %v", when, name, got)
			}
		}
	}
	want("while it waits", map[string]bool{"sam": true, "kim": true, "bob": true, "ada": true, "eve": false, "bot": false})
	s.as(idp, "kim@example.com").get("/").want(200, customer)

	for _, name := range []string{"eve", "bot", "ada"} {
		b := s.as(idp, name+"@example.com")
		b.get("/").want(200, "Nothing is waiting for you")
		b.get("/requests/"+q.ID).want(200, `id="barred"`).without(`id="decide"`)
	}
	s.as(idp, "eve@example.com").post("/requests/"+q.ID, "decision", "reject", "reason", "Is it "+customer+"?").want(403)
	s.wantSent(0)

	s.as(idp, "kim@example.com").post("/requests/"+q.ID, "decision", "approve", "reason", "Fine.").want(303)
	want("once it has closed", map[string]bool{"sam": true, "kim": true, "ada": true, "bob": false, "eve": false})
}

func TestTheLinkShowsPersonalDataOnlyWithNoRoster(t *testing.T) {
	for roster, want := range map[string]bool{"": true, readers: false} {
		s, b := byLink(t, roster)
		if got := b.sees(s.pay("r1", "always", `{"amount":80,"to":"`+customer+`"}`)); got != want {
			t.Errorf("under the roster %q: %v", roster, got)
		}
	}
}

func TestSigningOutEndsEveryCopyOfTheSession(t *testing.T) {
	s, idp := withSignIn(t)
	second := must(home.Create(t.Context(), home.Options{Settings: s.home.Settings}))
	t.Cleanup(func() { _ = second.Close() })
	kim, bob, copied := s.as(idp, "kim@example.com"), s.as(idp, "bob@example.com"), s.stranger()
	copied.jar.SetCookies(s.base, kim.jar.Cookies(s.base))
	copied.server = s.serve(second)
	copied.get("/").want(200)

	kim.post("/auth/end").want(303)
	copied.get("/").want(401)
	bob.get("/").want(200)
	s.as(idp, "kim@example.com").get("/").want(200)
	copied.get("/").want(401)
}

func TestAFileIsPersonalData(t *testing.T) {
	s, idp := withSignIn(t)
	scan := file.New("marta-passport.pdf", "", []byte("%PDF-1.7\n\xff"))
	q := s.pay("r1", "{role: finance}", `{"scan":`+string(scan.JSON())+`}`)
	page := "/runs/r1/files/" + strings.Trim(placeholder.All(string(q.Args))[0], "[]")
	kim, eve := s.as(idp, "kim@example.com"), s.as(idp, "eve@example.com")
	kim.get("/runs/r1").want(200, scan.Name, page)
	kim.get(page).want(200, "%PDF")
	for _, about := range []string{"/runs/r1", "/requests/" + q.ID, "/?show=all"} {
		eve.get(about).want(200).without(scan.Name, page)
	}
	eve.get(page).want(404)
}
