package safety_test

import (
	"fmt"
	"testing"

	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

const withPIN = `
name: $NAME
channels: {pin: {type: string, noLog: true}, till: {type: number}}
start: ask
nodes:
  ask: {gate: {subject: Open the till?}}
`

// again asks for the scene's run once more, from another machine.
func (s *scene) again(h *e2etest.Home, flags ...string) e2etest.Result {
	s.t.Helper()
	return h.Starter(s.t, append([]string{"run", s.run, "--id", s.run, "--as", startedBy, "--no-wait"}, flags...)...)
}

func (s *scene) learnsNothing(h *e2etest.Home, flags ...string) {
	s.t.Helper()
	right, wrong := s.again(h, append(flags, "--set", "pin=4711")...), s.again(h, append(flags, "--set", "pin=4712")...)
	right.Want(s.t, 2, "masked input", "starter wait "+s.run)
	equal(s.t, "the answer to a wrong guess", wrong.Want(s.t, 2).Output(), right.Output())
}

func (s *scene) joins(h *e2etest.Home, same, other string, flags ...string) {
	s.t.Helper()
	s.again(h, append(flags, "--set", same)...).Want(s.t, 3, "joins it")
	s.again(h, append(flags, "--set", other)...).Want(s.t, 2, "another graph or input")
}

func TestAGuessAtAnInputLearnsNothing(t *testing.T) {
	t.Parallel()
	s := open(t).scene(t, withPIN)
	laptop := e2etest.NewHome(t, s.worker.Env()...)
	s.ask("--set", "pin=4711")
	s.learnsNothing(laptop)
	s.learnsNothing(laptop, "--key", e2etest.NewPerson(t, "eve").KeyFile)
	s.joins(s.Home, "pin=4711", "pin=4712")

	// An input that anyone can read is compared for anyone.
	plain := open(t).scene(t, withPIN)
	plain.ask("--set", "till=1")
	plain.joins(laptop, "till=1", "till=2")

	signed, key := open(t).scene(t, withPIN), e2etest.NewPerson(t, startedBy).KeyFile
	signed.ask("--set", "pin=4711", "--key", key)
	signed.joins(laptop, "pin=4711", "pin=4712", "--key", key)
}

func TestARefusedSignalConfirmsNoGuess(t *testing.T) {
	t.Parallel()
	s := open(t).scene(t, `{name: $NAME, channels: {to: {type: string}}, start: ask, nodes: {ask: {gate: {subject: "Write to {{ to }}?"}}}}`)
	r := s.ask("--set", "to=marta@customer.example")
	masked := placeholder.All(string(s.Events(t, s.run, record.KindStarted)[0].Data))[0]
	for _, sender := range [][2]string{{startedBy, "reject"}, {"eve", "happened"}, {masked, "reject"}} {
		s.refuses(fmt.Sprintf(`{"request":%q,"by":%q,"decision":%q,"reason":"guess marta@customer.example"}`, r.ID, sender[0], sender[1]))
	}
	holds(t, "history", s.history(), masked, "guess marta@")
	lacks(t, "history", s.history(), "guess "+masked)
}

func TestSamplesPastedAsTheyAreDecideNothing(t *testing.T) {
	t.Parallel()
	s := open(t).scene(t, direct())
	r := s.ask()
	for _, name := range []string{"you@example.com", " You@Example.com", "your name", "NAME"} {
		holds(t, "the refusal", s.refuses(plainApproval(r.ID, name)).Message, "put your own in its place")
		s.decide("approve", r, name).Want(t, 2, "put your own in its place")
		equal(t, "the printed signal", s.decide("approve", r, name, "--print").Want(t, 2).Stdout, "")
	}
	s.stillWaits(r, 0)
}
