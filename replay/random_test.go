package replay_test

import (
	"flag"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/paraph-go/paraph/internal/testkit/simulate/random"
	"github.com/paraph-go/paraph/replay"
)

// The seed is fixed unless -rapid.seed gives another.
func init() { _ = flag.Set("rapid.seed", "1") }

// In some runs the Machine goes through JSON after every event. In the replay it never does.
func TestRandomRunsReplay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := random.Start(t, random.Graph(t), rapid.Bool().Draw(t, "reload"))
		if rapid.Bool().Draw(t, "trouble") {
			w.Trouble()
		}
		w.Finish()
		evidence, err := w.Evidence()
		if err != nil {
			t.Fatal(err)
		}
		report, err := replay.Run(evidence)
		if err != nil || !report.OK() {
			t.Fatalf("the run does not replay: %+v, %v", report, err)
		}
		if report.Status != string(w.Result.Status) || !reflect.DeepEqual(report.Channels, w.Result.Channels) {
			t.Fatalf("the run is %s with %s, and its replay %s with %s", w.Result.Status, w.Result.Channels, report.Status, report.Channels)
		}
		if mismatches := replay.VerifyDecisions(evidence, report); len(mismatches) > 0 {
			t.Fatalf("the replay takes other decisions: %v", mismatches)
		}
	})
}
