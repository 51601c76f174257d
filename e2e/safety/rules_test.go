package safety_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/runs"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

// another is a further run of the scene's graph.
func (s *scene) another() *scene {
	next := *s
	next.run = "run-" + word()
	return &next
}

func (s *scene) explain(order string, amount int) runs.Explanation {
	s.t.Helper()
	return decode[runs.Explanation](s.t, s.starter("explain", s.graph, "refund", "--args", refundArgs(order, amount), "--json").Want(s.t, 0).Stdout)
}

func TestNewTotalCountsEarlierCallsButNotRefusedOnes(t *testing.T) {
	t.Parallel()
	s := open(t).scene(t, direct("approval: never"))
	s.start(record.Completed, "--set", "amount=60")
	s.tools.Reply("/refund", http.StatusUnprocessableEntity, `{}`)
	s.another().start(record.Failed, "--set", "amount=500")
	s.tools.Handle("/refund", nil)

	s.write(direct("approval: {total: {of: args.amount, over: 100}}"))
	fits := s.another()
	fits.start(record.Completed, "--set", "amount=40")
	fits.ends(record.Completed)
	over := s.another()
	r := over.ask("--set", "amount=1")
	s.tools.Want(t, "/refund", 3)
	over.approve(r)
	over.ends(record.Completed)
	s.tools.Want(t, "/refund", 4)
}

func TestCallThatDidNotHappenStopsCounting(t *testing.T) {
	t.Parallel()
	s := open(t).scene(t, direct("approval: {total: {per: args.order, over: 1}, deny: Paid already.}"))
	s.tools.Handle("/refund", hangUp)
	outcome := s.ask()
	equal(t, "the kind of request", outcome.Kind, approval.KindOutcome)
	s.tools.Handle("/refund", nil)
	// While it is in doubt, it counts.
	s.another().start(record.Rejected)

	s.decide("resolve", outcome, "bob", "--not-happened").Want(t, 0)
	s.approve(s.next(outcome))
	s.ends(record.Completed)
	s.tools.Want(t, "/refund", 2)

	third := s.another()
	third.start(record.Rejected)
	third.ends(record.Rejected)
	holds(t, "the chain", third.chain(), "Paid already.")
	s.tools.Want(t, "/refund", 2)
}

func TestExplainReadsTodaysTotalsAndCallsNothing(t *testing.T) {
	t.Parallel()
	s := open(t).scene(t, direct("approval:",
		"  - {total: {per: args.order, over: 1}, deny: Paid already.}",
		"  - {total: {of: args.amount, over: 100}, why: Over budget.}"))
	s.start(record.Completed)

	free := s.explain("ORD-2", 20)
	equal(t, "up to the limit", free.Outcome, "free")
	equal(t, "its rules", len(free.Rules), 0)

	ask := s.explain("ORD-2", 21)
	equal(t, "past the limit", ask.Outcome, "ask")
	equal(t, "its rules", len(ask.Rules), 1)
	equal(t, "the rule", ask.Rules[0].Rule, 2)
	equal(t, "why", ask.Rules[0].Why, "Over budget.")
	equal(t, "the total so far", ask.Rules[0].Total.Before, "80")

	deny := s.explain("ORD-1", 21)
	equal(t, "the same order", deny.Outcome, "deny")
	equal(t, "its rules", len(deny.Rules), 2)
	equal(t, "the reason", deny.Rules[0].Deny, "Paid already.")
	s.refunded(refundArgs("ORD-1", 80))
}

func TestEscalationNotifiesAgainAndLetsAnotherRoleDecide(t *testing.T) {
	t.Parallel()
	hook := e2etest.NewTools(t)
	h := e2etest.NewHome(t, "PARAPH_NOTIFY_URL="+hook.URL+"/hook")
	sam, cfo := e2etest.NewPerson(t, startedBy), e2etest.NewPerson(t, "carol@example.com", "cfo")
	h.Roster(t, sam, cfo, e2etest.NewPerson(t, "alice@example.com", "finance"))
	st := newStage(t, h)
	st.key = sam.KeyFile

	// The refusal has a request of its own, so that it races no clock.
	early := st.scene(t, direct("approval: {role: finance, escalate: {after: 4h, role: cfo}}"))
	r := early.ask()
	early.sign("approve", r, cfo).Want(t, 1, "finance")
	early.stillWaits(r, 0)
	hook.Await(t, "/hook", 1)

	late := st.scene(t, direct("approval: {role: finance, escalate: {after: 2s, role: cfo}}"))
	r = late.ask()
	for _, post := range hook.Await(t, "/hook", 3)[1:] {
		holds(t, "the notification", decode[struct{ Text string }](t, post.Body).Text, r.ID, "cfo")
	}
	late.sign("approve", r, cfo).Want(t, 0)
	late.endsSignedBy(cfo.Name)
	late.refunded(refundArgs("ORD-1", 80))
}

func TestLapsedNameDecidesNothingNewAndItsPastVerifies(t *testing.T) {
	t.Parallel()
	h := e2etest.NewHome(t)
	sam, alice := e2etest.NewPerson(t, startedBy), e2etest.NewPerson(t, "alice@example.com", "finance")
	bob := e2etest.NewPerson(t, "bob@example.com", "finance")
	roster := h.Roster(t, alice, bob, sam)
	st := newStage(t, h)
	st.key = sam.KeyFile
	past := st.scene(t, direct("approval: {role: finance}"))
	past.sign("approve", past.ask(), alice).Want(t, 0)
	past.endsSignedBy(alice.Name)
	past.starter("export", past.run, "-o", "past.json").Want(t, 0)

	s := st.scene(t, direct("approval: {role: finance}"))
	r := s.ask()
	until := time.Now().UTC().Format(time.RFC3339Nano)
	h.Write(t, "approvers.yaml", strings.Replace(h.Read(t, roster), "{", `{until: "`+until+`", `, 1))
	s.sign("approve", r, alice).Want(t, 1, "roster")
	s.stillWaits(r, 0)
	s.sign("approve", r, bob).Want(t, 0)
	s.endsSignedBy(bob.Name)

	key := strings.TrimSpace(s.starter("key").Want(t, 0).Stdout)
	h.Verify(t, "past.json", "--key", key, "--approvers", roster, "--require-signed").Want(t, 0)
}
