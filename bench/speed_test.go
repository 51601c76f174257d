package bench

import (
	"context"
	"encoding/json"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/service/runs"
)

// pairs measures two things in turn, after one round to warm up, and returns the median of each.
func pairs(b *testing.B, rounds int, first, second func() float64) (float64, float64) {
	first()
	second()
	var firsts, seconds []float64
	for b.Loop() {
		for range rounds {
			firsts, seconds = append(firsts, first()), append(seconds, second())
		}
	}
	b.ReportMetric(0, "ns/op")
	return median(firsts), median(seconds)
}

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

// BenchmarkStep times whole runs of 50 calls, so admission and sealing count too.
func BenchmarkStep(b *testing.B) {
	const steps = 50
	for _, c := range []struct{ call, action string }{{"tool", toolStep}, {"model", modelStep}} {
		b.Run(c.call, func(b *testing.B) {
			r := newRig(b, nil)
			name := r.chain(b, "chain", steps, c.action)
			paraph, bare := pairs(b, 15, func() float64 { return r.timeRun(b, name) }, func() float64 { return r.timeBare(b, c.call, steps) })
			b.ReportMetric(paraph/steps, "ms/step")
			b.ReportMetric(bare/steps, "bare-ms/step")
			b.ReportMetric(paraph/bare, "×bare")
		})
	}
}

func BenchmarkThroughput(b *testing.B) {
	const calls, atOnce, runs = 10, 16, 64
	r := newRig(b, nil)
	name := r.chain(b, "chain", calls, toolStep)
	rate := func(run func() error) func() float64 {
		return func() float64 {
			return runs * 1000 / timed(b, func() error { return many(runs, atOnce, run) })
		}
	}
	paraph, bare := pairs(b, 5,
		rate(func() error { return r.run(b.Context(), name) }),
		rate(func() error { return r.bare(b.Context(), "tool", calls) }))
	b.ReportMetric(paraph, "runs/s")
	b.ReportMetric(bare, "bare-runs/s")
	b.ReportMetric(paraph/bare, "×bare")
}

func many(n, atOnce int, work func() error) error {
	var g errgroup.Group
	g.SetLimit(atOnce)
	for range n {
		g.Go(work)
	}
	return g.Wait()
}

// BenchmarkApproval times from before the signal is sent until the tool's server has the call.
func BenchmarkApproval(b *testing.B) {
	const steps = 20
	r := newRig(b, nil)
	ctx := b.Context()
	name := r.add(b, `{name: gated, tools: {pay: {http: {method: POST, url: "%s/effect"}}}, start: pay, nodes: {pay: {tool: {name: pay}}}}`, r.url)
	latency, bare := pairs(b, 31, func() float64 {
		id, _, err := r.client.Start(ctx, runs.Start{Graph: name, As: "starter"})
		check(b, err)
		decision := approval.Decision{Request: must(r.client.WaitIdle(ctx, id)).Pending[0].ID, Answer: approval.Approve, By: "approver"}
		sent := time.Now()
		check(b, r.temporal.SignalWorkflow(ctx, id, "", wire.ApprovalSignal, decision))
		took := (<-r.effects).Sub(sent)
		check(b, r.finish(ctx, id))
		return milliseconds(took)
	}, func() float64 { return r.timeBare(b, "tool", steps) / steps })
	b.ReportMetric(latency, "ms")
	b.ReportMetric(latency/bare, "bare-steps")
}

// loop serves a graph that runs body, then counts, n times over.
func (r *rig) loop(b *testing.B, name string, n int, body string) string {
	return r.add(b, `name: %s
limits: {steps: 1000000}
channels: {out: {type: any}, i: {type: integer}}
tools: {lookup: {http: {method: POST, url: "%s/orders"}, approval: never}}
start: body
nodes:
  body: {%s, next: count}
  count: {set: {i: "{{ i + 1 }}"}, next: [{when: "i < %d", to: body}]}`, name, r.url, body, n)
}

// BenchmarkLength compares a step in a run of 1,000 calls, which continues as new, with one in a run of 100.
func BenchmarkLength(b *testing.B) {
	const short, long = 100, 1000
	r := newRig(b, nil)
	shortRun, longRun := r.loop(b, "short", short, toolStep), r.loop(b, "long", long, toolStep)
	early, late := pairs(b, 3, func() float64 { return r.timeRun(b, shortRun) / short }, func() float64 { return r.timeRun(b, longRun) / long })
	b.ReportMetric(early, "short-ms/step")
	b.ReportMetric(late, "long-ms/step")
	b.ReportMetric(late/early, "×short")
}

// BenchmarkLocal times steps that need no activity. Each turn of the loop is two nodes and a route.
func BenchmarkLocal(b *testing.B) {
	const turns = 500
	pure := catalog.Code{Pure: true, Call: func(context.Context, json.RawMessage) (json.RawMessage, error) {
		return json.RawMessage(`{"out":1}`), nil
	}}
	r := newRig(b, map[string]catalog.Code{"pure": pure})
	setRun, pureRun := r.loop(b, "sets", turns, `set: {out: "{{ i * 2 }}"}`), r.loop(b, "pures", turns, `func: pure`)
	sets, pures := pairs(b, 9, func() float64 { return r.timeRun(b, setRun) }, func() float64 { return r.timeRun(b, pureRun) })
	b.ReportMetric(sets/turns/2, "ms/set")
	b.ReportMetric((pures-sets/2)/turns, "ms/pure-func")
}
