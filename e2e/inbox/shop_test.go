package inbox

import (
	"testing"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

const refundGraph = `
name: refund
channels:
  ticket: {type: string, required: true}
  reply: {type: string}
models:
  default: {provider: scripted, script: script.yaml}
tools:
  lookup_order:
    description: Fetch one order.
    input: {type: object}
    http: {method: POST, url: "${SHOP_URL}/orders"}
    approval: never
  refund:
    description: Pay an order back.
    input: {type: object, properties: {amount: {type: number}}}
    http: {method: POST, url: "${SHOP_URL}/refund"}
    approval: {role: finance, quorum: 2, expires: 24h}
start: assistant
nodes:
  assistant:
    agent: {system: You handle refunds., prompt: "{{ ticket }}", tools: [lookup_order, refund], output: reply}
    next: review
  review:
    gate: {subject: "Send this reply? {{ reply }}"}
`

const refundScript = `
assistant:
  - {tool: lookup_order, args: {order: ORD-8830}}
  - {tool: refund, args: {order: ORD-8830, amount: 80, currency: USD, note: Teapot arrived broken}}
  - {text: Sorry about the teapot. Your refund is on its way.}
`

const payGraph = `
name: payout
channels:
  to: {type: string, required: true}
  note: {type: string, default: ""}
  database: {type: string, default: ""}
  passport: {type: string, default: "none", noLog: true}
tools:
  pay:
    description: Pay someone.
    input: {type: object, properties: {amount: {type: number, maximum: 1000}}}
    http: {method: POST, url: "${SHOP_URL}/pay"}
    editable: true
start: send
nodes:
  send:
    tool:
      name: pay
      args: {account: 9007199254740993, amount: 80, database: "{{ database }}", note: "{{ note }}", passport: "{{ passport }}", to: "{{ to }}"}
`

// shop is a home with those graphs, and the outside world that their tools reach.
type shop struct {
	*e2etest.Home
	tools *e2etest.Tools
	sam   e2etest.Person
}

func newShop(t *testing.T) shop {
	e2etest.Need(t, "chromium")
	s := shop{e2etest.NewHome(t), e2etest.NewTools(t), e2etest.NewPerson(t, "sam@example.com")}
	s.Setenv("SHOP_URL", s.tools.URL)
	s.tools.Reply("/orders", 200, `{"item":"Stoneware teapot","status":"delivered","total":80}`)
	s.Write(t, "refund.yaml", refundGraph)
	s.Write(t, "script.yaml", refundScript)
	s.Write(t, "payout.yaml", payGraph)
	return s
}

// ask starts a run as sam, and returns the request at which it stops.
func (s shop) ask(t *testing.T, graph, id string, inputs ...string) approval.Request {
	t.Helper()
	args := s.sam.As("run", graph, "--id", id, "--no-wait", "--json")
	for _, input := range inputs {
		args = append(args, "--set", input)
	}
	return s.Starter(t, args...).Want(t, 3).View(t).Request(t)
}

func (s shop) end(t *testing.T, run string) e2etest.View {
	t.Helper()
	return s.Await(t, run, "the run's end", func(v e2etest.View) bool { return v.Sealed })
}
