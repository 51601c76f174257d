package bench

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/internal/service/runs"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

// crowdedHome returns a home in which n runs wait for a person, and which nothing hosts.
func crowdedHome(b *testing.B, n int) *e2etest.Home {
	h, ctx := e2etest.NewHome(b), b.Context()
	w := h.Worker(b, h.Write(b, "gate.yaml", `{name: gate, start: ask, nodes: {ask: {gate: {subject: "Go on?"}}}}`))
	opened := must(home.Read(ctx, home.Options{Settings: home.Settings{Home: h.Path}}))
	c := must(runs.New(ctx, runs.Options{Temporal: w.Temporal(b), Namespace: w.Namespace, TaskQueue: "paraph", Home: opened}))
	check(b, many(n, 16, func() error {
		id, _, err := c.Start(ctx, runs.Start{Graph: "gate", As: "starter"})
		if err == nil {
			_, err = c.WaitIdle(ctx, id)
		}
		return err
	}))
	check(b, opened.Close())
	w.Stop(b).Want(b, 0)
	return h
}

// BenchmarkCommand times the built starter, from its start to its exit. run hosts
// the server and takes a new run to its gate; pending lists every request.
func BenchmarkCommand(b *testing.B) {
	for _, waiting := range []int{0, 2000, 10000} {
		b.Run(fmt.Sprintf("waiting=%d", waiting), func(b *testing.B) {
			h := crowdedHome(b, waiting)
			var peak int64
			command := func(code int, args ...string) func() float64 {
				return func() float64 {
					cmd := h.Command(b, "starter", args...)
					took := timed(b, func() error {
						if out, err := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != code {
							return fmt.Errorf("%s: %w", out, err)
						}
						return nil
					})
					peak = max(peak, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
					return took
				}
			}
			run, pending := pairs(b, 9, command(3, "run", "gate.yaml", "--no-wait"), command(0, "pending", "--json"))
			b.ReportMetric(run, "run-ms")
			b.ReportMetric(pending, "pending-ms")
			b.ReportMetric(float64(peak)/1024, "peak-MB")
		})
	}
}
