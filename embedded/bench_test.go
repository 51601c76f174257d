package embedded

import (
	"strconv"
	"testing"
)

func BenchmarkStartStop(b *testing.B) {
	b.Run("new", func(b *testing.B) {
		for b.Loop() {
			must(b, start(b, Options{}).Stop())
		}
	})
	b.Run("existing", func(b *testing.B) {
		dir := b.TempDir()
		must(b, start(b, Options{Dir: dir}).Stop())
		for b.Loop() {
			must(b, start(b, Options{Dir: dir}).Stop())
		}
	})
}

// BenchmarkStep times a bare activity in a chain of 50.
func BenchmarkStep(b *testing.B) {
	const steps = 50
	c := start(b, Options{NoUI: true}).Client()
	work(b, c)
	for b.Loop() {
		must(b, execute(b, c, "", chain, steps).Get(b.Context(), nil))
	}
	b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*steps), "ms/step")
}

// BenchmarkCrowdedHome times a whole process that hosts a folder with 2,000
// waiting workflows, brings one more to its wait, and exits.
func BenchmarkCrowdedHome(b *testing.B) {
	dir := b.TempDir()
	s := start(b, Options{Dir: dir})
	w := work(b, s.Client())
	for i := range 2000 {
		openGate(b, s.Client(), strconv.Itoa(i))
	}
	w.Stop()
	must(b, s.Stop())
	runs := 0
	for b.Loop() {
		runs++
		if out, err := hostCommand(dir, "extra-"+strconv.Itoa(runs)).CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, out)
		}
	}
}
