package evidence_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.temporal.io/api/serviceerror"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

// Its history outgrows one execution, since every call carries a page there and back.
const longGraph = `
name: long
channels: {page: {type: string}, calls: {type: integer}}
tools:
  copy: {http: {method: POST, url: "${SHOP_URL}/copy"}, approval: never}
start: copy
nodes:
  copy:
    tool: {name: copy, args: {page: "{{ page }}"}, output: page}
    next: count
  count:
    set: {calls: "{{ calls + 1 }}"}
    next: [{when: "calls < 90", to: copy}]
`

func TestErase(t *testing.T) {
	t.Parallel()
	s := newShop(t).serve(t)
	request := s.start(t, "r1")
	s.Starter(t, "erase", "r1", "--yes").Want(t, 1, "cancel r1")
	s.finish(t, "r1", request)
	s.Write(t, "kept", s.Starter(t, "checkpoint").Want(t, 0).Stdout)
	s.Starter(t, "erase", "r2", "--yes").Want(t, 2, "no such run")
	s.Starter(t, "erase", "r1").Want(t, 2, "--yes")
	s.With("PARAPH_ATTESTOR_KEY="+e2etest.NewPerson(t, "stranger").KeyFile).Starter(t, "erase", "r1", "--yes").Want(t, 2, "never served")
	s.verify(t, "r1").Want(t, 0)

	// With no worker, the command hosts the server itself, and must not leave before the deletion is done.
	s.worker.Stop(t)
	s.Starter(t, "erase", "r1", "--yes", "--as", "dana").Want(t, 0, "Erased run r1", "deleted: 1")
	e2etest.Must(t, os.Remove(s.File("r1.json")))
	s.verify(t, "r1", "--html", "r1.html").Want(t, 3, "Intact, but erased", "by dana")
	capsule := s.Read(t, "r1.json")
	wantNone(t, "the capsule", capsule+s.Read(t, "r1.html"), "teapot", "alice")
	files, err := filepath.Glob(filepath.Join(s.Path, "ledger.db*"))
	e2etest.Must(t, err)
	for _, file := range files {
		data, err := os.ReadFile(file)
		e2etest.Must(t, err)
		wantNone(t, file, string(data), "teapot", "9007199254740993")
	}

	s.serve(t).wantGone(t, "r1", "")
	s.Starter(t, "erase", "r1", "--json").Want(t, 0, `"already":true,"executions":0`)
	if again := s.Starter(t, "export", "r1").Want(t, 0).Stdout; again != capsule {
		t.Error("erasing again changed the capsule")
	}
	s.Starter(t, "replay", "r1").Want(t, 1, "erased")
	s.Starter(t, "audit", "--since", "kept").Want(t, 0, "tombstone: r1")
}

func TestEraseDeletesEveryExecutionOfItsOwnRunOnly(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.tools.Reply("/copy", 200, `"`+strings.Repeat("lorem ipsum ", 2500)+`"`)
	s.serve(t, s.Write(t, "long.yaml", longGraph))
	s.Starter(t, "run", "long", "--id", "long").Want(t, 0)
	s.verify(t, "long").Want(t, 0)
	var executions []string
	for _, e := range s.worker.History(t, "long") {
		if started := e.GetWorkflowExecutionStartedEventAttributes(); started != nil {
			executions = append(executions, started.GetOriginalExecutionRunId())
		}
	}
	if len(executions) < 2 {
		t.Fatal("the run never continued as new")
	}

	// Another home's run of the same name must not take this one's history with it.
	other := newShop(t).serve(t)
	other.complete(t, "long")
	other.With(s.worker.Env()...).Starter(t, "erase", "long", "--yes").Want(t, 1, "did not run in namespace")
	s.worker.History(t, "long")

	s.Starter(t, "erase", "long", "--yes").Want(t, 0)
	s.wantGone(t, "long", executions...)
}

func (s *shop) wantGone(t *testing.T, run string, executions ...string) {
	t.Helper()
	for _, id := range executions {
		_, err := s.worker.Temporal(t).DescribeWorkflowExecution(e2etest.Context(t), run, id)
		if _, gone := errors.AsType[*serviceerror.NotFound](err); !gone {
			t.Errorf("Temporal still has execution %q of %s: %v", id, run, err)
		}
	}
}
