package workflows

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/ground/sign"
)

// stubs stands in for the activities, and keeps the chain that their batches make.
type stubs struct {
	*testsuite.TestWorkflowEnvironment
	t *testing.T
	// failure fails the admission. checkErr is the error of each check that is not abandoned.
	failure  *record.Failure
	checkErr error

	mu    sync.Mutex
	chain []record.Record
	open  []string
	calls int
	seal  wire.Sealing
}

func stub[In, Out any](s *stubs, name string, do func(context.Context, In) (Out, error)) {
	s.RegisterActivityWithOptions(do, activity.RegisterOptions{Name: name})
}

// newStubs serves a graph that starts at the node a.
func newStubs(t *testing.T, nodes string) *stubs {
	def, err := graph.Parse("g.yaml", []byte(`{name: g, tools: {free: {exec: [x], approval: never}, gated: {exec: [x]}}, start: a, nodes: {`+nodes+`}}`))
	if err != nil {
		t.Fatal(err)
	}
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(slog.New(slog.DiscardHandler))
	s := &stubs{TestWorkflowEnvironment: suite.NewTestWorkflowEnvironment(), t: t}
	s.SetWorkerOptions(worker.Options{DeadlockDetectionTimeout: time.Hour}).SetTestTimeout(time.Minute)
	Register(s, struct{ wire.Directory }{})
	answer := func(job wire.Job) record.Answer {
		if job.Command == nil {
			job.Command = job.Batch.Records[len(job.Batch.Records)-1].Data
		}
		return record.Read[record.Answer](record.Record{Data: job.Command})
	}
	stub(s, wire.AdmitActivity, func(ctx context.Context, _ wire.Start) (wire.Admitted, error) {
		return wire.Admitted{Execution: activity.GetInfo(ctx).WorkflowExecution.RunID, Failure: s.failure, Started: record.Started{
			Machine: record.Version, Run: "run-1", StartedBy: "sam", Assurance: approval.Asserted, Graph: jsonv.Encode(def), Nonce: "nonce",
		}}, nil
	})
	stub(s, wire.CheckActivity, func(_ context.Context, job wire.Job) (wire.Done, error) {
		if !job.Abandon && s.checkErr != nil {
			return wire.Done{}, s.checkErr
		}
		return wire.Done{Event: jsonv.Encode(record.ToolChecked{Answer: answer(job)})}, nil
	})
	stub(s, wire.DecideActivity, func(_ context.Context, in wire.Deciding) (wire.Judged, error) {
		signal, _ := sign.Parse(in.Signal)
		vote, err := signal.Verify(sign.Trust{})
		if vote.By == "eve" {
			return wire.Judged{Refusal: new(approval.Refuse(vote.Request, "", time.Time{}, approval.ErrNotAllowed))}, nil
		}
		return wire.Judged{Decided: &record.Decided{Vote: vote}}, err
	})
	stub(s, wire.RecordActivity, func(_ context.Context, job wire.Job) (wire.Done, error) { return s.write(job.Batch, 0), nil })
	stub(s, wire.ToolActivity, func(_ context.Context, job wire.Job) (wire.Done, error) {
		done := s.write(job.Batch, 1)
		done.Event = jsonv.Encode(record.Returned{Answer: answer(job), Value: json.RawMessage(`1`)})
		return done, nil
	})
	stub(s, wire.SealActivity, func(_ context.Context, sealing wire.Sealing) (wire.Done, error) {
		s.seal = sealing
		return s.write(sealing.Batch, 0), nil
	})
	return s
}

// write takes a batch as a ledger does: it may repeat records, but not change one or leave a gap.
func (s *stubs) write(b wire.Batch, calls int) wire.Done {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls += calls
	for i, r := range b.Records {
		switch seq := int(b.After.Next) + i; {
		case seq == len(s.chain):
			s.chain = append(s.chain, r)
		case seq > len(s.chain) || string(jsonv.Encode(s.chain[seq])) != string(jsonv.Encode(r)):
			s.t.Errorf("a %s comes as record %d of a chain of %d", r.Kind, seq, len(s.chain))
		}
	}
	for _, q := range b.Open {
		s.open = append(s.open, q.ID)
	}
	s.open = slices.DeleteFunc(s.open, func(id string) bool { return slices.Contains(b.Closed, id) })
	return wire.Done{Head: wire.Head{Next: b.After.Next + int64(len(b.Records))}}
}

func (s *stubs) count(kind record.Kind) (n int) {
	for _, r := range s.chain {
		if r.Kind == kind {
			n++
		}
	}
	return n
}

func query[A any](s *stubs, name string, args ...any) (a A) {
	value, err := s.QueryWorkflow(name, args...)
	if err == nil {
		err = value.Get(&a)
	}
	if err != nil {
		s.t.Error(err)
	}
	return a
}

// signal sends the open request a signal with these fields, a minute into the run.
func (s *stubs) signal(fields ...string) {
	s.RegisterDelayedCallback(func() {
		id := s.open[0]
		for _, f := range fields {
			s.SignalWorkflow(wire.ApprovalSignal, json.RawMessage(fmt.Sprintf(`{"request":%q,%s}`, id, f)))
		}
	}, time.Minute)
}

// ends runs the workflow, and checks its seal and the number of its tool calls.
func (s *stubs) ends(status record.Status, calls int) error {
	s.t.Helper()
	s.ExecuteWorkflow(wire.RunWorkflow, wire.Start{Graph: "g"})
	if s.seal.Status != status || s.calls != calls || len(s.open) > 0 {
		s.t.Fatalf("sealed as %q with %d calls and %v open, want %s with %d (%v)", s.seal.Status, s.calls, s.open, status, calls, s.GetWorkflowError())
	}
	return s.GetWorkflowError()
}

func TestRecordsAreNumberedWithoutGaps(t *testing.T) {
	s := newStubs(t, `a: {tool: {name: free}, next: b}, b: {each: {in: "[1, 2, 3, 4, 5, 6]", node: c, limit: 3}, next: d}, c: {tool: {name: free}}, d: {tool: {name: free}}`)
	if err := s.ends(record.Completed, 8); err != nil || s.count(record.KindToolCall) != 8 || s.count(record.KindToolReturned) != 8 ||
		s.chain[0].Kind != record.KindStarted || s.chain[len(s.chain)-1].Kind != record.KindFinished {
		t.Errorf("%v, with the chain %s", err, jsonv.Encode(s.chain))
	}
}

const gate = `a: {gate: {subject: Go, expires: 1h}, next: b}, b: {tool: {name: free}}`

func TestEverySignalGetsAReceipt(t *testing.T) {
	signals := []struct {
		fields string
		want   error
	}{
		{`"by":"alice","decision":true`, approval.ErrMalformed},
		{`"by":"sam","decision":"approve"`, approval.ErrSelfApproval},
		{`"by":"eve","decision":"approve"`, approval.ErrNotAllowed},
		{`"by":"alice","decision":"approve"`, nil},
		{`"by":"alice","decision":"approve"`, approval.ErrAlreadyResolved},
	}
	s := newStubs(t, gate)
	var sent []string
	for i, c := range signals {
		sent = append(sent, fmt.Sprintf(`"nonce":"n%d",%s`, i, c.fields))
	}
	s.signal(sent...)
	if err := s.ends(record.Completed, 1); err != nil || s.count(record.KindRefusal) != 4 || s.count(record.KindDecision) != 1 {
		t.Errorf("%v, with the chain %s", err, jsonv.Encode(s.chain))
	}
	for i, c := range signals {
		switch r := query[wire.Receipt](s, wire.ReceiptQuery, fmt.Sprint("n", i)); {
		case r.Next == 0 || (r.Refusal == nil) != (c.want == nil):
			t.Errorf("%s: the receipt is %+v, want %v", c.fields, r, c.want)
		case c.want != nil && (!errors.Is(r.Refusal.Err(), c.want) || s.chain[r.Next-1].Kind != record.KindRefusal):
			t.Errorf("%s: refused with %v, and the receipt ends at a %s", c.fields, r.Refusal.Err(), s.chain[r.Next-1].Kind)
		}
	}
}

func TestAnUnansweredRequestExpires(t *testing.T) {
	s := newStubs(t, gate)
	err := s.ends(record.Expired, 0)
	if took := s.seal.Time.Sub(s.chain[0].Time); err != nil || took.Round(time.Minute) != time.Hour {
		t.Errorf("%v, after %s of workflow time", err, took)
	}
}

func TestCancellationSealsTheRun(t *testing.T) {
	for name, c := range map[string]struct {
		nodes, held string
		pending     int
	}{
		"at a gate":  {nodes: gate, pending: 1},
		"while held": {nodes: `a: {tool: {name: gated}}`, held: "the graph is gone"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStubs(t, c.nodes)
			s.checkErr = temporal.NewApplicationError(c.held, "Unavailable")
			s.RegisterDelayedCallback(func() {
				if held, pending := query[string](s, wire.HeldQuery), query[[]approval.Request](s, wire.PendingQuery); held != c.held || len(pending) != c.pending {
					t.Errorf("the run is held for %q, with %d requests", held, len(pending))
				}
				s.CancelWorkflow()
			}, time.Minute)
			if err := s.ends(record.Cancelled, 0); !temporal.IsCanceledError(err) {
				t.Errorf("the workflow ended with %v", err)
			}
		})
	}
}

func TestAFailedAdmissionIsSealed(t *testing.T) {
	s := newStubs(t, gate)
	s.failure = &record.Failure{Message: "the input is blocked", Code: record.CodeRedactionBlocked}
	err := s.ends(record.Failed, 0)
	if !strings.Contains(fmt.Sprint(err), s.failure.Message) || s.seal.Error != s.failure.Message || s.seal.Code != s.failure.Code || len(s.chain) > 0 {
		t.Errorf("%v, with the seal %+v after %d records", err, s.seal, len(s.chain))
	}
}
