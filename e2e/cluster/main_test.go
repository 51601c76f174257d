// Package cluster tests the worker command, and Paraph as a team runs it: on
// Postgres and an outside Temporal server, with several workers.
package cluster

import (
	"testing"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

func TestMain(m *testing.M) { e2etest.Main(m) }

// payment has a model turn, a free call and then one gated call, which names its order.
const payment = `
name: payment
channels:
  order: {type: string, required: true}
  note: {type: string, default: ""}
  advice: {type: string}
  receipt: {type: any}
models:
  default: {provider: scripted, script: payment.script.yaml}
tools:
  rates:
    description: Fetch today's rates.
    http: {method: GET, url: "${SHOP_URL}/rates"}
    approval: never
    idempotent: true
  pay:
    description: Pay for an order.
    input: {type: object, properties: {order: {type: string}, note: {type: string}}, required: [order]}
    http: {method: POST, url: "${SHOP_URL}/pay?order={{ args.order }}"}
start: advise
nodes:
  advise:
    agent: {prompt: "Should we pay {{ order }}? {{ note }}", tools: [rates], output: advice}
    retry: 10
    next: settle
  settle:
    tool: {name: pay, args: {order: "{{ order }}", note: "{{ note }}"}, output: receipt}
    retry: 10
`

const paymentScript = `
advise:
  - {tool: rates}
  - {text: The rates are good.}
`

// withPayment puts the graph in the home's folder "graphs".
func withPayment(t testing.TB, h *e2etest.Home, shop *e2etest.Tools) *e2etest.Home {
	t.Helper()
	h.Write(t, "graphs/payment.yaml", payment)
	h.Write(t, "graphs/payment.script.yaml", paymentScript)
	return h.With("SHOP_URL=" + shop.URL)
}

// toGate starts a payment whose ID is its order, and returns the ID of its request.
func toGate(t testing.TB, h *e2etest.Home, run string, flags ...string) string {
	t.Helper()
	args := append([]string{"run", "payment", "--id", run, "--set", "order=" + run, "--as", "sam", "--no-wait", "--json"}, flags...)
	return h.Starter(t, args...).Want(t, 3).View(t).Request(t).ID
}

func completes(t testing.TB, h *e2etest.Home, run string) e2etest.View {
	t.Helper()
	v := h.Await(t, run, "the seal", func(v e2etest.View) bool { return v.Sealed || len(v.Pending) > 0 && v.Pending[0].Kind == "outcome" })
	if v.Status != "completed" {
		t.Fatalf("run %s is %s (error %q, requests %+v), want completed", run, v.Status, v.Error, v.Pending)
	}
	return v
}

// verifier returns a function that exports a run from h's ledger, and wants an exit code from verify.
func verifier(t testing.TB, h *e2etest.Home) func(run string, code int) {
	t.Helper()
	key := h.Write(t, "attestor.pub", h.Starter(t, "key").Want(t, 0).Stdout)
	return func(run string, code int) {
		t.Helper()
		capsule := h.File(run + ".capsule.json")
		h.Starter(t, "export", run, "-o", capsule).Want(t, 0)
		h.Verify(t, capsule, "--key", key).Want(t, code)
	}
}
