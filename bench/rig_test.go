package bench

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"
	"time"

	sdkclient "go.temporal.io/sdk/client"

	"github.com/paraph-go/paraph/embedded"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/engine"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/internal/service/runs"
)

// rig is one embedded server, on disk, with a Paraph worker and a bare one.
type rig struct {
	temporal sdkclient.Client
	client   *runs.Client
	catalog  *catalog.Catalog
	// url is the outside world: a tool at any path, and a model under /v1.
	url string
	// effects gets the time of each call to /effect.
	effects chan time.Time
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func newRig(b *testing.B, funcs map[string]catalog.Code) *rig {
	ctx, dir := b.Context(), b.TempDir()
	server := must(embedded.Start(ctx, embedded.Options{Dir: filepath.Join(dir, "temporal"), NoUI: true}))
	b.Cleanup(func() { check(b, server.Stop()) })
	h := must(home.Create(ctx, home.Options{Settings: home.Settings{Home: dir, TaskQueue: "paraph"}}))
	b.Cleanup(func() { check(b, h.Close()) })

	r := &rig{temporal: server.Client(), catalog: &catalog.Catalog{Funcs: funcs}, effects: make(chan time.Time, 1)}
	world := httptest.NewServer(http.HandlerFunc(r.serve))
	b.Cleanup(world.Close)
	r.url = world.URL

	e := must(engine.New(engine.Options{Home: h, Catalog: r.catalog}))
	check(b, e.Start(ctx, r.temporal, server.Namespace()))
	b.Cleanup(e.Close)
	r.startBare(b)
	r.client = must(runs.New(ctx, runs.Options{Temporal: r.temporal, Namespace: server.Namespace(), TaskQueue: "paraph", Home: h}))
	return r
}

const (
	toolAnswer  = `{"order":"ORD-8830","status":"delivered","total":80}`
	modelAnswer = `{"id":"1","object":"chat.completion","model":"m","usage":{"prompt_tokens":10,"completion_tokens":5},
		"choices":[{"index":0,"finish_reason":"stop","message":{"role":"assistant","content":"The order was delivered."}}]}`
)

func (r *rig) serve(w http.ResponseWriter, req *http.Request) {
	_, _ = io.Copy(io.Discard, req.Body)
	w.Header().Set("Content-Type", "application/json")
	answer := toolAnswer
	switch req.URL.Path {
	case "/effect":
		r.effects <- time.Now()
	case "/v1/chat/completions":
		answer = modelAnswer
	}
	_, _ = io.WriteString(w, answer)
}

// add serves a graph that is written in YAML, and returns its name.
func (r *rig) add(b *testing.B, format string, args ...any) string {
	def, err := graph.Parse("bench.yaml", fmt.Appendf(nil, format, args...))
	check(b, err)
	check(b, r.catalog.Add(def))
	return def.Name
}

// chain serves a graph of n nodes in a row, each of which has the given action.
func (r *rig) chain(b *testing.B, name string, n int, action string) string {
	nodes := ""
	for i := range n {
		next := fmt.Sprintf("n%d", i+1)
		if i == n-1 {
			next = graph.End
		}
		nodes += fmt.Sprintf("  n%d: {%s, next: %s}\n", i, action, next)
	}
	return r.add(b, `name: %s
channels: {out: {type: any}}
models: {default: {provider: openai, model: m, baseURL: "%[2]s/v1"}}
tools: {lookup: {http: {method: POST, url: "%[2]s/orders"}, approval: never}}
start: n0
nodes:
%[3]s`, name, r.url, nodes)
}

const (
	toolStep  = `tool: {name: lookup, args: {order: ORD-8830}, output: out}`
	modelStep = `agent: {prompt: "Where is order ORD-8830?", output: out}`
)

// run starts a graph and waits until its workflow has completed, so its chain is sealed.
func (r *rig) run(ctx context.Context, name string) error {
	id, _, err := r.client.Start(ctx, runs.Start{Graph: name, As: "starter"})
	if err != nil {
		return err
	}
	return r.finish(ctx, id)
}

func (r *rig) finish(ctx context.Context, id string) error {
	var result record.Finished
	err := r.temporal.GetWorkflow(ctx, id, "").Get(ctx, &result)
	if err == nil && result.Status != record.Completed {
		err = fmt.Errorf("run %s is %s: %s", id, result.Status, result.Error)
	}
	return err
}

// timed returns how long work takes, in milliseconds.
func timed(b *testing.B, work func() error) float64 {
	b.Helper()
	start := time.Now()
	check(b, work())
	return milliseconds(time.Since(start))
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func (r *rig) timeRun(b *testing.B, name string) float64 {
	return timed(b, func() error { return r.run(b.Context(), name) })
}
