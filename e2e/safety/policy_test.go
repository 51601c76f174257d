package safety_test

import (
	"strings"
	"testing"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

func TestQuorumCountsPeopleWithTheRole(t *testing.T) {
	t.Parallel()
	c := rostered(t)
	s := c.scene(t, direct("approval: {role: finance, quorum: 2}"))
	r := s.ask()
	respelt := c.alice
	respelt.Name = "Alice@Example.com "

	s.sign("approve", r, c.carol).Want(t, 1, "finance")
	s.sign("reject", r, c.carol).Want(t, 1, "finance")
	s.sign("approve", r, c.alice).Want(t, 0)
	for _, again := range []e2etest.Person{c.alice, respelt, c.alias} {
		s.sign("approve", r, again).Want(t, 1, approval.ErrAlreadyApproved.Error())
	}
	s.stillWaits(r, 1)

	s.sign("approve", r, c.bob).Want(t, 0)
	s.endsSignedBy(c.alice.Name, c.bob.Name)
	s.refunded(refundArgs("ORD-1", 80))
}

func TestRoleOrQuorumWithNoRosterDoesNotLoad(t *testing.T) {
	t.Parallel()
	for _, rule := range []string{"approval: {role: finance}", "approval: {quorum: 2}"} {
		s := open(t).scene(t, direct(rule))
		s.starter(s.runArgs()...).Want(t, 2, "roster")
		s.refunded()
	}
}

func TestUnansweredRequestExpires(t *testing.T) {
	t.Parallel()
	s := open(t).scene(t, direct("approval: {expires: 1s}"))
	s.starter(s.runArgs()...) // it may or may not be in time to see the request
	equal(t, "decisions", len(s.ends(record.Expired).Decisions), 0)
	s.decide("approve", s.asked()[0], "alice").Want(t, 1, approval.ErrExpired.Error())
	s.refunded()
}

func TestEditedArgumentsAreCheckedAndTheModelIsTold(t *testing.T) {
	t.Parallel()
	s := open(t).scene(t, agent(), calls(refund("ORD-1", 80)), done)
	r := s.ask()
	s.decide("approve", r, "alice", "--args", `{"order":"ORD-1","amount":"all"}`).Want(t, 1, "amount")
	s.decide("approve", r, "alice", "--args", `{"order":"ORD-1","amount":1,"tool":"lookup"}`).Want(t, 1, "tool")
	equal(t, "a change of tool", s.refuses(strings.Replace(plainApproval(r.ID, "alice"), "{", `{"tool":"lookup",`, 1)).Code, "malformed")
	s.stillWaits(r, 0)

	s.approve(r, "--args", refundArgs("ORD-1", 40))
	s.ends(record.Completed)
	s.refunded(refundArgs("ORD-1", 40))
	s.tools.Want(t, "/lookup", 0)
	holds(t, "the answer to the model", s.told(1), "[EMAIL_", "changed the arguments to "+refundArgs("ORD-1", 40))
}

func TestEditStartsTheQuorumAgain(t *testing.T) {
	t.Parallel()
	c := rostered(t)
	s := c.scene(t, direct(`approval: {when: "args.amount > 50", quorum: 2}`, "editable: true"))
	first := s.ask()
	s.sign("approve", first, c.alice).Want(t, 0)
	s.sign("approve", first, c.bob, "--args", refundArgs("ORD-1", 9000)).Want(t, 0)

	second := s.stillWaits(s.next(first), 1)
	equal(t, "the first approval", second.Approvals[0].By, c.bob.Name)
	s.sign("approve", first, c.carol).Want(t, 1, approval.ErrAlreadyResolved.Error())
	s.sign("approve", second, c.bob).Want(t, 1, approval.ErrAlreadyApproved.Error())
	s.refunded()

	s.sign("approve", second, c.alice).Want(t, 0)
	s.ends(record.Completed)
	s.refunded(refundArgs("ORD-1", 9000))
}

func TestChangesToTheRosterReachAWaitingRun(t *testing.T) {
	t.Parallel()
	c := rostered(t)
	h := e2etest.NewHome(t)
	roster := h.Roster(t, c.alice, c.bob, c.carol, c.sam)
	s := newStage(t, h).scene(t, direct("approval: {quorum: 2}"))
	r := s.ask(c.sam.As()...)
	s.sign("approve", r, c.alice).Want(t, 0)

	h.Roster(t, c.bob, c.carol)
	s.sign("reject", r, c.alice).Want(t, 1, "not on the roster")
	s.sign("approve", r, c.bob).Want(t, 0)
	equal(t, "the approval that stands", s.stillWaits(r, 1).Approvals[0].By, c.bob.Name)

	// A roster that cannot be read backs nobody.
	signal := s.print("approve", r, c.carol)
	good := h.Read(t, roster)
	h.Write(t, roster, "carol: {keys: [")
	s.refuses(signal)
	s.refuses(plainApproval(r.ID, c.carol.Name))
	h.Write(t, roster, good)
	s.stillWaits(r, 1)

	s.signal(signal)
	s.ends(record.Completed)
	s.refunded(refundArgs("ORD-1", 80))
}

func TestTightenedRuleReachesAWaitingRun(t *testing.T) {
	t.Parallel()
	c := rostered(t)
	s := c.scene(t, direct())
	r := s.ask()
	s.write(direct("approval: {role: finance, quorum: 2}"))
	s.sign("approve", r, c.carol).Want(t, 1, "finance")
	s.sign("approve", r, c.alice).Want(t, 0)
	equal(t, "the quorum", s.stillWaits(r, 1).Quorum, 2)

	// Loosening it again does not.
	s.write(direct("approval: never"))
	s.sign("approve", r, c.carol).Want(t, 1, "finance")
	s.stillWaits(r, 1)
	s.sign("approve", r, c.bob).Want(t, 0)
	s.ends(record.Completed)
	s.refunded(refundArgs("ORD-1", 80))
	if len(s.Events(t, s.run, record.KindPolicyRead)) == 0 {
		t.Error("the chain does not say that the rule changed")
	}
}
