package runs_test

import (
	"fmt"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/service/audit"
	"github.com/paraph-go/paraph/internal/service/runs"
)

// crowded has runs of two model calls and one approved payment to a masked address each.
func crowded(b *testing.B, count int) runs.Ledger {
	h, def := newHome(b), payments("pay")
	var all errgroup.Group
	all.SetLimit(64) // writes that come together share a commit
	for i := range count {
		all.Go(func() error {
			store(h, def, day(1, 1).Add(time.Duration(i)*time.Minute), payment(fmt.Sprint("run-", i), fmt.Sprintf("payee%d@shop.example", i), 101+i%1000, false))
			return nil
		})
	}
	must(0, all.Wait())
	return runs.Ledger{Home: h}
}

// measure runs a benchmark's loop, and reports the largest heap that it saw.
func measure(b *testing.B, work func()) {
	runtime.GC()
	done, peak := make(chan struct{}), make(chan uint64)
	go func() {
		sample, most := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}, uint64(0)
		for tick := time.Tick(5 * time.Millisecond); ; {
			select {
			case <-tick:
				metrics.Read(sample)
				most = max(most, sample[0].Value.Uint64())
			case <-done:
				peak <- most
				return
			}
		}
	}()
	for b.Loop() {
		work()
	}
	close(done)
	b.ReportMetric(float64(<-peak)/1e6, "peak-heap-MB")
}

func BenchmarkCallsOf100000Runs(b *testing.B) {
	l := crowded(b, 100_000)
	for _, c := range []struct {
		name, where string
		rows        int
	}{{"all", "", 100_000}, {"by amount", "args.amount > 1000", 10_000}, {"by a masked value", "args.to == 'payee7@shop.example'", 1}} {
		b.Run(c.name, func(b *testing.B) {
			measure(b, func() {
				rows := 0
				if must(l.Calls(ctx, runs.CallQuery{Where: c.where, To: mask.Person}, func(runs.Call) error { rows++; return nil })); rows != c.rows {
					b.Fatalf("%d rows", rows)
				}
			})
		})
	}
}

func BenchmarkPeriodOf10000Runs(b *testing.B) {
	l, dir := crowded(b, 10_000), ""
	export := func() {
		dir = filepath.Join(b.TempDir(), "out")
		must(l.ExportPeriod(ctx, runs.Selection{Since: day(0, 1)}, dir, false))
	}
	export()
	b.Run("export", func(b *testing.B) { measure(b, export) })
	b.Run("verify", func(b *testing.B) {
		measure(b, func() {
			if f := must(audit.Folder(dir, audit.Trust{Keys: must(l.Home.AttestorKeys(ctx))})); !f.Complete || len(f.Runs) != 10_000 {
				b.Fatalf("%s with %d runs", f.Verdict, len(f.Runs))
			}
		})
	})
}
