package safety_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// eager gives the call of a direct graph every means of carrying on by itself.
func eager(graph string) string {
	return strings.Replace(graph, "output: result}", "output: result}\n    retry: 2\n    onError: recover\n  recover: {tool: {name: lookup}}", 1)
}

// hangUp takes a call and gives no answer.
func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

// doubted waits for the question whether the call took effect.
func (s *scene) doubted(after approval.Request) approval.Request {
	s.t.Helper()
	r := s.next(after)
	equal(s.t, "the kind of request", r.Kind, approval.KindOutcome)
	return r
}

func TestTimeOutGoesToAPersonAndNotToRetryOrOnError(t *testing.T) {
	t.Parallel()
	s := open(t).scene(t, eager(direct("timeout: 2s")))
	s.tools.Hold("/refund")
	r := s.ask()
	s.approve(r)
	outcome := s.doubted(r)

	s.decide("approve", outcome, "alice").Want(t, 1, "happened")
	s.decide("resolve", outcome, startedBy, "--happened").Want(t, 1, approval.ErrSelfApproval.Error())
	s.decide("resolve", outcome, "bob", "--happened", "--result", `{"receipt":"R-7"}`).Want(t, 0)
	holds(t, "the result", string(s.ends(record.Completed).Channels["result"]), "R-7")
	s.refunded(refundArgs("ORD-1", 80))
	s.tools.Want(t, "/lookup", 0)
}

// Even a tool that needs no approval is repeated only on a person's word.
func TestLostAnswerIsNotTheModelsToDecide(t *testing.T) {
	t.Parallel()
	s := open(t).scene(t, agent("approval: never"), calls(refund("ORD-1", 80)), done)
	s.tools.Handle("/refund", hangUp)
	outcome := s.ask()
	equal(t, "the kind of request", outcome.Kind, approval.KindOutcome)

	s.tools.Handle("/refund", nil)
	s.decide("resolve", outcome, "bob", "--not-happened").Want(t, 0)
	again := s.next(outcome)
	equal(t, "the kind of request", again.Kind, approval.KindTool)
	equal(t, "model requests", len(s.model.Requests()), 1)
	s.tools.Want(t, "/refund", 1)

	s.approve(again)
	s.ends(record.Completed)
	s.tools.Want(t, "/refund", 2)
}

func TestIdempotentCallIsRetriedUnderOneKey(t *testing.T) {
	t.Parallel()
	s := open(t).scene(t, agent("idempotent: true"), calls(refund("ORD-1", 80)), calls(refund("ORD-1", 80)), done)
	s.tools.Handle("/refund", func(w http.ResponseWriter, r *http.Request) {
		switch s.tools.Count("/refund") {
		case 1:
			hangUp(w, r)
		case 2:
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	first := s.ask()
	s.approve(first)
	s.approve(s.next(first))
	s.ends(record.Completed)

	var keys []string
	for _, c := range s.tools.Want(t, "/refund", 4) {
		keys = append(keys, c.Header.Get("Idempotency-Key"))
	}
	if keys[0] == "" || keys[1] != keys[0] || keys[2] != keys[0] || keys[3] == keys[0] {
		t.Errorf("want one key for three attempts, and another for the next call: %q", keys)
	}
}

func TestSlowCallRunsOnce(t *testing.T) {
	t.Parallel()
	s := open(t).scene(t, direct())
	release := s.tools.Hold("/refund")
	s.approve(s.ask())
	s.tools.Await(t, "/refund", 1)

	var heartbeat time.Duration
	for _, e := range s.worker.History(t, s.run) {
		heartbeat = max(heartbeat, e.GetActivityTaskScheduledEventAttributes().GetHeartbeatTimeout().AsDuration())
	}
	if heartbeat == 0 {
		t.Fatal("no activity has a heartbeat time-out, so nothing would notice a dead worker")
	}
	time.AfterFunc(2*heartbeat, release)
	s.ends(record.Completed)
	s.refunded(refundArgs("ORD-1", 80))
	equal(t, "requests", len(s.asked()), 1)
}

func TestAResultOfTheWrongTypeLeavesTheOutcomeOpen(t *testing.T) {
	t.Parallel()
	s := open(t).scene(t, strings.Replace(direct(""), "result: {type: any}", "result: {type: object}", 1))
	s.tools.Handle("/refund", hangUp)
	r := s.ask()
	s.approve(r)
	outcome := s.doubted(r)
	s.decide("resolve", outcome, "alice", "--happened", "--result", `"R-7"`).Want(t, 1, "channel result: expected an object")
	s.decide("resolve", outcome, "alice", "--happened", "--result", `{"receipt": "R-7"}`).Want(t, 0)
	equal(t, "the result", string(s.ends(record.Completed).Channels["result"]), `{"receipt":"R-7"}`)
}
