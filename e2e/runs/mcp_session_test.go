package runs

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

// shop is an MCP server at TOOLS/mcp. Its tool "pay" counts, and "odd" has a schema that nobody can use.
type shop struct {
	*mcp.Server
	paid, refused atomic.Int64
	// down holds a method that is answered 503.
	down atomic.Value
}

func (r *run) shop() *shop {
	s := &shop{Server: mcp.NewServer(&mcp.Implementation{Name: "shop", Version: "1"}, nil)}
	pay := func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "Paid."}}, StructuredContent: map[string]int64{"n": s.paid.Add(1)}}, nil
	}
	s.AddTool(&mcp.Tool{Name: "pay", InputSchema: json.RawMessage(`{"type":"object","properties":{"to":{"type":"string","nullable":true,"pattern":"^(?!\\.)[\\w.]+$"}}}`)}, pay)
	s.AddTool(&mcp.Tool{Name: "odd", InputSchema: json.RawMessage(`{"type":"object","properties":{"a":{"$ref":"#/nowhere"}}}`)}, pay)
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.Server }, nil)
	r.tools.Handle("/mcp", func(w http.ResponseWriter, q *http.Request) {
		body, _ := io.ReadAll(q.Body)
		if method, _ := s.down.Load().(string); method != "" && bytes.Contains(body, []byte(`"`+method+`"`)) {
			s.refused.Add(1)
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		q.Body = io.NopCloser(bytes.NewReader(body))
		handler.ServeHTTP(w, q)
	})
	return s
}

func (s *shop) awaitNoSession(t testing.TB) {
	e2etest.Eventually(t, "the sessions to close", func() bool { return len(slices.Collect(s.Sessions())) == 0 })
}

const freeShop = "mcp: {shop: {url: TOOLS/mcp, tools: {pay: {approval: never}, odd: {approval: never}}}}"

func TestSchemasAndResultsOfAServer(t *testing.T) {
	t.Parallel()
	r := newRun(t)
	s := r.shop()
	r.model = modeltest.New(t, calls("shop__pay", `{"to":".x"}`, `{"to":null}`), calls("shop__odd", "{}"), done)
	v := r.start("completed", freeShop+`
channels: {receipt: {type: object}}
start: agent
nodes:
  agent: {agent: {prompt: Pay., tools: [shop]}, next: node}
  node:  {tool: {name: shop.pay, output: receipt}}
`)
	results := r.model.Requests()[2].Results()
	wantText(t, "a misfit", results[0].Content, "must match the pattern")
	wantText(t, "a result", results[1].Content, "Paid.", `{"n":1}`)
	wantText(t, "a faulty tool's result", results[2].Content, "not a usable JSON Schema")
	wantChannel(t, v, "receipt", `{"n":2}`)
	s.awaitNoSession(t)
}

func TestModelIsToldOfLostStateOnce(t *testing.T) {
	t.Parallel()
	r := newSite(t).newRun(t)
	s := r.shop()
	pay := calls("shop__pay", "{}")
	r.model = modeltest.New(t, pay, pay, done, pay, pay, done, pay, done)
	restart := func(gate string) {
		r.worker.Kill()
		r.worker = r.Worker(t, r.id+".yaml")
		r.decide("approve", gate)
	}
	r.start("waiting", freeShop+`
start: first
nodes:
  first:  {gate: {subject: First}, next: a}
  a:      {agent: {prompt: Pay., tools: [shop]}, next: second}
  second: {gate: {subject: Second}, next: node}
  node:   {tool: {name: shop.pay}, next: b}
  b:      {agent: {prompt: Pay., tools: [shop]}, next: third}
  third:  {gate: {subject: Third}, next: c}
  c:      {agent: {prompt: Pay., tools: [shop]}}
`)
	restart("First")
	r.resume("waiting")
	restart("Second")
	r.resume("waiting")
	for session := range s.Sessions() {
		e2etest.Must(t, session.Close())
	}
	r.decide("approve", "Third")
	r.resume("completed")
	var told []int
	for i, q := range r.model.Requests() {
		if strings.Contains(q.Last().Content, "state was lost") {
			told = append(told, i)
			wantText(t, "the result beside the notice", q.Last().Content, "Paid.")
		}
	}
	if !slices.Equal(told, []int{4, 7}) {
		t.Errorf("the model was told in requests %v, want 4 and 7", told)
	}
}

const gatedShop = `
mcp: {shop: {url: TOOLS/mcp}}
start: pay
nodes:
  pay: {tool: {name: shop.pay}}
`

func TestApprovalOutlastsAServerThatIsDown(t *testing.T) {
	t.Parallel()
	for _, method := range []string{"initialize", "tools/list", "ping"} {
		t.Run(method, func(t *testing.T) {
			t.Parallel()
			r := newRun(t)
			s := r.shop()
			r.start("waiting", gatedShop)
			s.down.Store(method)
			if method == "initialize" {
				for session := range s.Sessions() {
					e2etest.Must(t, session.Close())
				}
			}
			r.decide("approve", "shop.pay")
			e2etest.Eventually(t, "a second try", func() bool { return s.refused.Load() > 1 })
			if v := r.Show(t, r.id); v.Status != "running" || len(v.Pending) > 0 || s.paid.Load() > 0 {
				t.Errorf("the run is %s, with %d requests and %d payments", v.Status, len(v.Pending), s.paid.Load())
			}
			s.down.Store("")
			if r.resume("completed"); s.paid.Load() != 1 {
				t.Errorf("%d payments", s.paid.Load())
			}
		})
	}
}

func TestWaitForAServerShowsAndCanBeCancelled(t *testing.T) {
	t.Parallel()
	r := newRun(t)
	s := r.shop()
	r.start("waiting", gatedShop)
	s.down.Store("tools/list")
	r.decide("approve", "shop.pay")
	e2etest.Eventually(t, "Temporal to show the wait", func() bool {
		described, err := r.worker.Temporal(t).DescribeWorkflowExecution(e2etest.Context(t), r.id, "")
		return err == nil && strings.Contains(fmt.Sprint(described.GetPendingActivities()), "approved call of shop.pay is waiting")
	})
	r.Starter(t, "cancel", r.id).Want(t, 0)
	if r.resume("cancelled"); s.paid.Load() != 0 {
		t.Errorf("%d payments", s.paid.Load())
	}
}

func TestServerThatIsDownFailsAStart(t *testing.T) {
	t.Parallel()
	r := newRun(t)
	s := r.shop()
	const source = freeShop + "\nstart: pay\nnodes: {pay: {tool: {name: shop.pay}}}"
	s.down.Store("tools/list")
	r.Starter(t, r.graph(source)...).Want(t, 1, "MCP server shop did not list its tools")
}

func TestTerminatedRunLosesItsSession(t *testing.T) {
	t.Parallel()
	r := newRun(t)
	s := r.shop()
	r.start("waiting", freeShop+`
start: pay
nodes:
  pay:  {tool: {name: shop.pay}, next: stay}
  stay: {gate: {subject: "Go on?"}}
`)
	if open := len(slices.Collect(s.Sessions())); open != 1 {
		t.Errorf("%d sessions for one run", open)
	}
	e2etest.Must(t, r.worker.Temporal(t).TerminateWorkflow(e2etest.Context(t), r.id, "", "test"))
	r.Starter(t, "wait", r.id).Want(t, 1, "terminated")
	s.awaitNoSession(t)
}
