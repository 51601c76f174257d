// Package runs tests what graphs do, through the built commands and a real worker.
package runs

import (
	"crypto/rand"
	"encoding/json"
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

func TestMain(m *testing.M) {
	// The parallel tests mostly wait for timers, so more can run at once than there are cores.
	// Those that load the worker are not parallel, and so have it to themselves.
	_ = flag.Set("test.parallel", "4")
	e2etest.Main(m)
}

// Credentials of no known format, so that only their being the worker's gives them away.
var modelKey, toolToken = rand.Text(), rand.Text()

// A site is a home with a worker that takes any graph file a command names.
type site struct {
	*e2etest.Home
	worker *e2etest.Worker
	key    string // the attestor's
}

func newSite(t testing.TB) *site {
	s := &site{Home: e2etest.NewHome(t, "MODEL_KEY="+modelKey, "TOOL_TOKEN="+toolToken)}
	s.Write(t, "idle.yaml", "{name: idle, start: a, nodes: {a: {reject: unused}}}")
	s.worker = s.Worker(t, "idle.yaml")
	s.key = s.Write(t, "key.pub", s.Starter(t, "key").Want(t, 0).Stdout)
	return s
}

var shared = e2etest.Shared(newSite)

// A run is one test's graph, its run, and the servers that it calls.
type run struct {
	*site
	t     testing.TB
	id    string
	tools *e2etest.Tools
	model *modeltest.Server
}

func newRun(t testing.TB) *run { return shared(t).newRun(t) }

func (s *site) newRun(t testing.TB) *run {
	return &run{site: s, t: t, id: "run-" + strings.ToLower(rand.Text()[:10]), tools: e2etest.NewTools(t)}
}

// graph writes the run's graph, and returns the command that runs it. In source, TOOLS is the tool server's URL.
func (r *run) graph(source string, flags ...string) []string {
	source = "name: " + r.id + "\n" + strings.ReplaceAll(source, "TOOLS", r.tools.URL)
	if r.model != nil {
		source += fmt.Sprintf("\nmodels: {default: {provider: openai, model: m, baseURL: %q, apiKey: '${MODEL_KEY}'}}", r.model.URL)
	}
	return append([]string{"run", r.Write(r.t, r.id+".yaml", source), "--id", r.id, "--as", "sam", "--json"}, flags...)
}

var exitCodes = map[record.Status]int{"completed": 0, "failed": 1, "rejected": 1, "cancelled": 1, "waiting": 3}

// until runs a command that follows the run until it ends or waits for a person, and checks the status.
func (r *run) until(status record.Status, command ...string) e2etest.View {
	r.t.Helper()
	result := r.Starter(r.t, append(command, "--no-wait")...).Want(r.t, exitCodes[status])
	v := result.View(r.t)
	if v.Status != status {
		r.t.Fatalf("want a run that is %s from %v", status, result)
	}
	if status != "waiting" {
		r.Verify(r.t, r.export(), "--key", r.key).Want(r.t, 0)
	}
	return v
}

// start runs a graph. The evidence of a run that ends must verify and replay.
func (r *run) start(status record.Status, source string, flags ...string) e2etest.View {
	r.t.Helper()
	return r.until(status, r.graph(source, flags...)...)
}

// resume is start for a run that exists.
func (r *run) resume(status record.Status) e2etest.View {
	r.t.Helper()
	return r.until(status, "wait", r.id, "--json")
}

func (r *run) export() string {
	r.t.Helper()
	file := r.id + ".capsule.json"
	r.Starter(r.t, "export", r.id, "-o", file).Want(r.t, 0)
	return file
}

// requests waits until exactly n requests are open.
func (r *run) requests(n int) []approval.Request {
	r.t.Helper()
	return r.Await(r.t, r.id, fmt.Sprint(n, " open requests"), func(v e2etest.View) bool { return len(v.Pending) == n }).Pending
}

// decide answers the open request whose subject or arguments hold about.
func (r *run) decide(verb, about string) {
	r.t.Helper()
	var id string
	r.Await(r.t, r.id, "a request about "+about, func(v e2etest.View) bool {
		for _, q := range v.Pending {
			if strings.Contains(q.Subject+string(q.Args), about) {
				id = q.ID
			}
		}
		return id != ""
	})
	r.Starter(r.t, verb, id, "--as", "alice").Want(r.t, 0)
}

// wantChannel compares a channel with compact JSON.
func wantChannel(t testing.TB, v e2etest.View, channel, want string) {
	t.Helper()
	if got, _ := json.Marshal(v.Channels[channel]); string(got) != want {
		t.Errorf("channel %s is %.300s, want %s", channel, got, want)
	}
}

func wantText(t testing.TB, what, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%s lacks %q: %.500s", what, part, got)
		}
	}
}

// agent is a graph of one agent with one free tool.
const agent = `
channels: {answer: {type: string}}
tools:
  fetch: {http: {method: POST, url: TOOLS/fetch, headers: {Authorization: "Bearer ${TOOL_TOKEN}"}}, approval: never}
start: assistant
nodes:
  assistant: {agent: {prompt: Go., tools: [fetch], output: answer, maxTurns: 250}}
`

func calls(name string, args ...string) (reply modeltest.Reply) {
	for _, a := range args {
		reply.Calls = append(reply.Calls, modeltest.Call{Name: name, Args: a})
	}
	return reply
}

var done = modeltest.Reply{Text: "Done."}
