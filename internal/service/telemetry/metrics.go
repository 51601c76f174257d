package telemetry

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/paraph-go/paraph/internal/ground/record"
)

// metrics counts what this worker wrote. Dashboards depend on the names and labels.
type metrics struct {
	registry *prometheus.Registry

	started, ended, modelCalls, tokens, toolCalls, decisions, refusals, redactions, failedOpen *prometheus.CounterVec
}

func newMetrics(version string, ledger prometheus.Collector) *metrics {
	m := &metrics{registry: prometheus.NewRegistry()}
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		c := prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
		m.registry.MustRegister(c)
		return c
	}
	m.started = counter("paraph_runs_started_total", "Runs whose first record this worker wrote.", "graph")
	m.ended = counter("paraph_runs_ended_total", "Runs that this worker sealed.", "status")
	m.modelCalls = counter("paraph_model_calls_total", "Model calls that ended.", "outcome")
	m.tokens = counter("paraph_model_tokens_total", "Tokens, as providers count them.", "provider", "model", "direction")
	m.toolCalls = counter("paraph_tool_calls_total", "Tool calls that ended.", "outcome")
	m.decisions = counter("paraph_decisions_total", "Decisions that were taken.", "decision")
	m.refusals = counter("paraph_refusals_total", "Signals that were refused and recorded.")
	m.redactions = counter("paraph_redactions_total", "Values newly put in a run's vault.", "kind")
	m.failedOpen = counter("paraph_redaction_failed_open_total", "Steps that went on after a redaction service failed.")

	// An alert on an increase misses the first event of a series that did not exist before.
	m.refusals.WithLabelValues()
	m.failedOpen.WithLabelValues()
	m.toolCalls.WithLabelValues(outcomeUnknown)
	m.ended.WithLabelValues(string(record.Failed))

	build := prometheus.NewGauge(prometheus.GaugeOpts{
		Name: "paraph_build_info", Help: "The worker's version.", ConstLabels: prometheus.Labels{"version": version},
	})
	build.Set(1)
	m.registry.MustRegister(build, ledger, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// Masked is for engine.Options.
func (t *Telemetry) Masked(kind string, n int) {
	t.metrics.redactions.WithLabelValues(kind).Add(float64(n))
}

var (
	ledgerUp     = prometheus.NewDesc("paraph_ledger_up", "Whether the ledger answered this scrape.", nil, nil)
	runs         = prometheus.NewDesc("paraph_runs", "Runs in the ledger.", []string{"status"}, nil)
	openRequests = prometheus.NewDesc("paraph_open_requests", "Requests that wait for a person.", nil, nil)
	oldestAge    = prometheus.NewDesc("paraph_oldest_request_age_seconds", "Age of the oldest open request, or 0.", nil, nil)
)

// ledgerCollector describes the whole ledger, so every worker gives the same figures.
type ledgerCollector struct{ backends *atomic.Pointer[Backends] }

func (ledgerCollector) Describe(to chan<- *prometheus.Desc) {
	for _, d := range []*prometheus.Desc{ledgerUp, runs, openRequests, oldestAge} {
		to <- d
	}
}

// Collect leaves the figures out when it cannot read them: zero would be a lie.
func (c ledgerCollector) Collect(to chan<- prometheus.Metric) {
	gauge := func(d *prometheus.Desc, value float64, labels ...string) {
		to <- prometheus.MustNewConstMetric(d, prometheus.GaugeValue, value, labels...)
	}
	b := c.backends.Load()
	if b == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	stats, err := b.Ledger.Stats(ctx)
	if err != nil {
		gauge(ledgerUp, 0)
		return
	}
	gauge(ledgerUp, 1)
	for _, status := range record.Statuses {
		gauge(runs, float64(stats.Runs[string(status)]), string(status))
	}
	gauge(openRequests, float64(stats.OpenRequests))
	age := 0.0
	if !stats.OldestRequest.IsZero() {
		age = max(time.Since(stats.OldestRequest).Seconds(), 0)
	}
	gauge(oldestAge, age)
}
