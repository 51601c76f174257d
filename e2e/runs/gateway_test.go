package runs

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

// gateway writes a graph with a free tool and a gated one.
func (r *run) gateway(serve string) (file string) {
	r.tools.Reply("/find", http.StatusOK, `{"email": "ann@example.com"}`)
	return r.graph(`
tools:
  find: {description: Find a customer., http: {method: POST, url: TOOLS/find}, approval: never}
  pay:  {input: {properties: {to: {type: string}}}, http: {method: POST, url: TOOLS/pay}}
start: outside
nodes: {outside: {serve: {tools: [find, pay], ` + serve + `}}}
`)[1]
}

// outsider is an agent that is someone else's program.
type outsider struct {
	*mcp.ClientSession
	t   testing.TB
	cmd *exec.Cmd
}

func connect(t testing.TB, transport mcp.Transport, protocol string) outsider {
	t.Helper()
	s, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: protocol})
	e2etest.Must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return outsider{ClientSession: s, t: t}
}

func (r *run) overStdio(file, protocol string, flags ...string) outsider {
	cmd := r.Command(r.t, "starter", append([]string{"mcp", file}, flags...)...)
	o := connect(r.t, &mcp.CommandTransport{Command: cmd, TerminateDuration: e2etest.Patience}, protocol)
	o.cmd = cmd
	return o
}

func (o outsider) try(ctx context.Context, tool, args string) (string, error) {
	result, err := o.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(args)})
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%t: %s", result.IsError, result.Content[0].(*mcp.TextContent).Text), nil
}

// call returns whether the result is an error, and its text.
func (o outsider) call(tool, args string, want ...string) string {
	o.t.Helper()
	text, err := o.try(e2etest.Context(o.t), tool, args)
	e2etest.Must(o.t, err)
	wantText(o.t, "the result of "+tool, text, want...)
	return text
}

// until calls again for as long as the gateway says that the call has not come as far.
func (o outsider) until(tool, args, want string) (text string) {
	o.t.Helper()
	e2etest.Eventually(o.t, "a result with "+want, func() bool { text = o.call(tool, args, "false: "); return strings.Contains(text, want) })
	return text
}

// runsOf lists the runs of the test's graph, newest first.
func (r *run) runsOf(graph string) (runs []e2etest.View) {
	r.Starter(r.t, "runs", "--graph", graph, "--json").Want(r.t, 0).JSON(r.t, &runs)
	return runs
}

var protocols = []string{"2025-06-18", "2026-07-28"}

// governed takes an agent through a free call, an approval that outlasts a hold, and a repeat that is left waiting.
func (r *run) governed(o outsider) {
	t := r.t
	listed, err := o.ListTools(e2etest.Context(t), nil)
	if e2etest.Must(t, err); len(listed.Tools) != 3 || listed.Tools[0].Name != "find" || listed.Tools[0].Description != "Find a customer." {
		t.Fatalf("the tools are %s", must(json.Marshal(listed)))
	}
	var found struct{ Email string }
	e2etest.Must(t, json.Unmarshal([]byte(strings.TrimPrefix(o.until("find", "{}", "[EMAIL_"), "false: ")), &found))
	args := `{"to": "` + found.Email + `"}`
	held := o.until("pay", args, "waits for a person")
	r.id = r.runsOf(r.id)[0].Run
	request := r.requests(1)[0].ID
	if wantText(t, "the held call's result", held, request, "paraph_wait"); strings.Contains(held, "starter") || strings.Contains(held, "http") {
		t.Errorf("the agent is told how to approve: %s", held)
	}
	o.call("pay", `{"to": "ann@example.com"}`, request)
	r.Starter(t, "approve", request, "--as", "alice").Want(t, 0)
	o.until("paraph_wait", `{"request": "`+request+`"}`, `{"ok":true}`)
	wantText(t, "the payment", r.tools.Want(t, "/pay", 1)[0].Body, "ann@example.com")
	if again := o.until("pay", args, "waits for a person"); strings.Contains(again, request) {
		t.Errorf("a call after delivery joined the first: %s", again)
	}
	o.call("nothing", "{}", "true: ", "no such tool")
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (r *run) wantClosed() {
	r.t.Helper()
	r.Await(r.t, r.id, "the seal", func(v e2etest.View) bool { return v.Sealed })
	r.resume("completed")
	r.Verify(r.t, r.export(), "--key", r.key).Want(r.t, 0, "its own model calls were not seen", "Withdrawn")
	r.tools.Want(r.t, "/pay", 1)
}

func TestTheGatewayGovernsAnAgentOnStdio(t *testing.T) {
	t.Parallel()
	for _, protocol := range protocols {
		r := newRun(t)
		o := r.overStdio(r.gateway("hold: 1s"), protocol)
		r.governed(o)
		e2etest.Must(t, o.Close())
		r.wantClosed()
	}
}

func TestAnAgentThatGivesUpOrDiesCausesOneEffect(t *testing.T) {
	t.Parallel()
	r := newRun(t)
	file, graph := r.gateway("hold: 1m"), r.id
	release := r.tools.Hold("/find")
	first := r.overStdio(file, protocols[0])
	impatient, giveUp := context.WithCancel(t.Context())
	go func() { _, _ = first.try(impatient, "find", "{}") }()
	r.tools.Await(t, "/find", 1)
	r.id = r.runsOf(graph)[0].Run
	giveUp()
	e2etest.Must(t, first.Ping(e2etest.Context(t), nil))

	// While one connection holds the run, another gets its own.
	other := r.overStdio(file, protocols[0])
	must(other.ListTools(e2etest.Context(t), nil))
	e2etest.Must(t, other.Close())

	release()
	e2etest.Eventually(t, "the reply", func() bool { return len(r.Events(t, r.id, "serve.replied")) == 1 })
	e2etest.Must(t, first.cmd.Process.Kill())
	_ = first.Close()
	second := r.overStdio(file, protocols[1])
	second.call("find", "{}", "false: ")
	r.tools.Want(t, "/find", 1)
	second.call("find", "{}", "false: ")
	r.tools.Want(t, "/find", 2)
	if runs := r.runsOf(graph); len(runs) != 2 || r.Show(t, r.id).Sealed {
		t.Errorf("the runs are %+v", runs)
	}
	r.Starter(t, "cancel", r.id).Want(t, 0)
	e2etest.Eventually(t, "the agent to be refused", func() bool { return strings.Contains(second.call("find", "{}", "true: "), "cancelled") })
	r.tools.Want(t, "/find", 2)
}

func TestAnIdleAgentsRunIsSealedAndItGetsAnother(t *testing.T) {
	t.Parallel()
	r := newRun(t)
	graph := r.id
	r.tools.Reply("/pay", http.StatusOK, "{}")
	o := r.overStdio(r.gateway("hold: 1s, idle: 2s"), protocols[0])
	r.tools.Reply("/find", http.StatusOK, `"`+strings.Repeat("long ", 20000)+`end"`)
	o.until("pay", "{}", "waits for a person")
	r.id = r.runsOf(graph)[0].Run
	r.Await(t, r.id, "the seal", func(v e2etest.View) bool { return v.Sealed })
	r.resume("completed")
	if text := o.until("find", "{}", "long end"); len(text) < 100000 || len(r.runsOf(graph)) < 2 {
		t.Errorf("the next run's result has %d bytes", len(text))
	}
	r.tools.Want(t, "/pay", 0)
}

func TestAMaskedNumberFitsAToolThatTakesText(t *testing.T) {
	t.Parallel()
	r := newRun(t)
	o := r.overStdio(r.gateway("hold: 1s"), protocols[0])
	r.tools.Reply("/find", http.StatusOK, `{"card": 4242424242424242}`)
	found := strings.TrimPrefix(o.until("find", "{}", "[CARD_"), "false: ")
	o.until("pay", strings.Replace(found, "card", "to", 1), "waits for a person")
	r.id = r.runsOf(r.id)[0].Run
	r.decide("approve", "")
	wantText(t, "the payment", r.tools.Await(t, "/pay", 1)[0].Body, `{"to":"4242424242424242"}`)
}
