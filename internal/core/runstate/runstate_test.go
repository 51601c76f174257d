package runstate_test

import (
	"bytes"
	"flag"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/testkit/simulate"
	"github.com/paraph-go/paraph/internal/testkit/simulate/random"
)

func init() { _ = flag.Set("rapid.seed", "1") } // rapid defines the flag

func TestTheFoldAgreesWithTheMachine(t *testing.T) {
	open := 0
	rapid.Check(t, func(t *rapid.T) {
		w := random.Start(t, random.Graph(t), false)
		var state runstate.Run
		taken := 0
		agree := func() {
			for ; taken < len(w.Records); taken++ {
				if _, err := state.Take(w.Records[taken]); err != nil {
					t.Fatal(err)
				}
			}
			pending, _ := state.Unclosed(simulate.Epoch)
			if got, want := jsonv.Encode(pending), jsonv.Encode(w.Machine.Pending()); !bytes.Equal(got, want) {
				t.Fatalf("the fold has %s, and the Machine %s", got, want)
			}
			open += len(pending)
		}
		for range 3 {
			w.Trouble()
			agree()
		}
		w.Finish()
		if agree(); len(state.Calls) > 0 || state.Result.Status != w.Result.Status {
			t.Fatalf("at the end, calls %v are in flight, and the result is %+v", state.Calls, state.Result)
		}
		for node, v := range state.Nodes {
			if v.Running != 0 || v.Asking != 0 {
				t.Fatalf("at the end, node %s has %+v", node, v)
			}
		}
	})
	if open == 0 {
		t.Error("no request was open at any comparison")
	}
}

func TestARequestEndsWithItsDeadlineOrTheSeal(t *testing.T) {
	deadline := time.Unix(1e9, 0)
	var state runstate.Run
	if _, err := state.Take(record.New(record.KindRequestOpened, approval.Request{ID: "q", ExpiresAt: &deadline})); err != nil {
		t.Fatal(err)
	}
	if v := state.View(runstate.Summary{}, deadline.Add(-time.Second)); len(v.Pending) != 1 || v.Expired != nil {
		t.Errorf("before the deadline: %+v", v)
	}
	if v := state.View(runstate.Summary{}, deadline); len(v.Pending) != 0 || len(v.Expired) != 1 {
		t.Errorf("at the deadline: %+v", v)
	}
	if _, err := state.Take(record.Seal(attest.Seal{Status: "failed", Error: "terminated"}, "", deadline)); err != nil {
		t.Fatal(err)
	}
	if v := state.View(runstate.Summary{}, deadline); v.Expired != nil || v.Error != "terminated" || state.Request("q").Outcome != record.Withdrawn {
		t.Errorf("after the seal: %+v", v)
	}
}

func TestContentsOfAnotherShapeAreAnError(t *testing.T) {
	var state runstate.Run
	if _, err := state.Take(record.New(record.KindDecision, []int{1})); err == nil || len(state.Decisions) > 0 {
		t.Errorf("decisions %v, error %v", state.Decisions, err)
	}
}
