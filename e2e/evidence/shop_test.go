// Package evidence_test checks capsules, audits, erasure and key rotation through the built commands.
package evidence_test

import (
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

const refundGraph = `
name: refund
channels:
  ticket:   {type: string, required: true}
  passport: {type: string, noLog: true}
  reply:    {type: string}
models:
  default: {provider: scripted, script: script.yaml}
tools:
  refund:
    description: Pay an order back.
    http: {method: POST, url: "${SHOP_URL}/refund"}
start: assistant
nodes:
  assistant:
    agent: {system: You handle refunds., prompt: "{{ ticket }}", tools: [refund], output: reply}
    next: [{when: "size(passport) == 0", to: refuse}]
  refuse:
    reject: No passport.
`

const refundScript = `
assistant:
  - {tool: refund, args: {order: 9007199254740993}}
  - {text: The teapot is refunded.}
`

const (
	email    = "ann@example.com"
	passport = "passport-XK4471902"
)

// secret has the shape of a GitHub token.
var secret = "ghp" + "_" + strings.Repeat("aB3dE6gH9", 4)

// shop is a home with the refund graph, and a worker that serves it.
type shop struct {
	*e2etest.Home
	tools  *e2etest.Tools
	worker *e2etest.Worker
}

func newShop(t *testing.T) *shop {
	s := &shop{Home: e2etest.NewHome(t), tools: e2etest.NewTools(t)}
	s.Setenv("SHOP_URL", s.tools.URL)
	s.Write(t, "refund.yaml", refundGraph)
	s.Write(t, "script.yaml", refundScript)
	return s
}

func (s *shop) serve(t *testing.T, graphs ...string) *shop {
	s.worker = s.Worker(t, append(graphs, "refund.yaml")...)
	return s
}

// start runs the graph up to its request, and returns that request's ID.
func (s *shop) start(t *testing.T, run string, flags ...string) string {
	t.Helper()
	args := []string{"run", "refund", "--id", run, "--no-wait", "--json", "--set", "ticket=Broken teapot, says " + email + ", key " + secret, "--set", "passport=" + passport}
	return s.Starter(t, append(args, flags...)...).Want(t, 3).View(t).Request(t).ID
}

func (s *shop) finish(t *testing.T, run, request string, flags ...string) {
	t.Helper()
	if len(flags) == 0 {
		flags = []string{"--as", "alice"}
	}
	s.Starter(t, append([]string{"approve", request}, flags...)...).Want(t, 0)
	s.Starter(t, "wait", run).Want(t, 0)
}

func (s *shop) complete(t *testing.T, run string) {
	t.Helper()
	s.finish(t, run, s.start(t, run))
}

// verify exports a run and checks it against every key that the ledger has had.
func (s *shop) verify(t *testing.T, run string, flags ...string) e2etest.Result {
	t.Helper()
	s.Starter(t, "export", run, "-o", run+".json").Want(t, 0)
	s.Write(t, "keys.pub", s.Starter(t, "key", "--all").Want(t, 0).Stdout)
	return s.Verify(t, append([]string{run + ".json", "--key", "keys.pub"}, flags...)...)
}

func wantNone(t *testing.T, what, text string, values ...string) {
	t.Helper()
	for _, value := range values {
		if strings.Contains(text, value) {
			t.Errorf("%s holds %q", what, value)
		}
	}
}
