package safety_test

import (
	"fmt"
	"os"

	commonpb "go.temporal.io/api/common/v1"
	sdkpb "go.temporal.io/api/sdk/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

// These reach the test's own server directly, as its other clients can.

func (s *scene) temporal() client.Client { return s.worker.Temporal(s.t) }

// typed is a payload as tctl and the web UI send it: the bytes, labelled JSON.
func typed(data string) converter.RawValue {
	return converter.NewRawValue(&commonpb.Payload{Metadata: map[string][]byte{"encoding": []byte("json/plain")}, Data: []byte(data)})
}

func plainApproval(request, name string) string {
	return fmt.Sprintf(`{"request":%q,"decision":"approve","by":%q}`, request, name)
}

func (s *scene) signal(data string) {
	s.t.Helper()
	e2etest.Must(s.t, s.temporal().SignalWorkflow(e2etest.Context(s.t), s.run, "", wire.ApprovalSignal, typed(data)))
}

// refuses sends a signal, and returns its refusal as starter show has it.
func (s *scene) refuses(data string) approval.Refusal {
	s.t.Helper()
	before := len(s.Show(s.t, s.run).Refused)
	s.signal(data)
	return s.await("a refusal", func(v e2etest.View) bool { return len(v.Refused) > before }).Refused[before]
}

// details is the text that the web UI shows on the run's page.
func (s *scene) details() string {
	s.t.Helper()
	answer, err := s.temporal().QueryWorkflow(e2etest.Context(s.t), s.run, "", "__temporal_workflow_metadata")
	e2etest.Must(s.t, err)
	var metadata sdkpb.WorkflowMetadata
	e2etest.Must(s.t, answer.Get(&metadata))
	return metadata.GetCurrentDetails()
}

// byHand starts the run's workflow with no help from starter.
func (s *scene) byHand(input string) client.WorkflowRun {
	s.t.Helper()
	options := client.StartWorkflowOptions{ID: s.run, TaskQueue: "paraph", WorkflowExecutionErrorWhenAlreadyStarted: true}
	run, err := s.temporal().ExecuteWorkflow(e2etest.Context(s.t), options, wire.RunWorkflow, typed(input))
	e2etest.Must(s.t, err)
	return run
}

// fails waits for an execution to fail, and returns why.
func (s *scene) fails(run client.WorkflowRun) *wire.Fault {
	s.t.Helper()
	ctx := e2etest.Context(s.t)
	err := run.Get(ctx, nil)
	if err == nil || ctx.Err() != nil || os.IsTimeout(err) {
		s.t.Fatalf("the execution did not fail: %v", err)
	}
	return wire.FaultOf(err)
}

// cli runs the temporal CLI against the scene's server.
func (s *scene) cli(args ...string) e2etest.Result {
	s.t.Helper()
	args = append(args, "--workflow-id", s.run, "--address", s.worker.Address, "--namespace", s.worker.Namespace)
	return s.Run(s.t, e2etest.Need(s.t, "temporal"), args...).Want(s.t, 0)
}
