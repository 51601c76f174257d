package upgrade

import (
	"archive/zip"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	historypb "go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"golang.org/x/crypto/ssh"
	"google.golang.org/protobuf/proto"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
	"github.com/paraph-go/paraph/workflows"
)

// eachSample runs a test on one archive of every sample.
func eachSample(t *testing.T, name string, test func(*testing.T, *zip.Reader)) {
	paths, err := filepath.Glob(filepath.Join("testdata", "*", name))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no sample has %s: %v", name, err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) {
			z, err := zip.OpenReader(path)
			e2etest.Must(t, err)
			defer func() { e2etest.Must(t, z.Close()) }()
			test(t, &z.Reader)
		})
	}
}

func TestRecordedHistoriesReplay(t *testing.T) {
	eachSample(t, "histories.zip", func(t *testing.T, z *zip.Reader) {
		for _, f := range z.File {
			data, err := fs.ReadFile(z, f.Name)
			e2etest.Must(t, err)
			var history historypb.History
			e2etest.Must(t, proto.Unmarshal(data, &history))
			replayer := worker.NewWorkflowReplayer()
			workflows.Register(replayer, nil)
			run, _, _ := strings.Cut(f.Name, ".")
			original := workflow.Execution{ID: run, RunID: history.Events[0].GetWorkflowExecutionStartedEventAttributes().GetOriginalExecutionRunId()}
			quiet := log.NewStructuredLogger(slog.New(slog.DiscardHandler))
			if err := replayer.ReplayWorkflowHistoryWithOptions(quiet, &history, worker.ReplayWorkflowHistoryOptions{OriginalExecution: original}); err != nil {
				t.Errorf("%s: %v", f.Name, err)
			}
		}
	})
}

func TestCapsulesVerify(t *testing.T) {
	eachSample(t, "capsules.zip", func(t *testing.T, z *zip.Reader) {
		h := e2etest.NewHome(t)
		e2etest.Must(t, os.CopyFS(h.Dir, z))
		public, err := ssh.NewPublicKey(attestorKey().Public())
		e2etest.Must(t, err)
		key := h.Write(t, "attestor.pub", string(ssh.MarshalAuthorizedKey(public)))
		for _, f := range z.File {
			code := 0
			if f.Name == "open.json" || f.Name == "erased.json" {
				code = 3
			}
			h.Verify(t, f.Name, "--key", key).Want(t, code)
		}
	})
}

func TestAHomeCarriesOn(t *testing.T) {
	eachSample(t, "home.zip", func(t *testing.T, z *zip.Reader) {
		h, shop, model := newWorld(t)
		e2etest.Must(t, os.CopyFS(h.Dir, z))

		finish(t, h, "waiting")
		if calls := shop.Want(t, "", 1); calls[0].Path != "/refund" || !strings.Contains(calls[0].Body, address) {
			t.Errorf("the one call is %+v, and should be the refund, with the address from the vault", calls[0])
		}
		if requests := model.Requests(); len(requests) != 1 || len(requests[0].Messages) != 3 {
			t.Errorf("the model got %+v, and should get its conversation once, with the refund's result", requests)
		}
		key := strings.TrimSpace(h.Starter(t, "key").Want(t, 0).Stdout)
		for _, run := range []string{"sealed", "waiting"} {
			if got := h.Show(t, run, "--reveal").Text(t, "passport"); got != passport {
				t.Errorf("run %s has the passport %q", run, got)
			}
			h.Starter(t, "export", run, "-o", run+".json").Want(t, 0)
			h.Verify(t, run+".json", "--key", key).Want(t, 0)
		}
		h.Starter(t, "audit").Want(t, 0)
	})
}

// finish approves a run's refund, and then its review. The shop has a new port each time, so a run that
// binds its approvals to a destination asks for the refund once more.
func finish(t *testing.T, h *e2etest.Home, run string) {
	for asked, reviewed := 0, false; !reviewed; asked++ {
		request := h.Await(t, run, "a request", func(v e2etest.View) bool { return v.Status == "waiting" }).Request(t)
		if reviewed = request.Node == "review"; asked == 0 && reviewed || asked == 2 && !reviewed {
			t.Fatalf("after %d approvals, %s asks", asked, request.Node)
		}
		h.Starter(t, "approve", request.ID, "--as", "alice", "--reason", "Checked with "+address).Want(t, 0)
	}
	h.Await(t, run, "its end", func(v e2etest.View) bool { return v.Status == "completed" })
}
