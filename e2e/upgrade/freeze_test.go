package upgrade

import (
	"archive/zip"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	historypb "go.temporal.io/api/history/v1"
	"google.golang.org/protobuf/proto"

	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

var freeze = flag.String("freeze", "", "write a new sample with this name")

func TestMain(m *testing.M) {
	if flag.Parse(); *freeze == "" {
		_ = flag.Set("test.skip", "^TestFreeze$") // it is a tool, and no check is missed without it
	}
	os.Exit(m.Run())
}

func TestFreeze(t *testing.T) {
	dir := filepath.Join("testdata", *freeze)
	e2etest.Must(t, os.Mkdir(dir, 0o755))
	source, err := os.ReadFile("testdata/graph.yaml")
	e2etest.Must(t, err)

	h, _, _ := newWorld(t)
	h.Write(t, "graph.yaml", string(source))
	start(t, h, "graph.yaml", "sealed")
	finish(t, h, "sealed")
	start(t, h, "graph.yaml", "waiting")
	scrub(t, h)
	archive(t, filepath.Join(dir, "home.zip"), h.Dir)

	histories, capsules := t.TempDir(), t.TempDir()
	for name, events := range record(t, string(source), capsules) {
		data, err := proto.Marshal(&historypb.History{Events: events})
		e2etest.Must(t, err)
		e2etest.Must(t, os.WriteFile(filepath.Join(histories, name), data, 0o600))
	}
	archive(t, filepath.Join(dir, "histories.zip"), histories)
	archive(t, filepath.Join(dir, "capsules.zip"), capsules)
}

// scrub takes the keys, the inbox's token and the folder's own path out of a home.
func scrub(t *testing.T, h *e2etest.Home) {
	replace := func(pattern, with string) {
		paths, err := filepath.Glob(filepath.Join(h.Path, pattern))
		e2etest.Must(t, err)
		for _, path := range paths {
			data, err := os.ReadFile(path)
			e2etest.Must(t, err)
			e2etest.Must(t, os.WriteFile(path, []byte(strings.ReplaceAll(string(data), h.Dir+"/", with)), 0o600))
		}
	}
	replace("graphs/*.json", "")
	replace("temporal/data/main.db", strings.Repeat("_", len(h.Dir)+1)) // the same length keeps the database whole
	for _, path := range []string{h.File("data.key"), h.File("attestor.key"), filepath.Join(h.Path, "host"), filepath.Join(h.Path, "inbox.json")} {
		e2etest.Must(t, os.RemoveAll(path))
	}
}

func start(t *testing.T, h *e2etest.Home, graph, id string, flags ...string) {
	args := []string{"run", graph, "--id", id, "--as", "sam", "--set", "ticket=Refund " + address, "--set", "passport=" + passport, "--no-wait", "--json"}
	h.Starter(t, append(args, flags...)...).View(t)
}

// record plays runs that take the main paths through the workflow, and returns each
// execution's history under the name RUN.N. It writes their capsules to a folder.
func record(t *testing.T, source, capsules string) map[string][]*historypb.HistoryEvent {
	h, shop, _ := newWorld(t)
	h.Setenv("PARAPH_NOTIFY_URL", shop.URL+"/hook")
	talk, err := os.ReadFile("testdata/talk.yaml")
	e2etest.Must(t, err)
	w := h.Worker(t, h.Write(t, "graph.yaml", source), h.Write(t, "talk.yaml", string(talk)))
	send := func(run, name, text string) {
		e2etest.Must(t, w.Temporal(t).SignalWorkflow(t.Context(), run, "", name, text))
	}

	export := func(run, name string, flags ...string) {
		h.Starter(t, append([]string{"export", run, "-o", filepath.Join(capsules, name+".json")}, flags...)...).Want(t, 0)
	}

	start(t, h, "sample", "completed")
	export("completed", "open")
	send("completed", wire.ApprovalSignal, "junk")
	finish(t, h, "completed")

	start(t, h, "sample", "expired", "--set", "hurry=true")

	start(t, h, "sample", "cancelled")
	h.Starter(t, "cancel", "cancelled").Want(t, 0)

	start(t, h, "sample", "continued")
	for range 9 {
		send("continued", "ballast", strings.Repeat("x", 1<<20))
	}
	finish(t, h, "continued")

	converse(t, h, w, shop)

	executions := map[string][]*historypb.HistoryEvent{}
	for _, run := range []string{"completed", "expired", "cancelled", "continued", "talked", "served"} {
		h.Await(t, run, "its seal", func(v e2etest.View) bool { return v.Sealed })
		_ = w.Temporal(t).GetWorkflow(t.Context(), run, "").Get(t.Context(), nil) // only to wait for its last event
		export(run, run)
		n := 0
		for _, e := range w.History(t, run) {
			if e.GetEventId() == 1 {
				n++
			}
			name := fmt.Sprintf("%s.%d", run, n)
			executions[name] = append(executions[name], e)
		}
	}
	if executions["continued.2"] == nil {
		t.Fatal("no run continued as new")
	}
	export("completed", "revealed", "--reveal")
	h.Starter(t, "erase", "completed", "--yes").Want(t, 0)
	export("completed", "erased")
	return executions
}

// converse plays "talked", which asks, replies, waits and fails, and its retry "served", which serves an outside agent.
func converse(t *testing.T, h *e2etest.Home, w *e2etest.Worker, shop *e2etest.Tools) {
	api := h.Token(t, w, "bot")
	api.Header = map[string]string{"Content-Type": "application/json", "Accept": "application/json, text/event-stream", "Paraph-Run": "served"}
	shop.Reply("/lookup", http.StatusNotFound, "{}")
	api.Do(t, "POST /v1/runs", `{"graph": "talk", "id": "talked"}`).Want(t, http.StatusCreated)
	asked := h.Await(t, "talked", "its question", func(v e2etest.View) bool { return v.Status == "waiting" })
	h.Starter(t, "answer", asked.Request(t).ID, "--as", "bot", "--text", "Refund "+address).Want(t, 0)
	h.Await(t, "talked", "its failure", func(v e2etest.View) bool { return v.Sealed })

	shop.Reply("/lookup", http.StatusOK, "{}")
	api.Do(t, "POST /v1/runs/talked/retry", `{"id": "served"}`).Want(t, http.StatusCreated)
	api.Do(t, "POST /mcp/talk", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"lookup"}}`).Want(t, http.StatusOK)
	api.Do(t, "DELETE /mcp/talk", "").Want(t, http.StatusNoContent)
}

func archive(t *testing.T, path, dir string) {
	f, err := os.Create(path)
	e2etest.Must(t, err)
	z := zip.NewWriter(f)
	e2etest.Must(t, z.AddFS(os.DirFS(dir)))
	e2etest.Must(t, z.Close())
	e2etest.Must(t, f.Close())
}
