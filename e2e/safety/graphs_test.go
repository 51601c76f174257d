package safety_test

import (
	"fmt"
	"strings"

	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

// In a graph's text, $NAME, $TOOLS and $MODEL stand for the scene's own.

const models = `
models:
  default: {provider: openai, model: stand-in, baseURL: "$MODEL", apiKey: none}
`

// shop has a free tool, and one that is gated by $POLICY.
const shop = `
tools:
  lookup:
    input: {type: object}
    http: {url: "$TOOLS/lookup"}
    approval: never
  refund:
    input:
      type: object
      properties: {order: {type: string}, amount: {type: number}}
      required: [order, amount]
      additionalProperties: false
    http: {url: "$TOOLS/refund"}
    $POLICY
`

func shopWith(policy []string) string {
	return strings.Replace(shop, "$POLICY", strings.Join(policy, "\n    "), 1)
}

// direct is a graph that calls refund itself. Each of policy is a line of that tool.
func direct(policy ...string) string {
	return `
name: $NAME
channels:
  order:  {type: string, default: ORD-1}
  amount: {type: number, default: 80}
  result: {type: any}
start: pay
nodes:
  pay:
    tool: {name: refund, args: {order: "{{ order }}", amount: "{{ amount }}"}, output: result}
` + shopWith(policy)
}

// agent is a graph whose model may call lookup and refund.
func agent(policy ...string) string {
	return `
name: $NAME
channels:
  ticket: {type: string, default: Please refund my order.}
  reply:  {type: string}
start: assistant
nodes:
  assistant:
    agent: {prompt: "{{ ticket }}", tools: [lookup, refund], output: reply}
    retry: 2
` + models + shopWith(policy)
}

func refundArgs(order string, amount int) string {
	return fmt.Sprintf(`{"amount":%d,"order":%q}`, amount, order)
}

func refund(order string, amount int) modeltest.Call {
	return modeltest.Call{Name: "refund", Args: refundArgs(order, amount)}
}

func calls(c ...modeltest.Call) modeltest.Reply { return modeltest.Reply{Calls: c} }

var done = modeltest.Reply{Text: "Done."}
