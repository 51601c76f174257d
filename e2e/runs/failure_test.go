package runs

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

// careful is a graph of one tool call, with further keys for its tool and its node.
func careful(tool, node string) string {
	return fmt.Sprintf(`
channels: {result: {type: any}, caught: {type: string}}
tools:
  fetch: {http: {method: POST, url: TOOLS/fetch}, approval: never, %s}
start: call
nodes:
  call:  {tool: {name: fetch, output: result}, onError: catch, %s}
  catch: {set: {caught: "{{ error }}"}}
`, tool, node)
}

func TestIdempotentCallIsRetriedUnderOneKey(t *testing.T) {
	r := newRun(t)
	r.tools.Handle("/fetch", func(w http.ResponseWriter, _ *http.Request) {
		if r.tools.Count("/fetch") < 3 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		_, _ = fmt.Fprint(w, r.tools.Count("/fetch"))
	})
	wantChannel(t, r.start("completed", careful("idempotent: true", "retry: 2")), "result", "3")
	sent := r.tools.Want(t, "/fetch", 3)
	if key := sent[0].Header.Get("Idempotency-Key"); key == "" || key != sent[2].Header.Get("Idempotency-Key") {
		t.Errorf("the keys are %q and %q", key, sent[2].Header.Get("Idempotency-Key"))
	}
}

func TestOnErrorGetsWhatRetriesCannotCure(t *testing.T) {
	for _, c := range []struct {
		method, tool     string
		status, attempts int
	}{
		{"POST", "idempotent: true", 429, 2},
		{"POST", "idempotent: false", 429, 1},
		{"POST", "idempotent: true", 503, 3},
		{"GET", "idempotent: false", 503, 1},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			r := newRun(t)
			r.tools.Reply("/fetch", c.status, `"closed today"`)
			source := strings.Replace(careful(c.tool, "retry: 1"), "POST", c.method, 1)
			wantText(t, "the error", r.start("completed", source).Text(t, "caught"), fmt.Sprint(c.status), "closed today")
			r.tools.Want(t, "/fetch", c.attempts)
		})
	}
}

func TestTimeoutOfAnIdempotentCallIsAnError(t *testing.T) {
	r := newRun(t)
	r.tools.Hold("/fetch")
	wantText(t, "the error", r.start("completed", careful("idempotent: true", "timeout: 1s")).Text(t, "caught"), "1s")
	r.tools.Want(t, "/fetch", 3)
}

func TestTimeoutOfAnyOtherCallGoesToAPerson(t *testing.T) {
	r := newRun(t)
	r.tools.Hold("/fetch")
	asked := r.start("waiting", careful("", "timeout: 1s, retry: 3")).Request(t)
	if asked.Kind != approval.KindOutcome {
		t.Fatalf("the request is %+v", asked)
	}
	r.Starter(t, "resolve", asked.ID, "--as", "alice", "--happened", "--result", `"found by hand"`).Want(t, 0)
	v := r.resume("completed")
	wantChannel(t, v, "result", `"found by hand"`)
	wantChannel(t, v, "caught", `""`)
	r.tools.Want(t, "/fetch", 1)
}

func TestSlowModelCallIsMadeAgain(t *testing.T) {
	r := newRun(t)
	r.model = modeltest.NewFunc(t, func(q modeltest.Request) modeltest.Reply {
		if q.Index > 0 {
			return done
		}
		select {
		case <-q.Done:
		case <-t.Context().Done():
		}
		return modeltest.Reply{Text: "Too late."}
	})
	wantChannel(t, r.start("completed", strings.Replace(agent, "250}}", "250}, timeout: 2s, retry: 3}", 1)), "answer", `"Done."`)
}

func TestStepLimitEndsALoop(t *testing.T) {
	r := newRun(t)
	v := r.start("failed", `
channels: {n: {type: integer}}
limits: {steps: 50}
start: count
nodes:
  count: {set: {n: "{{ n + 1 }}"}, next: count, onError: count}
`)
	wantText(t, "the error", v.Error, "50")
	wantChannel(t, v, "n", "50")
}

func TestCancelEndsTheRetries(t *testing.T) {
	r := newRun(t)
	r.tools.Reply("/fetch", http.StatusServiceUnavailable, `"closed today"`)
	follower := r.Start(t, "starter", r.graph(careful("idempotent: true", "retry: 100"))...)
	r.tools.Await(t, "/fetch", 2)
	r.Starter(t, "cancel", r.id).Want(t, 0)
	follower.Wait(t).Want(t, 1)
	r.resume("cancelled")
}
