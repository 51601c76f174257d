package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

func scrape(t *testing.T, w *e2etest.Worker, path string) (code int, body string) {
	t.Helper()
	var ready struct{ Metrics string }
	e2etest.Must(t, json.Unmarshal([]byte(w.Stdout()), &ready))
	response, err := http.Get(ready.Metrics + path)
	e2etest.Must(t, err)
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	e2etest.Must(t, err)
	return response.StatusCode, string(text)
}

func awaitHealth(t *testing.T, w *e2etest.Worker, want string) {
	t.Helper()
	e2etest.Eventually(t, "/healthz to say "+want, func() bool {
		code, body := scrape(t, w, "/healthz")
		return body == want+"\n" && (code == http.StatusOK) == (want == "ok")
	})
}

// wantMetrics waits until each pattern matches a whole line, and returns the page.
func wantMetrics(t *testing.T, w *e2etest.Worker, patterns ...string) (page string) {
	t.Helper()
	for _, pattern := range patterns {
		line := regexp.MustCompile("(?m)^" + pattern + "$")
		e2etest.Eventually(t, "the metric "+pattern, func() bool {
			_, page = scrape(t, w, "/metrics")
			return line.MatchString(page)
		})
	}
	return page
}

// A collector decodes OTLP, over HTTP or gRPC.
type collector struct {
	collectorpb.UnimplementedTraceServiceServer
	mu   sync.Mutex
	all  collectorpb.ExportTraceServiceRequest
	urls map[string]string // by protocol
}

func newCollector(t *testing.T) *collector {
	t.Helper()
	c := new(collector)
	overHTTP := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request collectorpb.ExportTraceServiceRequest
		body, err := io.ReadAll(r.Body)
		if err != nil || r.URL.Path != "/v1/traces" || proto.Unmarshal(body, &request) != nil {
			http.Error(w, "not OTLP", http.StatusBadRequest)
			return
		}
		_, _ = c.Export(r.Context(), &request)
	}))
	t.Cleanup(overHTTP.Close)
	l, err := net.Listen("tcp", "127.0.0.1:0")
	e2etest.Must(t, err)
	overGRPC := grpc.NewServer()
	collectorpb.RegisterTraceServiceServer(overGRPC, c)
	go func() { _ = overGRPC.Serve(l) }()
	t.Cleanup(overGRPC.Stop)
	c.urls = map[string]string{"http/protobuf": overHTTP.URL, "grpc": "http://" + l.Addr().String()}
	return c
}

func (c *collector) Export(_ context.Context, r *collectorpb.ExportTraceServiceRequest) (*collectorpb.ExportTraceServiceResponse, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.all.ResourceSpans = append(c.all.ResourceSpans, r.ResourceSpans...)
	return new(collectorpb.ExportTraceServiceResponse), nil
}

// received returns every span, and all that came as text.
func (c *collector) received() (spans []*tracepb.Span, text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, resource := range c.all.ResourceSpans {
		for _, scope := range resource.ScopeSpans {
			spans = append(spans, scope.Spans...)
		}
	}
	return spans, c.all.String()
}

func attribute(span *tracepb.Span, key string) string {
	for _, a := range span.Attributes {
		if a.Key == key {
			return a.Value.GetStringValue()
		}
	}
	return ""
}

func TestTelemetryFollowsARunAndHoldsNoContents(t *testing.T) {
	const email, note, reason = "ada.lovelace@example.org", "marmalade", "quince"
	shop, collector := e2etest.NewTools(t), newCollector(t)
	shop.Reply("/pay", http.StatusOK, `{"voucher":"damson"}`)
	h := withPayment(t, e2etest.NewHome(t), shop)
	start := func(protocol string) *e2etest.Worker {
		return h.With("OTEL_TRACES_EXPORTER=otlp", "OTEL_EXPORTER_OTLP_PROTOCOL="+protocol, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.urls[protocol], "OTEL_SERVICE_NAME=billing").
			Worker(t, "graphs", "--metrics", "127.0.0.1:0", "--log-level", "debug")
	}

	w := start("http/protobuf")
	awaitHealth(t, w, "ok")
	request := toGate(t, h, "watched", "--set", "note="+note+" for "+email)
	said := wantMetrics(t, w, `paraph_runs{status="waiting"} 1`, `paraph_open_requests 1`, `paraph_oldest_request_age_seconds (0\.\d+|[1-9].*)`,
		`paraph_runs_started_total{graph="payment"} 1`, `paraph_model_calls_total{outcome="ok"} 2`, `paraph_redactions_total{kind="(?i:email)"} 1`)
	logs := w.Stop(t).Want(t, 0).Stderr

	// Another process finishes the run, and must continue its trace.
	w = start("grpc")
	h.Starter(t, "approve", request, "--as", "alice", "--reason", reason).Want(t, 0)
	completes(t, h, "watched")
	said += wantMetrics(t, w, `paraph_runs{status="completed"} 1`, `paraph_open_requests 0`, `paraph_oldest_request_age_seconds 0`,
		`paraph_decisions_total{decision="approve"} 1`, `paraph_runs_ended_total{status="completed"} 1`)
	logs += w.Stop(t).Want(t, 0).Stderr

	var messages []string
	for line := range strings.Lines(logs) {
		var entry struct{ Msg, Run, Level string }
		if e2etest.Must(t, json.Unmarshal([]byte(line), &entry)); entry.Run == "watched" {
			messages = append(messages, entry.Msg)
		}
		if entry.Level == "WARN" || entry.Level == "ERROR" {
			t.Errorf("nothing went wrong, yet the worker logged %s", line)
		}
	}
	for _, want := range []string{"run started", "request opened", "decision taken", "run ended"} {
		if !slices.Contains(messages, want) {
			t.Errorf("the log lacks %q:\n%s", want, logs)
		}
	}

	spans, traces := collector.received()
	at := slices.IndexFunc(spans, func(s *tracepb.Span) bool { return s.Name == "paraph.run" })
	if at < 0 || attribute(spans[at], "paraph.status") != "completed" || !strings.Contains(traces, "billing") {
		t.Fatalf("want a completed root span from the service billing in %s", traces)
	}
	var tools []string
	for _, span := range spans {
		if span != spans[at] && (!bytes.Equal(span.TraceId, spans[at].TraceId) || !bytes.Equal(span.ParentSpanId, spans[at].SpanId)) {
			t.Errorf("span %s is not under the run's", span.Name)
		}
		if span.Name == "paraph.tool" && attribute(span, "paraph.outcome") == "ok" {
			tools = append(tools, attribute(span, "paraph.node")+"/"+attribute(span, "gen_ai.tool.name"))
		}
	}
	if !slices.Equal(tools, []string{"advise/rates", "settle/pay"}) {
		t.Errorf("tool spans: %q", tools)
	}
	for _, content := range []string{email, note, reason, "damson", "rates are good", "Should we pay", "[EMAIL_", "alice", "token="} {
		if strings.Contains(said+logs+traces, content) {
			t.Errorf("telemetry holds %q", content)
		}
	}
}
