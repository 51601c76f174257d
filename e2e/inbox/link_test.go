package inbox

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

func TestByTheTerminalsLink(t *testing.T) {
	s := newShop(t)
	worker := s.Worker(t, "payout.yaml")
	link := func(q approval.Request) string { return narrate.InboxLink(worker.Inbox, q.ID) }
	const to = "to=maya@example.com"

	t.Run("edit", func(t *testing.T) {
		b, password := newTab(t), rand.Text()
		database, note := "postgres://app:"+password+"@db/shop", "<img src=x onerror=\"document.title='ran'\"> invoice\u202efdp.exe"
		q := s.ask(t, "payout", "edited", to, "passport=X4471902", "database="+database, "note="+note)
		b.open(strings.Split(link(q), "?")[0])
		b.shows("Open the link from your terminal")
		b.open(link(q))
		b.is("location.search + document.cookie", "")
		b.shows("maya@example.com", "9007199254740993", "<img src=x", `\u202e`)
		b.is(`document.querySelectorAll("main img").length`, "0")
		b.lacks(password, "X4471902", "\u202e")
		b.look("masked")

		b.click("#edit")
		b.lacks(password, "X4471902")
		b.fill("#by", "ann")
		b.fill("#arg-1", "5000")
		b.click("#approve")
		b.is(`document.getElementById("problem") !== null && document.getElementById("arg-1").value`, "5000")
		b.look("edit")
		b.fill("#arg-1", "12.50")
		b.click("#approve")
		b.shows("Edited and approved")

		body := s.tools.Await(t, "/pay", 1)[0].Body
		var got struct {
			Account, Amount              json.Number
			Database, Note, Passport, To string
		}
		if err := json.Unmarshal([]byte(body), &got); err != nil || got.Account != "9007199254740993" || got.Amount != "12.50" ||
			got.Database != database || got.Note != note || got.Passport != "X4471902" || got.To != "maya@example.com" {
			t.Errorf("the tool got %s", body)
		}
		if v := s.end(t, "edited").Decisions[0]; v.By != "ann" || v.Assurance != approval.Asserted {
			t.Errorf("recorded %+v", v)
		}
		b.click("#run")
		b.lacks(password, "X4471902")
	})

	t.Run("live list and lost race", func(t *testing.T) {
		b := newTab(t)
		first, second := s.ask(t, "payout", "first", to), s.ask(t, "payout", "second", to)
		b.open(worker.Inbox)
		b.do(chromedp.Focus(chromedp.CSS("#rows li:last-child a")))
		third := s.ask(t, "payout", "third", to)
		b.await("3 waiting")
		b.look("list")
		s.Starter(t, "reject", first.ID, "--as", "bob").Want(t, 0)
		b.await("2 waiting")
		b.is("document.activeElement.parentNode.id", "row-"+second.ID)
		b.load(chromedp.KeyEvent(kb.Enter))

		// Enter in the name is no approval, and a rejection waits for its reason.
		b.fill("#by", "ann"+kb.Enter)
		b.do(chromedp.Click(chromedp.CSS("#reject")))
		b.is("document.activeElement.validationMessage", "Say why you reject it.")
		b.fill("#reason", "Half a thought")
		s.Starter(t, "reject", second.ID, "--as", "bob", "--reason", "A duplicate").Want(t, 0)
		b.await("A duplicate")
		b.is(`document.getElementById("reason").value + document.querySelectorAll("#approve, #reject").length`, "Half a thought0")

		// With the updates off, as without the script, the race is lost at the button.
		b.open(link(third))
		b.eval("version = undefined")
		b.fill("#by", "ann")
		s.Starter(t, "reject", third.ID, "--as", "bob").Want(t, 0)
		b.click("#approve")
		b.shows("Your decision was not taken: bob decided first.", "Rejected")
		b.look("lost")

		b.click(`nav a[href$="/runs"]`)
		b.look("runs")
		b.fill("#q", "thir")
		b.click("#search")
		b.is(`[...document.querySelectorAll("#rows li")].map((e) => e.id)`, "row-third")
	})

	t.Run("another site", func(t *testing.T) {
		b, q, other := newTab(t), s.ask(t, "payout", "lured", to), e2etest.NewTools(t)
		other.Handle("/", func(w http.ResponseWriter, _ *http.Request) {
			_, _ = fmt.Fprintf(w, `<html><form method=post action=%q><input name=by value=ann><button name=decision value=approve>Go</button></form>`,
				strings.Split(link(q), "?")[0])
		})
		b.open(link(q))
		b.open(other.URL)
		b.click("button")
		b.shows("cross-origin")
		if cookie := other.Want(t, "/", 1)[0].Header.Get("Cookie"); cookie != "" {
			t.Error("another server on loopback was sent the session")
		}
		s.Starter(t, "cancel", "lured").Want(t, 0)
		if v := s.end(t, "lured"); len(v.Decisions) > 0 {
			t.Errorf("recorded %+v", v.Decisions)
		}
	})

	// The worker dies in mid-call. The page and its session carry on with the next host.
	b, paid := newTab(t), s.tools.Count("/pay")
	release := s.tools.Hold("/pay")
	defer release()
	b.open(link(s.ask(t, "payout", "crashed", to)))
	b.fill("#by", "ann")
	b.click("#approve")
	b.click("#onward")
	s.tools.Await(t, "/pay", paid+1)
	worker.Kill()
	b.await("not answering")
	if next := s.Worker(t, "payout.yaml"); next.Inbox != worker.Inbox {
		t.Fatalf("the link was %s, and is %s", worker.Inbox, next.Inbox)
	}
	b.await("Did pay take effect?")
	b.lacks("not answering")
	b.click("#rows a")
	b.look("outcome")
	b.fill("#result", `{"paid":true}`)
	b.click("#happened")
	b.shows("Settled")
	if end := s.end(t, "crashed"); end.Status != "completed" {
		t.Errorf("the run is %s: %s", end.Status, end.Error)
	}
	s.tools.Want(t, "/pay", paid+1)
}

// The command that hosts the page exits as soon as the run ends, which is at the click.
func TestTheLinkThatStarterPrints(t *testing.T) {
	s, b := newShop(t), newTab(t)
	starter := s.Start(t, "starter", "run", "payout.yaml", "--as", "sam", "--set", "to=maya@example.com")
	var link string
	e2etest.Eventually(t, "a link to the request", func() bool {
		link = regexp.MustCompile(`http://\S+/requests/\S+\n`).FindString(starter.Stderr() + starter.Stdout())
		return link != ""
	})
	b.open(strings.TrimSpace(link))
	b.fill("#by", "ann")
	b.click("#approve")
	starter.Wait(t).Want(t, 0)
	b.shows("The call was made.", "completed", "has ended")
	b.is(`document.querySelectorAll("a[href]:not(.skip)").length`, "0")
	b.look("ended")
	b.is(`getComputedStyle(document.getElementById("decision")).position`, "sticky")
	s.tools.Want(t, "/pay", 1)
}
