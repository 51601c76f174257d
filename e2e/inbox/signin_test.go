package inbox

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/oauth2-proxy/mockoidc"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

func TestTwoPeopleSignInAndApprove(t *testing.T) {
	s := newShop(t)
	idp, err := mockoidc.Run()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = idp.Shutdown() })
	s.Setenv("PARAPH_OIDC_ISSUER", idp.Issuer())
	s.Setenv("PARAPH_OIDC_CLIENT_ID", idp.ClientID)
	s.Setenv("PARAPH_OIDC_CLIENT_SECRET", idp.ClientSecret)
	people := []e2etest.Person{e2etest.NewPerson(t, "alice@example.com", "finance"), e2etest.NewPerson(t, "bob@example.com", "finance")}
	roster := s.Roster(t, append(people, s.sam)...)
	inbox := s.Worker(t, "refund.yaml", "payout.yaml").Inbox
	signIn := func(email, page string) *tab {
		b := newTab(t)
		b.open(inbox + page)
		b.lacks("ORD-8830")
		idp.QueueUser(&mockoidc.MockUser{Subject: "id-" + email, Email: email, EmailVerified: true})
		b.click("#go-on")
		return b
	}
	q := s.ask(t, "refund", "ticket-4127", "ticket=My teapot (order ORD-8830) arrived in pieces. Please refund it. You can reach me at maya@example.com.")
	request := "/requests/" + q.ID

	stranger := signIn("mal@example.com", request)
	stranger.shows("not on the roster")
	stranger.lacks("ORD-8830")
	stranger.look("refused")

	// Alice is typing when Bob approves. She sees it, and loses nothing.
	alice, bob := signIn("alice@example.com", request), signIn("bob@example.com", request)
	alice.shows("Allow this call to refund?", "0 of 2 approvals", "23 h left", "maya@example.com", "Stoneware teapot")
	alice.fill("#reason", "Matches the order total.")
	bob.fill("#reason", "The photos show the damage.")
	bob.click("#approve")
	bob.shows("You have approved")
	alice.await("1 of 2 approvals")
	alice.is(`document.activeElement.id + " " + document.activeElement.value`, "reason Matches the order total.")
	alice.look("request")
	s.tools.Want(t, "/refund", 0)

	// Bob's list leaves out what he has approved, and takes in what comes next.
	bob.click("#onward")
	bob.shows("Nothing is waiting for you")
	bob.look("empty")
	alice.load(chromedp.KeyEvent(kb.Tab + kb.Enter))
	alice.shows("Approved")
	alice.look("approved")
	s.tools.Await(t, "/refund", 1)
	bob.await("Send this reply?")
	bob.click("#rows a")
	bob.look("gate")
	bob.click("#approve")

	end := s.end(t, "ticket-4127")
	if v := end.Decisions[1]; end.Status != "completed" || v.Assurance != approval.Authenticated || v.Issuer != idp.Issuer() ||
		v.Subject != "id-alice@example.com" || v.Reason != "Matches the order total." {
		t.Errorf("the run is %s, and recorded %+v", end.Status, v)
	}
	alice.click("#run")
	alice.shows("Sealed and verified", "The path taken", "bob@example.com")
	alice.look("run")
	s.Write(t, "capsule.json", run(alice, chromedp.Evaluate[string](`fetch(document.getElementById("capsule").href).then((r) => r.text())`, chromedp.EvalAwaitPromise)))
	s.Write(t, "key.pub", s.Starter(t, "key").Want(t, 0).Stdout)
	s.Verify(t, "capsule.json", "--key", "key.pub", "--approvers", roster, "--json").Want(t, 0, "authenticated")

	// An open page goes blank when its reader leaves the roster.
	bob.open(inbox + "/runs")
	bob.shows("ticket-4127")
	s.Roster(t, people[0])
	bob.await("not on the roster")
	bob.lacks("ticket-4127")

	alice.click("#sign-out")
	alice.open(inbox + request)
	alice.shows("Sign in")
	alice.lacks("ORD-8830")
}
