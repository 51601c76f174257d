package inbox

import (
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

const wideGraph = `
name: wide
channels: {note: {type: string}}
start: checks
nodes:
  checks: {parallel: [sanctions, credit, address, identity, duplicates, budget, contract, tax], next: review}
  sanctions: &check {tool: {name: check}}
  credit: *check
  address: *check
  identity: *check
  duplicates: *check
  budget: *check
  contract: *check
  tax: *check
  review: {gate: {subject: "Go on? ❤️ 👨‍👩‍👧"}, next: refuse}
  refuse: {reject: "{{ note }}"}
tools: {check: {http: {url: "${SHOP_URL}/check"}, approval: never}}
`

func TestALongErrorAndAWideGraphLeaveTheVerdictInView(t *testing.T) {
	s, b := newShop(t), newTab(t)
	worker := s.Worker(t, s.Write(t, "wide.yaml", wideGraph))
	q := s.ask(t, "wide", "wide", "note=@"+s.Write(t, "note.txt", strings.Repeat("and so on\n", 20_000)))
	b.open(narrate.InboxLink(worker.Inbox, q.ID))
	b.shows("Go on? ❤️ 👨\u200d👩\u200d👧")

	b.click("#run")
	page := b.eval("location.href")
	ui := b.eval(`document.getElementById("temporal").href`)
	s.Starter(t, "pending").Want(t, 0, ui)
	theirs := newTabOf(t, false)
	theirs.open(ui)
	theirs.until(`[...document.querySelectorAll("iframe")].some((f) => f.contentDocument?.body?.innerText.includes("Waiting for a person at review"))`)

	s.Starter(t, "approve", q.ID, "--as", "ann").Want(t, 0)
	s.end(t, "wide")
	s.Starter(t, "export", "wide", "-o", "wide.json").Want(t, 0)
	s.Write(t, "key.pub", s.Starter(t, "key").Want(t, 0).Stdout)
	s.Verify(t, "wide.json", "--key", "key.pub", "--html", "wide.html").Want(t, 0)
	for name, address := range map[string]string{"wide": page, "report": "file://" + s.File("wide.html")} {
		b.open(address)
		b.look(name)
		for _, media := range []string{"print", "screen"} {
			_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: media})
			e2etest.Must(t, err)
			b.do(chromedp.EmulateViewport(720, 800))
			b.is(`document.querySelector(".outcome, .verdict").getBoundingClientRect().bottom < 600`, "true")
			b.is(`(({top, right}) => top < 1000 && right <= innerWidth)(document.querySelector("svg[role=img]").getBoundingClientRect())`, "true")
		}
	}
}
