package inbox

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

const chatGraph = `
name: chat
channels: {message: {type: string}, answer: {type: string}, way: {type: string}}
models: {default: {provider: scripted, script: chat-script.yaml}}
start: listen
nodes:
  listen: {ask: {prompt: "Hello! How can I help?", output: message}, next: reply}
  reply: {agent: {system: Be kind., prompt: "{{ message }}", conversation: chat, output: answer}, next: choose}
  choose: {ask: {prompt: "{{ answer }}", schema: {enum: [A refund, A new teapot]}, output: way, expires: 1h, onExpire: end}, next: pause}
  pause: {wait: 24h}
`

func TestAConversation(t *testing.T) {
	s := newShop(t)
	s.Write(t, "chat.yaml", chatGraph)
	s.Write(t, "chat-script.yaml", "reply: [{text: I am sorry to hear that. What would you like?}]")
	worker, b := s.Worker(t, "chat.yaml"), newTab(t)
	b.open(narrate.InboxLink(worker.Inbox, s.ask(t, "chat", "talk").ID))
	const message = "My teapot arrived broken. Write to maya@example.com."
	b.fill("#by", "ann")
	b.fill("#result", message)
	b.press("#answer")
	b.is(`document.getElementById("problem") !== null && document.getElementById("result").value`, message)
	b.fill("#by", "sam@example.com")
	b.press("#answer")
	b.await("Next question")
	b.look("answered")

	b.load(chromedp.KeyEvent(kb.Enter))
	b.is(`document.querySelector("#talk dd.reply").textContent`, message)
	b.look("conversation")
	b.do(chromedp.SendKeys(chromedp.CSS("#result"), kb.End))
	b.press("#answer")
	b.shows("Your answer was taken.", "A new teapot")
	b.click("#run")
	b.await("goes on by itself")
	b.look("waits")
}

func TestARetry(t *testing.T) {
	s := newShop(t)
	s.tools.Reply("/pay", http.StatusForbidden, `"The account is frozen."`)
	worker, b := s.Worker(t, "payout.yaml"), newTab(t)
	b.open(narrate.InboxLink(worker.Inbox, s.ask(t, "payout", "frozen", "to=maya@example.com").ID))
	b.fill("#by", "ann")
	b.click("#approve")
	b.await("The run ended as failed")
	b.click("#ending a")
	b.look("failed")

	s.tools.Reply("/pay", http.StatusOK, `"paid"`)
	b.fill("#by", "olga")
	b.press("#go-on")
	b.await("This run goes on from frozen")
	b.until(`document.querySelector("#rows a")`)
	b.look("retry")
	b.press("#rows a")
	b.shows("It goes on from frozen")
	b.fill("#by", "ann")
	b.press("#approve")
	b.await("The call was made.")
	b.click("#run")
	b.click("#retries a")
	b.shows("has gone on from this one")
	b.lacks(`id="go-on"`)
	s.tools.Want(t, "/pay", 2)
}

func TestAnOutsideAgentsCall(t *testing.T) {
	s := newShop(t)
	s.tools.Reply("/orders", http.StatusOK, `"maya@example.com"`)
	s.Write(t, "ops.yaml", `
name: ops
tools:
  find: {http: {method: POST, url: "${SHOP_URL}/orders"}, approval: never}
  pay: {http: {method: POST, url: "${SHOP_URL}/pay"}}
start: outside
nodes: {outside: {serve: {tools: [find, pay], hold: 10m}}}
`)
	worker, b := s.Worker(t, "ops.yaml"), newTab(t)
	door := &mcp.CommandTransport{Command: s.Command(t, "starter", "mcp", "ops.yaml", "--id", "outside"), TerminateDuration: e2etest.Patience}
	agent, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), door, nil)
	e2etest.Must(t, err)
	t.Cleanup(func() { _ = agent.Close() })
	found, err := agent.CallTool(e2etest.Context(t), &mcp.CallToolParams{Name: "find"})
	e2etest.Must(t, err)
	masked, paid := strings.Trim(found.Content[0].(*mcp.TextContent).Text, `"`), make(chan error, 1)
	go func() {
		_, err := agent.CallTool(t.Context(), &mcp.CallToolParams{Name: "pay", Arguments: json.RawMessage(`{"to": "` + masked + `"}`)})
		paid <- err
	}()

	q := s.Await(t, "outside", "a request", func(v e2etest.View) bool { return len(v.Pending) > 0 }).Request(t)
	b.open(narrate.InboxLink(worker.Inbox, q.ID))
	b.is(`document.querySelector(".arguments dd").textContent`, "maya@example.com")
	// The agent wrote a placeholder, and the page must not put the address in its mouth.
	b.is(`[...document.querySelectorAll("#before .r-code")].at(-1).textContent`, `{"to":"`+masked+`"}`)
	b.look("outside")
	b.fill("#by", "ann")
	b.press("#approve")
	e2etest.Must(t, <-paid)
	e2etest.Must(t, agent.Close())
	b.click("#run")
	b.await("Sealed and verified")
	b.shows(narrate.Unseen)
	b.look("gateway")
}
