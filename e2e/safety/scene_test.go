package safety_test

import (
	"crypto/rand"
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

const startedBy = "sam@example.com"

// scene is one run of a graph of its own, with its own tool server and model.
type scene struct {
	*stage
	t     *testing.T
	tools *e2etest.Tools
	model *modeltest.Server
	// run is the run's ID and the graph's name. graph is what starter run is given.
	run, graph string
}

// scene writes a graph whose model gives these replies, and fails the test if asked for more.
func (st *stage) scene(t *testing.T, source string, replies ...modeltest.Reply) *scene {
	t.Helper()
	return st.sceneWith(t, source, modeltest.New(t, replies...))
}

func (st *stage) sceneWith(t *testing.T, source string, model *modeltest.Server) *scene {
	t.Helper()
	s := &scene{stage: st, t: t, tools: e2etest.NewTools(t), model: model, run: "run-" + word()}
	s.graph = s.write(source)
	return s
}

// word is fresh, and looks like nothing that is masked.
func word() string {
	return strings.Map(func(r rune) rune {
		if r <= '9' {
			return 'a' + r - '0'
		}
		return r
	}, strings.ToLower(rand.Text()[:12]))
}

// write creates or replaces the scene's graph file.
func (s *scene) write(source string) string {
	fill := strings.NewReplacer("$NAME", s.run, "$TOOLS", s.tools.URL, "$MODEL", s.model.URL)
	return s.Write(s.t, s.run+".yaml", fill.Replace(source))
}

func (s *scene) starter(args ...string) e2etest.Result {
	s.t.Helper()
	return s.Starter(s.t, args...)
}

func (s *scene) runArgs(flags ...string) []string {
	if s.key != "" {
		flags = append([]string{"--key", s.key}, flags...)
	}
	return append([]string{"run", s.graph, "--id", s.run, "--as", startedBy, "--no-wait", "--json"}, flags...)
}

// start runs the graph until it ends or waits for a person, and checks which.
func (s *scene) start(status record.Status, flags ...string) e2etest.View {
	s.t.Helper()
	return s.expect(s.starter(s.runArgs(flags...)...), status)
}

// ask starts the run and returns the one request that it stops at.
func (s *scene) ask(flags ...string) approval.Request {
	s.t.Helper()
	return s.start(record.Waiting, flags...).Request(s.t)
}

// next waits until the run has one request, which is not the given one.
func (s *scene) next(after approval.Request) approval.Request {
	s.t.Helper()
	return s.await("a new request", func(v e2etest.View) bool {
		return len(v.Pending) == 1 && v.Pending[0].ID != after.ID
	}).Request(s.t)
}

func (s *scene) await(what string, cond func(e2etest.View) bool) e2etest.View {
	s.t.Helper()
	return s.Await(s.t, s.run, what, cond)
}

// ends waits for the seal, and checks the status and that the evidence verifies.
func (s *scene) ends(status record.Status) e2etest.View {
	s.t.Helper()
	v := s.await("the run to end", func(v e2etest.View) bool { return v.Sealed })
	if v.Status != status || len(v.Pending) > 0 {
		s.t.Fatalf("the run is %s with %d open requests, want %s (error %q)", v.Status, len(v.Pending), status, v.Error)
	}
	capsule := s.File(s.run + "-" + word() + ".capsule.json")
	s.starter("export", s.run, "-o", capsule).Want(s.t, 0)
	key := strings.TrimSpace(s.starter("key").Want(s.t, 0).Stdout)
	s.Verify(s.t, capsule, "--key", key).Want(s.t, 0)
	return v
}

func (s *scene) expect(r e2etest.Result, status record.Status) e2etest.View {
	s.t.Helper()
	code, ok := map[record.Status]int{record.Completed: 0, record.Waiting: 3}[status]
	if !ok {
		code = 1
	}
	v := r.Want(s.t, code).View(s.t)
	if v.Status != status {
		s.t.Fatalf("want a run that is %s from %v", status, r)
	}
	return v
}

// decide sends an unsigned approve, reject or resolve.
func (s *scene) decide(verb string, r approval.Request, name string, flags ...string) e2etest.Result {
	s.t.Helper()
	return s.starter(append([]string{verb, r.ID, "--as", name}, flags...)...)
}

func (s *scene) approve(r approval.Request, flags ...string) {
	s.t.Helper()
	s.decide("approve", r, "alice@example.com", flags...).Want(s.t, 0)
}

func (s *scene) sign(verb string, r approval.Request, p e2etest.Person, flags ...string) e2etest.Result {
	s.t.Helper()
	return s.decide(verb, r, p.Name, append(flags, "--key", p.KeyFile)...)
}

// stillWaits checks that the request is open with so many approvals, and has had no effect.
func (s *scene) stillWaits(r approval.Request, approvals int) approval.Request {
	s.t.Helper()
	now := s.Show(s.t, s.run).Request(s.t)
	if now.ID != r.ID || len(now.Approvals) != approvals {
		s.t.Fatalf("request %s is open with %d approvals, want %s with %d", now.ID, len(now.Approvals), r.ID, approvals)
	}
	s.refunded()
	return now
}

// refunded checks every refund that has reached the tool's server.
func (s *scene) refunded(want ...string) {
	s.t.Helper()
	var got []string
	for _, c := range s.tools.Calls("/refund") {
		got = append(got, c.Body)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		s.t.Fatalf("refunds (-want +got):\n%s", diff)
	}
}

// asked lists every request that the run has opened.
func (s *scene) asked() []approval.Request {
	s.t.Helper()
	var requests []approval.Request
	for _, e := range s.Events(s.t, s.run, record.KindRequestOpened) {
		requests = append(requests, decode[approval.Request](s.t, e.Data))
	}
	return requests
}

// told returns the newest message of the model's nth request, counted from 0.
func (s *scene) told(n int) string {
	s.t.Helper()
	requests := s.model.Requests()
	if len(requests) <= n {
		s.t.Fatalf("the model had %d requests, want at least %d", len(requests), n+1)
	}
	return requests[n].Last().Content
}

func decode[T any, B ~string | ~[]byte](t testing.TB, data B) T {
	t.Helper()
	var v T
	if err := json.Unmarshal([]byte(data), &v); err != nil {
		t.Fatalf("%v in %s", err, data)
	}
	return v
}
