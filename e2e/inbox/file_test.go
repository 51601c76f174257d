package inbox

import (
	"fmt"
	"testing"

	"github.com/paraph-go/paraph/internal/core/narrate"
)

func TestAFileOpensAndCannotRun(t *testing.T) {
	s := newShop(t)
	s.Write(t, "filing.yaml", `{name: filing, channels: {page: {type: file}, scan: {type: file}}, start: keep,
  tools: {keep: {http: {url: "${SHOP_URL}/keep"}}}, nodes: {keep: {tool: {name: keep, args: {doc: "{{ page }}"}}}}}`)
	const page = `<html><script>document.title = "ran"</script>Write to maya@example.com</html>`
	worker := s.Worker(t, "filing.yaml")
	q := s.ask(t, "filing", "filed", "page=@"+s.Write(t, "<b>page.html", page), "scan=@"+s.Write(t, "scan.pdf", "%PDF-1.7\n\xff\x00"))

	b := newTab(t)
	b.open(narrate.InboxLink(worker.Inbox, q.ID))
	b.shows("<b>page.html (text/html", "scan.pdf (application/pdf, 11 bytes)")
	b.look("files")
	links := `document.querySelectorAll("#files a")`
	b.eval(fmt.Sprintf(`fetch(%s[1].href).then(async (r) => { window.got = r.headers.get("Content-Disposition") + " " + (await r.bytes()).slice(-2) }), ""`, links))
	b.until(`window.got === "attachment; filename=scan.pdf 255,0"`)

	b.open(b.eval(links + "[0].href"))
	b.is("document.body.innerText", page)
	b.is("document.title + window.origin", "null")
}
