// Package telemetry tells operators what a worker is doing: health, Prometheus
// metrics, logs and OpenTelemetry traces. It reports IDs, the names in graphs,
// statuses and counts, and never a run's contents, masked or not.
package telemetry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.temporal.io/sdk/interceptor"

	"github.com/paraph-go/paraph/ledger"
)

// probeTimeout bounds each question that a scrape or a health check puts to a server.
const probeTimeout = 3 * time.Second

// Options configures a Telemetry. Traces are configured by the OTEL_* variables.
type Options struct {
	// Listen is the host:port of /healthz and /metrics, or empty for neither.
	Listen  string
	Version string
	Logger  *slog.Logger
}

// Backends are what a running worker depends on.
type Backends struct {
	Ledger ledger.Store
	// Temporal reports whether the server answers.
	Temporal func(context.Context) error
}

// Telemetry is safe for concurrent use.
type Telemetry struct {
	logger   *slog.Logger
	metrics  *metrics
	traces   *traces // nil if they are off
	seen     *lru.Cache[place, struct{}]
	backends atomic.Pointer[Backends]
	draining atomic.Bool

	server *http.Server // nil if it is off
}

// Start answers at once, as unhealthy until Ready. Any error is in the settings.
func Start(ctx context.Context, o Options) (t *Telemetry, err error) {
	t = &Telemetry{logger: o.Logger}
	t.metrics = newMetrics(o.Version, ledgerCollector{&t.backends})
	if t.seen, err = lru.New[place, struct{}](remembered); err != nil {
		return nil, err
	}
	if t.traces, err = newTraces(ctx, o, &t.backends); err != nil {
		return nil, err
	}
	if o.Listen == "" {
		return t, nil
	}
	listener, err := net.Listen("tcp", o.Listen)
	if err != nil {
		t.Close()
		return nil, fmt.Errorf("cannot serve metrics (give a free HOST:PORT, such as 127.0.0.1:9464): %w", err)
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /healthz", t.health)
	routes.Handle("GET /metrics", promhttp.HandlerFor(t.metrics.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4}))
	t.server = &http.Server{Addr: listener.Addr().String(), Handler: routes, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute}
	go func() {
		if err := t.server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			t.logger.Error("the metrics server stopped", "error", err)
		}
	}()
	return t, nil
}

// URL is where /healthz and /metrics are, or "" if they are off.
func (t *Telemetry) URL() string {
	if t.server == nil {
		return ""
	}
	return "http://" + t.server.Addr
}

// Interceptors traces a worker's activities. It is empty if traces are off.
func (t *Telemetry) Interceptors() []interceptor.WorkerInterceptor {
	if t.traces == nil {
		return nil
	}
	return []interceptor.WorkerInterceptor{t.traces}
}

// Ready makes health depend on b, and adds the ledger's figures to the metrics.
func (t *Telemetry) Ready(b Backends) { t.backends.Store(&b) }

// Drain makes the worker unhealthy for good, so that nothing new is sent its way.
func (t *Telemetry) Drain() { t.draining.Store(true) }

// Close sends the last spans and stops answering.
func (t *Telemetry) Close() {
	if t.traces != nil {
		ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
		defer cancel()
		if err := t.traces.provider.Shutdown(ctx); err != nil {
			t.logger.Warn("the last spans were not exported", "error", err)
		}
	}
	if t.server != nil {
		_ = t.server.Close() // can only fail to close the listener
	}
}
