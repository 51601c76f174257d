package safety_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

// The owner is daemon, since Temporal starts only for a user who has a name.
const owner, stranger = 1, 60002

func TestOnlyTheHomesUserAndRootGetIn(t *testing.T) {
	t.Parallel()
	temporal, curl := e2etest.Need(t, "temporal"), e2etest.Need(t, "curl")
	s, eve := newStage(t, e2etest.NewUser(t, owner)).scene(t, direct()), e2etest.NewUser(t, stranger)
	r := s.ask()
	signal := func(h *e2etest.Home, name string) e2etest.Result {
		return h.Run(t, temporal, "workflow", "signal", "--address", s.worker.Address, "-w", s.run, "--name", "approval", "--input", plainApproval(r.ID, name))
	}
	const refusal = "Only the OS user who owns this Paraph home"
	api := s.worker.UI + "/api/v1/namespaces/default/workflows/" + s.run

	signal(eve, "eve").Want(t, 1, "403")
	eve.With(s.worker.Env()...).Starter(t, "approve", r.ID, "--as", "eve").Want(t, 2, "another OS user")
	for _, request := range [][]string{{s.worker.UI}, {api}, {api + "/signal/approval", "--data", "{}"}, {s.worker.Inbox}} {
		eve.Run(t, curl, request...).Want(t, 0, refusal)
	}
	eve.Run(t, curl, "--header", "Authorization: Bearer "+s.Token(t, s.worker, "eve").Token, s.worker.API+"/v1/runs").Want(t, 0, "[]")
	s.Run(t, curl, api).Want(t, 0, "WORKFLOW_EXECUTION_STATUS_RUNNING")
	s.Run(t, curl, "--include", s.worker.Inbox).Want(t, 0, "303 See Other")
	e2etest.NewHome(t).With(s.worker.Env()...).Starter(t, "show", s.run).Want(t, 0, r.ID) // as root
	s.stillWaits(r, 0)

	signal(s.Home, "alice").Want(t, 0)
	if v := s.ends(record.Completed); len(v.Refused) > 0 {
		t.Errorf("a stranger's signal reached the run: %+v", v.Refused)
	}
	s.refunded(refundArgs("ORD-1", 80))
}

func TestAHomeIsClosedToOthers(t *testing.T) {
	t.Parallel()
	h := e2etest.NewHome(t)
	graph := h.Write(t, "idle.yaml", idle)
	// A folder that holds other things keeps its own mode.
	kept := h.Write(t, ".paraph/notes", "")
	for mode, code := range map[fs.FileMode]int{0o777: 2, 0o755: 3} {
		e2etest.Must(t, os.Chmod(h.Path, mode))
		if out := h.Starter(t, "run", graph, "--no-wait").Want(t, code).Output(); code == 2 && !strings.Contains(out, "chmod go-w") {
			t.Errorf("a home that anyone can write to: %s", out)
		}
	}
	made, err := filepath.Glob(filepath.Join(h.Path, "*"))
	e2etest.Must(t, err)
	for _, path := range made {
		if info, err := os.Stat(path); path != kept && (err != nil || info.Mode()&0o077 != 0) {
			t.Errorf("%s is open to others: %v, %v", path, info.Mode(), err)
		}
	}

	ann, eve := e2etest.NewUser(t, owner), e2etest.NewUser(t, stranger)
	eve.Write(t, "planted", "")
	e2etest.Must(t, os.Chmod(eve.Dir, 0o755))
	ann.With("PARAPH_HOME="+eve.Dir).Starter(t, "run", ann.Write(t, "idle.yaml", idle)).Want(t, 2, "belongs to another user")
}
