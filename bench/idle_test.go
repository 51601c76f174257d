package bench

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	sdkclient "go.temporal.io/sdk/client"
	"google.golang.org/grpc"

	"github.com/paraph-go/paraph/embedded"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/service/engine"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/internal/service/runs"
	"github.com/paraph-go/paraph/internal/web/inbox"
)

// meter counts one connection's calls to Temporal by method, long polls aside.
type meter struct {
	mu    sync.Mutex
	calls map[string]int
}

func (m *meter) intercept(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	history, _ := request.(*workflowservice.GetWorkflowExecutionHistoryRequest)
	if name := path.Base(method); !strings.HasPrefix(name, "Poll") && !history.GetWaitNewEvent() {
		m.mu.Lock()
		m.calls[name]++
		m.mu.Unlock()
	}
	return invoke(ctx, method, request, reply, conn, options...)
}

func (m *meter) take() (calls map[string]int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	calls, m.calls = m.calls, map[string]int{}
	return calls
}

// BenchmarkIdleCalls counts the calls that each party makes to Temporal while 50 runs wait at a gate.
func BenchmarkIdleCalls(b *testing.B) {
	const waitingRuns, window = 50, 3 * time.Minute
	ctx := b.Context()
	server := must(embedded.Start(ctx, embedded.Options{NoUI: true}))
	b.Cleanup(func() { check(b, server.Stop()) })
	h := must(home.Create(ctx, home.Options{Settings: home.Settings{Home: b.TempDir(), TaskQueue: "paraph"}}))
	b.Cleanup(func() { check(b, h.Close()) })
	meters := map[string]*meter{}
	dial := func(party string) sdkclient.Client {
		meters[party] = &meter{calls: map[string]int{}}
		c := must(sdkclient.Dial(sdkclient.Options{HostPort: server.Address(), Logger: slog.New(slog.DiscardHandler),
			WorkerHeartbeatInterval: -1, // as the worker command dials
			ConnectionOptions:       sdkclient.ConnectionOptions{DialOptions: []grpc.DialOption{grpc.WithChainUnaryInterceptor(meters[party].intercept)}}}))
		b.Cleanup(c.Close)
		return c
	}
	client := func(party string, h *home.Home) *runs.Client {
		return must(runs.New(ctx, runs.Options{Temporal: dial(party), TaskQueue: "paraph", Home: h}))
	}

	graphs := &catalog.Catalog{}
	check(b, graphs.Add(must(graph.Parse("g.yaml", []byte(`{name: g, start: ask, nodes: {ask: {gate: {subject: "Go on?"}}}}`)))))
	e := must(engine.New(engine.Options{Home: h, Catalog: graphs}))
	check(b, e.Start(ctx, dial("worker"), server.Namespace()))
	b.Cleanup(e.Close)
	near, far := client("ledger-client", h), client("address-client", nil)
	pages := must(inbox.Start(inbox.Options{Client: client("page", h), Home: h, Embedded: true}))
	b.Cleanup(pages.Close)

	var run string
	for range waitingRuns {
		var err error
		run, _, err = near.Start(ctx, runs.Start{Graph: "g", As: "starter"})
		check(b, err)
		must(near.WaitIdle(ctx, run))
	}
	ended := make(chan error, 2)
	for _, c := range []*runs.Client{near, far} {
		go func() {
			_, err := c.Wait(ctx, run)
			ended <- err
		}()
	}
	browser := http.Client{Jar: must(cookiejar.New(nil))}
	browse := func(period time.Duration) {
		for end := time.Now().Add(period); time.Now().Before(end); time.Sleep(2 * time.Second) { // as the page's script does
			page, err := browser.Get(pages.Entry())
			check(b, err)
			must(io.Copy(io.Discard, page.Body))
			if check(b, page.Body.Close()); page.StatusCode != http.StatusOK {
				b.Fatal(page.Status)
			}
		}
	}
	browse(4 * time.Second)
	for _, m := range meters {
		m.take()
	}
	for b.Loop() {
		browse(window)
	}
	for party, m := range meters {
		calls, total := m.take(), 0
		for _, n := range calls {
			total += n
		}
		b.Log(party, calls)
		b.ReportMetric(float64(total)/float64(b.N)/window.Minutes(), party+"-calls/min")
	}
	// Silence must not come from having stopped listening.
	check(b, near.Cancel(ctx, run))
	check(b, <-ended)
	check(b, <-ended)
}
