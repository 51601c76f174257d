package runs

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

// unserved is a site whose worker is yet to be started, on a port that it keeps through a restart.
func unserved(t testing.TB) *site {
	return &site{Home: e2etest.NewHome(t, "PARAPH_INBOX_LISTEN="+e2etest.FreeAddress(t))}
}

func (s *site) host(t testing.TB, files ...string) {
	s.worker = s.Worker(t, files...)
	s.key = s.Write(t, "key.pub", s.Starter(t, "key").Want(t, 0).Stdout)
}

func overHTTP(t testing.TB, api e2etest.API, graph, protocol, run string) outsider {
	t.Helper()
	api.Header = map[string]string{"Paraph-Run": run}
	return connect(t, &mcp.StreamableClientTransport{Endpoint: api.Base + "/mcp/" + graph, HTTPClient: api.Client()}, protocol)
}

func TestTheGatewayGovernsAnAgentOverHTTP(t *testing.T) {
	t.Parallel()
	s := unserved(t)
	runs := []*run{s.newRun(t), s.newRun(t)}
	// A client of the 2026 protocol has no way to close.
	s.host(t, runs[0].gateway("hold: 1s"), runs[1].gateway("hold: 1s, idle: 10s"))
	api := s.Token(t, s.worker, "bot")
	for i, r := range runs {
		o := overHTTP(t, api, r.id, protocols[i], "")
		r.governed(o)
		e2etest.Must(t, o.Close())
	}
	for _, r := range runs {
		r.wantClosed()
	}
}

func TestOverHTTPNoTimeOutOrKillCausesASecondEffect(t *testing.T) {
	t.Parallel()
	for _, protocol := range protocols {
		t.Run(protocol, func(t *testing.T) { t.Parallel(); giveUpAndKill(t, protocol) })
	}
}

func giveUpAndKill(t *testing.T, protocol string) {
	r := unserved(t).newRun(t)
	file, graph := r.gateway("hold: 1m"), r.id
	r.host(t, file)
	api := r.Token(t, r.worker, "bot")
	r.id = "named"
	o := overHTTP(t, api, graph, protocol, r.id)

	// The client gives up while the call waits for a person, and the worker dies while it is being made.
	impatient, giveUp := context.WithCancel(t.Context())
	must(o.ListTools(e2etest.Context(t), nil))
	go func() { _, _ = o.try(impatient, "pay", "{}") }()
	r.requests(1)
	giveUp()
	release := r.tools.Hold("/pay")
	r.decide("approve", "")
	r.tools.Await(t, "/pay", 1)
	r.worker.Kill()
	release()
	r.host(t, file)

	again := overHTTP(t, api, graph, protocol, r.id)
	result := make(chan string)
	go func() { text, _ := again.try(e2etest.Context(t), "pay", "{}"); result <- text }()
	asked := r.Await(t, r.id, "the question of fact", func(v e2etest.View) bool { return len(v.Pending) == 1 && v.Pending[0].Kind == "outcome" })
	r.Starter(t, "resolve", asked.Request(t).ID, "--as", "alice", "--happened", "--result", `"paid"`).Want(t, 0)
	if text := <-result; strings.HasPrefix(text, "false: ") && !strings.Contains(text, "paid") {
		again.until("pay", "{}", "paid")
	} else {
		wantText(t, "the result", text, "false: ", "paid")
	}
	r.tools.Want(t, "/pay", 1)

	other := r.Token(t, r.worker, "mallory")
	other.Header = map[string]string{"Paraph-Run": r.id}
	other.Do(t, "POST /mcp/"+graph, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"find"}}`).Want(t, http.StatusNotFound)
	r.tools.Want(t, "/find", 0)
}

func TestAClientLeavesOnceAGraphThatServesAgain(t *testing.T) {
	t.Parallel()
	r := unserved(t).newRun(t)
	r.host(t, r.graph(`
tools: {find: {http: {method: POST, url: TOOLS/find}, approval: never}}
start: outside
nodes: {outside: {serve: {tools: [find]}, next: outside}}
`)[1])
	api := r.Token(t, r.worker, "bot")
	api.Header = map[string]string{"Content-Type": "application/json", "Accept": "application/json, text/event-stream", "Paraph-Run": "named"}
	api.Do(t, "POST /mcp/"+r.id, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`).Want(t, http.StatusOK)
	api.Do(t, "DELETE /mcp/"+r.id, "").Want(t, http.StatusNoContent)
	if left := r.Events(t, "named", "node.finished"); len(left) != 1 {
		t.Errorf("the serve node has ended %d times", len(left))
	}
}
