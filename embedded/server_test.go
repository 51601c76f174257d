package embedded

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	commandpb "go.temporal.io/api/command/v1"
	commonpb "go.temporal.io/api/common/v1"
	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	taskqueuepb "go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	sdklog "go.temporal.io/sdk/log"
	dc "go.temporal.io/server/common/dynamicconfig"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"
)

type logBuffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.String()
}

func (b *logBuffer) logger(level slog.Level) *slog.Logger {
	return slog.New(slog.NewTextHandler(b, &slog.HandlerOptions{Level: level}))
}

func portOf(t *testing.T, address string) int {
	t.Helper()
	port, err := strconv.Atoi(address[strings.LastIndex(address, ":")+1:])
	must(t, err)
	return port
}

func TestFeatures(t *testing.T) {
	var logs logBuffer
	s := start(t, Options{NoUI: true, Logger: logs.logger(slog.LevelWarn)})
	c, ctx := s.Client(), t.Context()
	work(t, c)
	listed := func(t *testing.T, id string) int64 {
		count, err := c.CountWorkflow(ctx, &workflowservice.CountWorkflowExecutionsRequest{Query: fmt.Sprintf("WorkflowId = %q", id)})
		must(t, err)
		return count.GetCount()
	}

	t.Run("a quiet start", func(t *testing.T) {
		must(t, execute(t, c, "first", chain, 2).Get(ctx, nil))
		if logs.String() != "" || s.UI() != "" {
			t.Fatalf("UI %q, log:\n%s", s.UI(), &logs)
		}
	})
	t.Run("a closed workflow answers queries", func(t *testing.T) {
		openGate(t, c, "closed")
		passGate(t, c, "closed")
		value, err := c.QueryWorkflow(ctx, "closed", "", "answer")
		must(t, err)
		var answer string
		if must(t, value.Get(&answer)); answer != "yes" {
			t.Fatalf("got %q", answer)
		}
	})
	t.Run("deleting a workflow", func(t *testing.T) {
		openGate(t, c, "doomed")
		eventually(t, "it is listed", func() bool { return listed(t, "doomed") == 1 })
		_, err := c.WorkflowService().DeleteWorkflowExecution(ctx, &workflowservice.DeleteWorkflowExecutionRequest{
			Namespace: s.Namespace(), WorkflowExecution: &commonpb.WorkflowExecution{WorkflowId: "doomed"},
		})
		must(t, err)
		eventually(t, "it is gone", func() bool {
			_, err := c.DescribeWorkflowExecution(ctx, "doomed", "")
			_, gone := errors.AsType[*serviceerror.NotFound](err)
			return gone && listed(t, "doomed") == 0
		})
	})
	t.Run("eager start and eager activities", func(t *testing.T) {
		// Nothing polls this queue, so tasks can come only in the replies.
		unpolled := &taskqueuepb.TaskQueue{Name: "unpolled"}
		started, err := c.WorkflowService().StartWorkflowExecution(ctx, &workflowservice.StartWorkflowExecutionRequest{
			Namespace: s.Namespace(), WorkflowId: "eager", WorkflowType: &commonpb.WorkflowType{Name: "any"},
			TaskQueue: unpolled, RequestEagerExecution: true,
		})
		must(t, err)
		if started.GetEagerWorkflowTask() == nil {
			t.Fatal("the start was not eager")
		}
		done, err := c.WorkflowService().RespondWorkflowTaskCompleted(ctx, &workflowservice.RespondWorkflowTaskCompletedRequest{
			Namespace: s.Namespace(), TaskToken: started.GetEagerWorkflowTask().GetTaskToken(),
			Commands: []*commandpb.Command{{
				CommandType: enumspb.COMMAND_TYPE_SCHEDULE_ACTIVITY_TASK,
				Attributes: &commandpb.Command_ScheduleActivityTaskCommandAttributes{
					ScheduleActivityTaskCommandAttributes: &commandpb.ScheduleActivityTaskCommandAttributes{
						ActivityId: "1", ActivityType: &commonpb.ActivityType{Name: "any"}, TaskQueue: unpolled,
						StartToCloseTimeout: durationpb.New(time.Hour), RequestEagerExecution: true,
					},
				},
			}},
		})
		must(t, err)
		if len(done.GetActivityTasks()) != 1 {
			t.Fatal("the activity was not eager")
		}
	})
	t.Run("listing is not throttled", func(t *testing.T) {
		// The SDK would hide a refusal by retrying, so this goes without it.
		conn, err := grpc.NewClient(s.Address(), grpc.WithTransportCredentials(insecure.NewCredentials()))
		must(t, err)
		defer func() { must(t, conn.Close()) }()
		raw := workflowservice.NewWorkflowServiceClient(conn)
		for range 100 {
			_, err := raw.ListWorkflowExecutions(ctx, &workflowservice.ListWorkflowExecutionsRequest{Namespace: s.Namespace()})
			must(t, err)
		}
	})
	t.Run("retention", func(t *testing.T) {
		ns, err := c.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: s.Namespace()})
		must(t, err)
		if got := ns.GetConfig().GetWorkflowExecutionRetentionTtl().AsDuration(); got != 30*24*time.Hour {
			t.Fatalf("got %v", got)
		}
	})
}

func TestClientsCarryOnAcrossARestart(t *testing.T) {
	var logs logBuffer
	dir := filepath.Join(t.TempDir(), "a home #1 100%41 é")
	first := start(t, Options{Dir: dir, Logger: logs.logger(slog.LevelDebug)})
	c, err := client.Dial(client.Options{HostPort: first.Address(), Logger: sdklog.NewStructuredLogger(slog.New(slog.DiscardHandler))})
	must(t, err)
	t.Cleanup(c.Close)
	w := work(t, c)
	openGate(t, c, "g")
	result := make(chan error)
	go func() { result <- c.GetWorkflow(t.Context(), "g", "").Get(t.Context(), nil) }()
	openGate(t, c, "other") // by which time the call above is waiting

	must(t, first.Stop())
	if log := logs.String(); !strings.Contains(log, "frontend stopped") || strings.Contains(log, "Drain time expired") {
		t.Errorf("Stop waited for pollers:\n%s", log)
	}
	start(t, Options{Dir: dir, Port: portOf(t, first.Address()), UIPort: portOf(t, first.UI())})
	passGate(t, c, "g")
	must(t, <-result)
	w.Stop()
}

func TestStopLetsGoOfTheFolder(t *testing.T) {
	dir := t.TempDir()
	s := start(t, Options{Dir: dir})
	execute(t, s.Client(), "g", gate)
	if _, err := Start(t.Context(), Options{Dir: dir}); err == nil || !strings.Contains(err.Error(), "in use by another server") {
		t.Fatalf("a second server: %v", err)
	}
	must(t, s.Stop())
	// SQLite removes these when the last connection closes.
	if open, _ := filepath.Glob(filepath.Join(dir, dataFolder, "*-wal")); len(open) > 0 {
		t.Fatalf("still open: %v", open)
	}
	moved := filepath.Join(t.TempDir(), "moved")
	must(t, os.Rename(dir, moved))
	s = start(t, Options{Dir: moved})
	work(t, s.Client())
	passGate(t, s.Client(), "g")
}

func TestTemporaryFolderIsRemoved(t *testing.T) {
	tmp := t.TempDir()
	t.Setenv("TMPDIR", tmp)
	t.Setenv("TMP", tmp)
	s := start(t, Options{})
	during, _ := os.ReadDir(tmp)
	must(t, s.Stop())
	if after, _ := os.ReadDir(tmp); len(during) != 1 || len(after) != 0 {
		t.Fatalf("while running: %v; after: %v", during, after)
	}
}

func TestBadPorts(t *testing.T) {
	l, err := listen(0)
	must(t, err)
	defer func() { _ = l.Close() }()
	taken, dir := l.Addr().(*net.TCPAddr).Port, t.TempDir()
	for _, o := range []Options{{Port: taken}, {UIPort: taken}, {Port: -1}, {UIPort: 70000}} {
		o.Dir = dir
		if _, err := Start(t.Context(), o); err == nil || !strings.Contains(err.Error(), fmt.Sprintf("cannot use port %d", o.Port+o.UIPort)) {
			t.Errorf("%+v: %v", o, err)
		}
	}

	// A port that is taken only after we chose it reaches Temporal's fatal exit.
	st, err := openStore(dir)
	must(t, err)
	defer func() { must(t, st.close()) }()
	p, err := choosePorts()
	must(t, err)
	p.frontend = taken
	if _, err := startOn(st, p, slog.New(slog.DiscardHandler)); err == nil || !strings.Contains(err.Error(), address(taken)) {
		t.Errorf("got %v", err)
	}
}

func TestInnerPortsTakeOnlyTheServersOwnKey(t *testing.T) {
	st, err := openStore(t.TempDir())
	must(t, err)
	defer func() { must(t, st.close()) }()
	p, err := choosePorts()
	must(t, err)
	running, err := startOn(st, p, slog.New(slog.DiscardHandler))
	must(t, err)
	defer func() { must(t, running.stop()) }()
	other, err := newIdentity()
	must(t, err)
	other.RootCAs = running.identity.RootCAs
	anonymous := other.Clone()
	anonymous.Certificates = nil
	for _, port := range []int{p.frontend, p.history, p.matching} {
		for name, c := range map[string]credentials.TransportCredentials{
			"own": credentials.NewTLS(running.identity), "no TLS": insecure.NewCredentials(),
			"no key": credentials.NewTLS(anonymous), "another key": credentials.NewTLS(other),
		} {
			conn, err := grpc.NewClient(address(port), grpc.WithTransportCredentials(c))
			must(t, err)
			_, err = grpc_health_v1.NewHealthClient(conn).Check(t.Context(), new(grpc_health_v1.HealthCheckRequest))
			if refused := status.Code(err) == codes.Unavailable; refused == (name == "own") {
				t.Errorf("port %d, with %s: %v", port, name, err)
			}
			must(t, conn.Close())
		}
	}
}

func TestCancelledStart(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Start(ctx, Options{}); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
}

func TestShortLivedServersFinishOldTasks(t *testing.T) {
	dir := t.TempDir()
	s := start(t, Options{Dir: dir, NoUI: true})
	for i := range 5 {
		execute(t, s.Client(), strconv.Itoa(i), gate)
	}
	must(t, s.Stop())
	tuned := newTuning()
	if first := tuned.GetValue(dc.TransferProcessorUpdateAckInterval.Key())[0].Value.(time.Duration); first >= time.Second {
		t.Errorf("the first checkpoint comes after %v", first)
	}
	st, err := openStore(dir)
	must(t, err)
	defer func() { must(t, st.close()) }()
	running, err := startServices(st, slog.New(slog.DiscardHandler))
	must(t, err)
	defer func() { must(t, running.stop()) }()
	eventually(t, "no task is left to redo", func() bool {
		var left int
		must(t, st.main.Get(&left, "SELECT (SELECT count(*) FROM transfer_tasks) + (SELECT count(*) FROM visibility_tasks)"))
		return left == 0
	})
}

// Temporal ignores a misspelt key or a value of the wrong type.
func TestComposeTuningIsValid(t *testing.T) {
	text, err := os.ReadFile("../deploy/temporal/dynamicconfig.yaml")
	must(t, err)
	loaded := dc.LoadYamlFile(text)
	must(t, errors.Join(append(loaded.Errors, loaded.Warnings...)...))
	if len(loaded.Map[dc.TransferProcessorMaxPollRPS.Key()]) == 0 {
		t.Fatal("the setting that matters most is missing")
	}
}
