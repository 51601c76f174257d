package machine_test

import (
	"fmt"
	"testing"

	"github.com/paraph-go/paraph/internal/testkit/simulate"
)

// benchmark reports the cost of one unit of work at two sizes, which should be
// the same. The simulated driver's own work is included.
func benchmark(b *testing.B, yaml, unit string, script func(size int) simulate.Script) {
	def := parse(yaml)
	for _, size := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			s := script(size)
			b.ReportAllocs()
			for b.Loop() {
				complete(b, def, s)
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*size), "µs/"+unit)
		})
	}
}

// A step is one set node and its route.
func BenchmarkSetAndRoute(b *testing.B) {
	benchmark(b, loopGraph, "step", func(steps int) simulate.Script {
		return simulate.Script{Input: fmt.Sprintf(`{"until": %d}`, steps)}
	})
}

func BenchmarkEach(b *testing.B) {
	benchmark(b, eachGraph, "element", func(elements int) simulate.Script { return eachScript(elements, 10) })
}

// A turn is one model call and one tool call.
func BenchmarkAgent(b *testing.B) {
	benchmark(b, agentGraph, "turn", func(turns int) simulate.Script { return agentScript(turns, 1, 10) })
}
