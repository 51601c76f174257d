package telemetry

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"testing"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/workflow"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/ledger/sqlstore"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// setenv leaves only these OTEL_* variables, so that no test exports to this machine's collector.
func setenv(t *testing.T, pairs ...string) {
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "OTEL_") {
			t.Setenv(name, "")
			must(t, os.Unsetenv(name))
		}
	}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
}

func start(t *testing.T, log io.Writer) *Telemetry {
	t.Helper()
	setenv(t)
	watch, err := Start(t.Context(), Options{Listen: "127.0.0.1:0", Logger: slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))})
	must(t, err)
	t.Cleanup(watch.Close)
	return watch
}

func get(t *testing.T, watch *Telemetry, path string) (int, string) {
	t.Helper()
	response, err := http.Get(watch.URL() + path)
	must(t, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	return response.StatusCode, string(body)
}

func TestRecordsCountOnceAndLeaveTheirContentsBehind(t *testing.T) {
	const content = "marmalade"
	var log bytes.Buffer
	watch := start(t, &log)
	failure := record.Answer{Failure: &record.Failure{Message: content}}
	for seq, r := range []struct {
		kind string
		data any
	}{
		{string(record.KindModelReplied), record.ModelReplied{Provider: "openai", Model: "m", Text: content, Spent: record.Spent{Input: 70, Output: 5}}},
		{string(record.KindModelReplied), record.ModelReplied{Answer: record.Answer{FailedOpen: true}, Provider: "openai", Model: "m", Spent: record.Spent{Input: 30}}},
		{string(record.KindModelReplied), record.ModelReplied{Answer: failure}},
		{string(record.KindToolReturned), record.Returned{Value: jsonv.Encode(map[string]string{"unknown": content})}},
		{string(record.KindToolReturned), record.Returned{Status: content}},
		{string(record.KindToolReturned), record.Returned{Unknown: content}},
		{string(record.KindToolReturned), record.Returned{Withheld: &record.Verdict{Refused: content}}},
		{string(record.KindToolReturned), record.Returned{Answer: failure}},
	} {
		for range 2 { // as after a retry
			watch.Observe(record.Record{Run: "r", Seq: int64(seq), Kind: record.Kind(r.kind), Data: jsonv.Encode(r.data)})
		}
	}
	watch.Masked("EMAIL", 3)

	_, page := get(t, watch, "/metrics")
	for _, want := range []string{
		`paraph_model_tokens_total{direction="input",model="m",provider="openai"} 100`,
		`paraph_model_tokens_total{direction="output",model="m",provider="openai"} 5`,
		`paraph_model_calls_total{outcome="ok"} 2`, `paraph_model_calls_total{outcome="failed"} 1`,
		`paraph_tool_calls_total{outcome="ok"} 1`, `paraph_tool_calls_total{outcome="error"} 1`, `paraph_tool_calls_total{outcome="unknown"} 1`,
		`paraph_tool_calls_total{outcome="withheld"} 1`, `paraph_tool_calls_total{outcome="failed"} 1`,
		`paraph_redactions_total{kind="EMAIL"} 3`, `paraph_redaction_failed_open_total 1`,
	} {
		if !strings.Contains(page, "\n"+want+"\n") {
			t.Errorf("no line %s", want)
		}
	}
	if strings.Contains(page+log.String(), content) || strings.Count(log.String(), "level=WARN") != 2 {
		t.Errorf("want no contents and two warnings in:\n%s%s", &log, page)
	}
}

func TestHealth(t *testing.T) {
	watch := start(t, io.Discard)
	want := func(code int, text string) {
		t.Helper()
		if got, body := get(t, watch, "/healthz"); got != code || body != text+"\n" {
			t.Errorf("got %d %q, want %d %q", got, body, code, text)
		}
	}
	want(http.StatusServiceUnavailable, "starting")

	store, err := sqlstore.Open(t.Context(), t.TempDir()+"/ledger.db")
	must(t, err)
	watch.Ready(Backends{Ledger: store, Temporal: func(context.Context) error { return nil }})
	want(http.StatusOK, "ok")
	watch.Ready(Backends{Ledger: store, Temporal: func(context.Context) error { return errors.New("down") }})
	want(http.StatusServiceUnavailable, "Temporal does not answer")

	must(t, store.Close())
	want(http.StatusServiceUnavailable, "the ledger does not answer")
	if _, page := get(t, watch, "/metrics"); !strings.Contains(page, "paraph_ledger_up 0") || strings.Contains(page, "paraph_open_requests") {
		t.Errorf("with no ledger:\n%s", page)
	}
	watch.Drain()
	want(http.StatusServiceUnavailable, "draining")
}

func TestTracesAreOffUnlessAskedFor(t *testing.T) {
	endpoint := "OTEL_EXPORTER_OTLP_ENDPOINT=" + start(t, io.Discard).URL()
	for _, c := range []struct {
		env   []string
		on    bool
		fault string
	}{
		{env: nil},
		{env: []string{endpoint}, on: true},
		{env: []string{endpoint, "OTEL_TRACES_EXPORTER=none"}},
		{env: []string{endpoint, "OTEL_SDK_DISABLED=TRUE"}},
		{env: []string{endpoint, "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/json"}, fault: "PROTOCOL"},
		{env: []string{"OTEL_EXPORTER_OTLP_ENDPOINT=collector"}, fault: "http://"},
	} {
		setenv(t, c.env...)
		exporter, err := newExporter(t.Context())
		if (exporter != nil) != c.on || (err != nil) != (c.fault != "") || err != nil && !strings.Contains(err.Error(), c.fault) {
			t.Errorf("%q: exporter %v, error %v", c.env, exporter, err)
		}
	}
}

func TestWorkersAgreeOnSampling(t *testing.T) {
	setenv(t, "OTEL_EXPORTER_OTLP_ENDPOINT="+start(t, io.Discard).URL(), "OTEL_TRACES_SAMPLER=parentbased_traceidratio", "OTEL_TRACES_SAMPLER_ARG=0.5")
	var workers [2]*traces
	for i := range workers {
		var err error
		workers[i], err = newTraces(t.Context(), Options{}, nil)
		must(t, err)
	}
	sampled := 0
	for i := range 100 {
		info := activity.Info{WorkflowExecution: workflow.Execution{ID: strings.Repeat("r", i)}}
		_, a := workers[0].root(t.Context(), info)
		_, b := workers[1].root(t.Context(), info)
		if !a.SpanContext().Equal(b.SpanContext()) {
			t.Fatalf("run %d has the roots %v and %v", i, a.SpanContext(), b.SpanContext())
		}
		if a.SpanContext().IsSampled() {
			sampled++
		}
	}
	if sampled < 30 || sampled > 70 {
		t.Errorf("%d of 100 runs are sampled, want about half", sampled)
	}
}
