// Package safety_test holds the built commands to two promises: no approval, no
// effect; and a run never holds a sensitive value. Effects are counted where they
// land, at the tool's server, and never taken from Paraph's own account.
package safety_test

import (
	"flag"
	"testing"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

func TestMain(m *testing.M) {
	// These tests mostly wait for timers, so more can run at once than there are cores.
	_ = flag.Set("test.parallel", "4")
	e2etest.Main(m)
}

// stage is a home with a running worker.
type stage struct {
	*e2etest.Home
	worker *e2etest.Worker
	// key, if set, signs the starts.
	key string
}

// idle gives a worker something to serve. Tests bring their own graphs.
const idle = `
name: idle
start: ask
nodes:
  ask: {gate: {subject: Continue}}
`

func newStage(t testing.TB, h *e2etest.Home) *stage {
	t.Helper()
	return &stage{Home: h, worker: h.Worker(t, h.Write(t, "idle.yaml", idle))}
}

// open has no roster, so names are taken on trust.
var open = e2etest.Shared(func(t testing.TB) *stage { return newStage(t, e2etest.NewHome(t)) })

// company has a roster that no test changes.
type company struct {
	*stage
	alice, bob e2etest.Person // in finance
	alias      e2etest.Person // another name for alice's key
	carol, sam e2etest.Person // with no role; sam starts the runs
}

var rostered = e2etest.Shared(func(t testing.TB) *company {
	c := &company{
		alice: e2etest.NewPerson(t, "alice@example.com", "finance"),
		bob:   e2etest.NewPerson(t, "bob@example.com", "finance"),
		carol: e2etest.NewPerson(t, "carol@example.com"),
		sam:   e2etest.NewPerson(t, startedBy),
	}
	c.alias = c.alice
	c.alias.Name = "a.smith@example.com"
	h := e2etest.NewHome(t)
	h.Roster(t, c.alice, c.alias, c.bob, c.carol, c.sam)
	c.stage = newStage(t, h)
	c.key = c.sam.KeyFile
	return c
})
