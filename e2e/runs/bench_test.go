package runs

import (
	"fmt"
	"net/http"
	"testing"
	"time"
)

// Each of these runs also has its evidence exported, verified and replayed, inside the time.

func Benchmark5MB(b *testing.B) {
	shared(b)
	for b.Loop() {
		passLargeValue(b)
	}
}

func Benchmark200Turns(b *testing.B) {
	shared(b)
	short := converse(b, 20)
	for b.Loop() {
		long := converse(b, 200)
		b.ReportMetric(long, "history-B/turn")
		b.ReportMetric(long/short, "×20-turns")
	}
}

func Benchmark10000Steps(b *testing.B) {
	const steps, tenth = 10_000, 1000
	shared(b)
	for b.Loop() {
		r := newRun(b)
		arrivals := make(chan time.Time, 2*steps)
		r.tools.Handle("/step", func(w http.ResponseWriter, _ *http.Request) {
			arrivals <- time.Now()
			_, _ = fmt.Fprint(w, len(arrivals) >= steps)
		})
		command := r.graph("limits: {steps: 20000}\nstart: work\nnodes: {work: {graph: {definition: " + loop + "}}}")
		// Run directly, as this may outlast the harness's patience.
		if err := r.Command(b, "starter", command...).Run(); err != nil {
			b.Fatal(err, r.Show(b, r.id).Error)
		}
		r.resume("completed")
		r.tools.Want(b, "/step", steps)
		at := make([]time.Time, steps)
		for i := range at {
			at[i] = <-arrivals
		}
		b.ReportMetric(at[tenth].Sub(at[0]).Seconds()*1000/tenth, "ms/step-first-1000")
		b.ReportMetric(at[steps-1].Sub(at[steps-1-tenth]).Seconds()*1000/tenth, "ms/step-last-1000")
	}
}
