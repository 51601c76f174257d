package safety_test

import (
	"strings"
	"testing"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

// unhosted is a scene with no worker, whose refunds go to ${SHOP} as each command has it.
func unhosted(t *testing.T, policy ...string) *scene {
	s := (&stage{Home: e2etest.NewHome(t)}).scene(t, strings.Replace(direct(policy...), "$TOOLS/refund", "${SHOP}", 1))
	s.Setenv("SHOP", s.tools.URL+"/refund")
	return s
}

func TestApprovalIsBoundToWhereTheCallLeads(t *testing.T) {
	t.Parallel()
	s, production, first, second := unhosted(t, "editable: true"), e2etest.NewTools(t), word(), word()
	asked := s.ask()
	equal(t, "the destination", asked.Destination, s.tools.URL)

	// An edit is an approval too, of the destination that its author was shown.
	s.Setenv("SHOP", production.URL+"/refund?token="+first)
	said := s.decide("approve", asked, "alice", "--args", refundArgs("ORD-1", 40)).Want(t, 0, production.URL).Output()
	again := s.next(asked)
	equal(t, "the new destination", again.Destination, production.URL)
	equal(t, "the token is shown", strings.Contains(said+s.starter("events", s.run).Output(), first), false)
	production.Want(t, "", 0)

	s.Setenv("SHOP", production.URL+"/refund?token="+second)
	s.approve(again)
	s.ends(record.Completed)
	equal(t, "the token", production.Want(t, "", 1)[0].Query.Get("token"), second)
	s.refunded()
}

func TestInterruptedCallIsNotResumedElsewhere(t *testing.T) {
	t.Parallel()
	s, production := unhosted(t, "approval: never", "idempotent: true"), e2etest.NewTools(t)
	s.tools.Hold("/refund")
	host := s.Command(t, "starter", s.runArgs()...)
	e2etest.Must(t, host.Start())
	s.tools.Await(t, "/refund", 1)
	e2etest.Must(t, host.Process.Kill())
	_ = host.Wait() // it was killed

	s.Setenv("SHOP", production.URL+"/refund")
	v := s.expect(s.starter("wait", s.run, "--no-wait", "--json"), record.Waiting)
	equal(t, "the request", v.Request(t).Kind, approval.KindOutcome)
	production.Want(t, "", 0)
}

func TestChangedRoleIsNeededAsWellAsTheOld(t *testing.T) {
	t.Parallel()
	h, alice, lee := e2etest.NewHome(t), e2etest.NewPerson(t, "alice", "finance"), e2etest.NewPerson(t, "lee", "legal")
	sam := e2etest.NewPerson(t, startedBy)
	h.Roster(t, alice, lee, sam)
	s := newStage(t, h).scene(t, direct("approval: {role: finance}"))
	r := s.ask(sam.As()...)
	s.write(direct("approval: {role: legal}"))
	s.sign("approve", r, lee).Want(t, 0, "role finance and one person with the role legal")
	s.stillWaits(r, 1)
	s.sign("approve", r, alice).Want(t, 0)
	s.ends(record.Completed)
	s.refunded(refundArgs("ORD-1", 80))
}

func TestFollowerIsToldWhyARunIsHeld(t *testing.T) {
	t.Parallel()
	// A free call is held in its activity, and a gated one in the check before its request.
	for policy, ending := range map[string]record.Status{"approval: never": record.Completed, "approval: always": record.Cancelled} {
		graph := strings.Replace(direct(policy), "start: pay\nnodes:", "start: look\nnodes:\n  look: {tool: {name: lookup}, next: pay}", 1)
		s := open(t).scene(t, graph)
		release := s.tools.Hold("/lookup")
		follower := s.Start(t, "starter", s.runArgs()...)
		s.tools.Await(t, "/lookup", 1)
		s.write(strings.NewReplacer("name: refund", "name: repay", "  refund:", "  repay:").Replace(graph))
		release()
		follower.Await(t, "may still need the tool refund")
		s.refunded()
		if ending == record.Cancelled {
			s.starter("cancel", s.run)
		} else {
			s.write(graph)
		}
		s.ends(ending)
	}
}

func TestExpiryShowsWithNoWorker(t *testing.T) {
	t.Parallel()
	s := unhosted(t, "approval: {expires: 5s}")
	if s.starter(s.runArgs()...).View(t).Sealed {
		t.Skip("the request expired before its command exited")
	}
	e2etest.Eventually(t, "the request to expire", func() bool { return strings.Contains(s.starter("runs").Stdout, "request expired") })
	s.starter("pending").Want(t, 0, "expired at")
	s.starter("show", s.run).Want(t, 0, "expired at")
	equal(t, "the open requests", len(s.Show(t, s.run).Pending), 0)
}

func TestAGateDoesNotAllowAFreeCallThatHasMoved(t *testing.T) {
	t.Parallel()
	graph := strings.NewReplacer("$TOOLS/refund", "${SHOP}", "start: pay\nnodes:", "start: ask\nnodes:\n  ask: {gate: {subject: Pay}, next: pay}").Replace(direct("approval: never"))
	s, production := (&stage{Home: e2etest.NewHome(t)}).scene(t, graph), e2etest.NewTools(t)
	s.Setenv("SHOP", s.tools.URL+"/refund")
	gate := s.ask()
	s.Setenv("SHOP", production.URL+"/refund")
	s.decide("approve", gate, "alice").Want(t, 0)
	call := s.next(gate)
	equal(t, "the destination", call.Destination, production.URL)
	production.Want(t, "", 0)
	s.approve(call)
	s.ends(record.Completed)
	production.Want(t, "", 1)
}
