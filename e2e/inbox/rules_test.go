package inbox

import (
	"strconv"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

const invoiceGraph = `
name: invoices
channels:
  invoice: {type: string, required: true}
  amount: {type: number, required: true}
  scan: {type: file}
tools:
  pay:
    http: {method: POST, url: "${SHOP_URL}/pay"}
    subject: "Pay {{ args.vendor }} {{ args.amount }} for {{ args.invoice }}"
    editable: [amount, memo]
    approval:
      - {when: "args.amount >= 500", role: finance, why: 500 or more., expires: 24h, escalate: {after: 4h, role: board}}
      - {total: {of: args.amount, per: args.vendor, within: 24h, over: 1000}, role: treasury, why: Over 1000 to one vendor in a day.}
      - {total: {per: args.invoice, over: 1}, deny: Paid already.}
start: settle
nodes:
  settle: {tool: {name: pay, args: {vendor: Acme, invoice: "{{ invoice }}", amount: "{{ amount }}", memo: Stoneware}}}
`

func TestATeamOnPostgresBehindATLSProxy(t *testing.T) {
	const alice, bob = "alice@example.com", "bob@example.com"
	s := newTeam(t, []e2etest.Person{e2etest.NewPerson(t, alice, "finance"), e2etest.NewPerson(t, bob, "treasury")}, map[string]string{"invoices.yaml": invoiceGraph})
	small := s.sam.As("run", "invoices", "--set", "invoice=A-1", "--set", "amount=400")
	s.Starter(t, append(small, "--id", "small")...).Want(t, 0)
	s.Starter(t, append(small, "--id", "twice")...).Want(t, 1, "Paid already")
	q := s.ask(t, "invoices", "large", "invoice=A-2", "amount=900", "scan=@"+s.Write(t, "A-2.pdf", "%PDF-1.7\n\xff\x00"))
	request := s.inbox + "/requests/" + q.ID

	// The wrong account first. The link to the request outlasts it.
	b := newTab(t)
	b.open(request)
	s.signIn(b, "mal@example.com")
	b.shows("not on the roster")
	s.signIn(b, alice)
	b.is("location.href", request)
	b.shows("Pay Acme 900 for A-2", "500 or more", "Over 1000 to one vendor", "400", "board", "A-2.pdf")
	b.look("rules")

	// Nothing typed is lost: to a link, a reload, the network, or the end of a session.
	const reason = "Less the deposit."
	b.fill("#reason", reason)
	b.click("#edit")
	b.fill("#arg-0", "850"+kb.Enter)
	b.click("#cancel")
	b.load(chromedp.Evaluate[chromedp.Void]("location.reload()"))
	b.is(`document.getElementById("reason").value`, reason)
	b.click("#edit")
	s.front.to()
	b.do(chromedp.Click(chromedp.CSS("#approve")))
	b.await("Nothing was sent")
	s.front.to(s.listening...)
	b.until(`fetch(` + strconv.Quote(s.inbox+"/auth/end") + `, {method: "POST"}).then(() => { window.out = true }) && window.out`)
	b.click("#approve")
	b.shows("nothing was decided")
	b.click("#go-on")
	b.is(`[...document.querySelectorAll("#arg-0, #reason")].map((e) => e.value)`, "850,"+reason)
	b.shows("changes that you began earlier")
	b.click("#approve")
	b.shows("Your decision counted. It still needs one person with the role treasury.", "was 900")
	b.is("sessionStorage.length", "0")
	b.look("edited")

	// Bob has only a keyboard, and one worker is gone.
	s.front.to(s.listening[1])
	s.workers[0].Stop(t)
	other := newTab(t)
	other.open(s.inbox)
	s.signIn(other, bob)
	other.look("queue")
	other.press("#rows a")
	other.press("#approve")
	other.await("The call was made.")
	other.await("completed")
	other.look("done")
	other.load(chromedp.KeyEvent(kb.Enter))
	other.shows("Nothing is waiting for you")
	b.await("The call was made.")
	if v := s.end(t, "large").Decisions[0]; v.Assurance != approval.Authenticated || v.Issuer != s.issuer || v.Subject != alice || v.Reason != reason {
		t.Errorf("recorded %+v", v)
	}
	if body := s.tools.Want(t, "/pay", 2)[1].Body; body != `{"amount":850,"invoice":"A-2","memo":"Stoneware","vendor":"Acme"}` {
		t.Errorf("the tool got %s", body)
	}

	b.open(s.inbox + "/runs?graph=invoices&status=rejected")
	b.look("filtered")
	b.press("#rows a")
	b.shows("Not made: a rule denied it (Paid already.)", "Sealed and verified")
	b.look("denied")
}
