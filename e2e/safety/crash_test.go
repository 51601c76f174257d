package safety_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

// alone gives a scene a worker of its own to kill. One that hosts the server takes
// it down too. Otherwise it uses the shared server, on a task queue of its own.
func alone(t *testing.T, hosts bool, source string, model *modeltest.Server) *scene {
	t.Helper()
	h := e2etest.NewHome(t)
	if !hosts {
		h = h.With(append(open(t).worker.Env(), "PARAPH_TASK_QUEUE="+word(), "PARAPH_APPROVERS=none")...)
	}
	s := (&stage{Home: h}).sceneWith(t, source, model)
	s.graph = s.run
	s.restart()
	return s
}

func (s *scene) restart() {
	s.t.Helper()
	s.worker = s.Worker(s.t, s.run+".yaml")
}

// eachCrash runs a test with and without the server dying too.
func eachCrash(t *testing.T, test func(t *testing.T, hosts bool)) {
	t.Parallel()
	for name, hosts := range map[string]bool{"with the server": true, "worker only": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, hosts)
		})
	}
}

func TestKillBeforeTheCall(t *testing.T) {
	eachCrash(t, func(t *testing.T, hosts bool) {
		s := alone(t, hosts, direct(), modeltest.New(t))
		r := s.ask()
		s.worker.Kill()
		s.restart()
		s.stillWaits(r, 0)
		s.approve(r)
		s.ends(record.Completed)
		s.refunded(refundArgs("ORD-1", 80))
	})
}

func TestKillDuringTheCall(t *testing.T) {
	eachCrash(t, func(t *testing.T, hosts bool) {
		s := alone(t, hosts, agent(), modeltest.New(t, calls(refund("ORD-1", 80)), done))
		s.tools.Hold("/refund")
		r := s.ask()
		s.approve(r)
		s.tools.Await(t, "/refund", 1)
		s.worker.Kill()
		s.tools.Handle("/refund", nil) // a second call would succeed at once
		s.restart()

		outcome := s.doubted(r)
		s.decide("approve", r, "bob").Want(t, 1, approval.ErrAlreadyResolved.Error())
		s.decide("resolve", outcome, "bob", "--happened").Want(t, 0)
		s.ends(record.Completed)
		s.refunded(refundArgs("ORD-1", 80))
		holds(t, "the answer to the model", s.told(1), "bob", "took effect")
	})
}

func TestKillDuringAnIdempotentCall(t *testing.T) {
	t.Parallel()
	s := alone(t, false, direct("idempotent: true"), modeltest.New(t))
	s.tools.Hold("/refund")
	s.approve(s.ask())
	s.tools.Await(t, "/refund", 1)
	s.worker.Kill()
	s.tools.Handle("/refund", nil)
	s.restart()

	s.ends(record.Completed)
	sent := s.tools.Want(t, "/refund", 2)
	if key := sent[0].Header.Get("Idempotency-Key"); key == "" || key != sent[1].Header.Get("Idempotency-Key") {
		t.Errorf("the two attempts have different keys: %v", sent)
	}
	equal(t, "requests", len(s.asked()), 1)
}

func TestKillAfterTheCall(t *testing.T) {
	eachCrash(t, func(t *testing.T, hosts bool) {
		model := modeltest.NewFunc(t, func(r modeltest.Request) modeltest.Reply {
			if r.Index == 0 {
				return calls(refund("ORD-1", 80))
			}
			if r.Index == 1 {
				<-r.Done
			}
			return done
		})
		s := alone(t, hosts, agent(), model)
		s.tools.Reply("/refund", http.StatusOK, `{"receipt":"R-7"}`)
		s.approve(s.ask())
		e2etest.Eventually(t, "the model call after the refund", func() bool { return len(model.Requests()) > 1 })
		s.worker.Kill()
		s.restart()

		s.ends(record.Completed)
		s.refunded(refundArgs("ORD-1", 80))
		holds(t, "the answer to the model", s.told(2), "R-7")
		equal(t, "requests", len(s.asked()), 1)
	})
}

// Many calls are under way when the worker dies, so the kill finds them at every
// stage: granted, claimed, sent, answered and recorded. A person then settles each
// doubt truthfully, from the tool's own count, and every order is paid exactly once.
func TestKillAmongManyCalls(t *testing.T) {
	eachCrash(t, func(t *testing.T, hosts bool) {
		const orders = 24
		var wanted []modeltest.Call
		for i := range orders {
			wanted = append(wanted, refund("ORD-1", i))
		}
		s := alone(t, hosts, agent(), modeltest.New(t, calls(wanted...), done))
		s.start(record.Waiting)
		pending := s.await("every request", func(v e2etest.View) bool { return len(v.Pending) == orders }).Pending
		victim := s.worker
		s.tools.Handle("/refund", func(http.ResponseWriter, *http.Request) {
			if s.tools.Count("/refund") > orders/3 {
				victim.Kill()
			}
		})
		for _, r := range pending {
			if !victim.Exited() {
				ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
				// The server may die under it. What is lost is still pending afterwards.
				_ = s.temporal().SignalWorkflow(ctx, s.run, "", wire.ApprovalSignal, typed(plainApproval(r.ID, "alice")))
				cancel()
			}
		}
		victim.Wait(t)
		s.tools.Handle("/refund", nil)
		s.restart()

		paid := func(args string) (n int) {
			for _, c := range s.tools.Calls("/refund") {
				if c.Body == args {
					n++
				}
			}
			return n
		}
		answered := map[string]bool{}
		s.await("every call to be settled", func(v e2etest.View) bool {
			for _, r := range v.Pending {
				if answered[r.ID] {
					continue
				}
				answered[r.ID] = true
				signal := plainApproval(r.ID, "alice")
				if r.Kind == approval.KindOutcome {
					answer := approval.NotHappened
					if paid(compact(t, r.Args)) > 0 {
						answer = approval.Happened
					}
					signal = strings.Replace(signal, `"approve"`, `"`+string(answer)+`"`, 1)
				}
				s.signal(signal)
			}
			return v.Sealed
		})
		s.ends(record.Completed)
		for _, c := range wanted {
			equal(t, "payments of "+c.Args, paid(c.Args), 1)
		}
	})
}

func TestLateApprovalIsRefusedThoughNoWorkerSawTheDeadline(t *testing.T) {
	t.Parallel()
	s := alone(t, false, direct("approval: {expires: 5s}"), modeltest.New(t))
	s.starter(s.runArgs()...)
	s.worker.Kill()
	r := s.asked()[0]
	e2etest.Eventually(t, "the deadline", func() bool { return time.Now().After(*r.ExpiresAt) })
	if !s.Show(t, s.run).Sealed {
		late := open(t).worker.Temporal(t)
		e2etest.Must(t, late.SignalWorkflow(e2etest.Context(t), s.run, "", wire.ApprovalSignal, typed(plainApproval(r.ID, "alice"))))
	}
	s.restart()
	equal(t, "decisions", len(s.ends(record.Expired).Decisions), 0)
	s.refunded()
}
