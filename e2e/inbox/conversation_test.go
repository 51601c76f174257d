package inbox

import (
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

const chatGraph = `
name: chat
channels: {message: {type: string}, answer: {type: string, default: How can I help?}, stars: {type: integer}}
models: {default: {provider: scripted, script: chat-script.yaml}}
tools: {file: {http: {method: POST, url: "${SHOP_URL}/file"}, approval: never}}
start: listen
nodes:
  listen: {ask: {prompt: "{{ answer }}", output: message}, next: reply}
  reply:  {agent: {prompt: "{{ message }}", conversation: chat, output: answer}, next: rate}
  rate:   {ask: {prompt: "{{ answer }} How many stars?", output: stars, schema: {type: integer, maximum: 5}}, next: file}
  file:   {tool: {name: file, args: {stars: "{{ stars }}"}}}
`

const gatewayGraph = `
name: ops
tools:
  orders: {http: {method: POST, url: "${SHOP_URL}/orders"}, approval: never}
  refund: {http: {method: POST, url: "${SHOP_URL}/refund"}}
start: outside
nodes: {outside: {serve: {tools: [orders, refund], hold: 1s}}}
`

func TestQuestionsRetriesAndGateways(t *testing.T) {
	s := newShop(t)
	s.Write(t, "chat-script.yaml", "reply: [{text: A new teapot is on its way.}]")
	worker := s.Worker(t, s.Write(t, "chat.yaml", chatGraph), s.Write(t, "ops.yaml", gatewayGraph))
	base, _, _ := strings.Cut(worker.Inbox, "?")
	base = strings.TrimSuffix(base, "/")
	b := newTab(t)

	s.tools.Reply("/file", http.StatusForbidden, `"down"`)
	b.open(narrate.InboxLink(worker.Inbox, s.ask(t, "chat", "talk").ID))
	b.shows("How can I help?", "An answer approves nothing")
	b.look("question")
	b.fill("#by", s.sam.Name)
	b.fill("#result", "My <b>teapot</b> came broken.")
	b.click("#answer")
	b.await("How many stars?")
	b.look("answered")
	b.press("#since a")
	b.fill("#result", "6")
	b.click("#answer")
	b.shows("does not fit")
	b.is(`document.getElementById("result").value`, "6")
	b.look("misfit")
	b.fill("#result", "4")
	b.click("#answer")
	s.end(t, "talk")

	s.tools.Reply("/file", http.StatusOK, "{}")
	b.open(base + "/runs/talk")
	b.shows("My <b>teapot</b> came broken.", "A new teapot is on its way.")
	b.look("failed")
	b.fill("#by", "olga")
	b.press("#go-on")
	b.await("Sealed and verified")
	b.shows("completed", "talk")
	b.look("retried")
	if body := s.tools.Want(t, "/file", 2)[1].Body; body != `{"stars":4}` {
		t.Errorf("the tool got %s", body)
	}
	b.open(base + "/runs/talk")
	b.is(`document.getElementById("retry")`, "null")

	ctx := e2etest.Context(t)
	agent, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(ctx, &mcp.CommandTransport{Command: s.Command(t, "starter", "mcp", "ops", "--id", "served")}, nil)
	e2etest.Must(t, err)
	defer func() { _ = agent.Close() }()
	for _, tool := range []string{"orders", "refund"} {
		_, err = agent.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: map[string]string{"order": "ORD-8830"}})
		e2etest.Must(t, err)
	}
	b.open(narrate.InboxLink(worker.Inbox, s.Await(t, "served", "a request", func(v e2etest.View) bool { return len(v.Pending) > 0 }).Request(t).ID))
	b.shows("Stoneware teapot", "were not seen")
	b.look("gateway-request")
	b.fill("#by", "ann")
	b.click("#approve")
	b.await("Made, approved by ann")
	b.open(base + "/runs/served")
	b.shows("were not seen")
	b.look("gateway-run")
}
