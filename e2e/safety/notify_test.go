package safety_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

func TestNotifications(t *testing.T) {
	t.Parallel()
	slack := e2etest.NewTools(t)
	// A Slack webhook's address is its credential.
	hook := "/services/" + word()
	st := newStage(t, e2etest.NewHome(t, "PARAPH_NOTIFY_URL="+slack.URL+hook))
	about := func(t *testing.T, request string, n int) (posts []e2etest.Call) {
		t.Helper()
		e2etest.Eventually(t, "a notification", func() bool {
			posts = nil
			for _, c := range slack.Calls(hook) {
				if strings.Contains(c.Body, request) {
					posts = append(posts, c)
				}
			}
			return len(posts) >= n
		})
		return posts
	}

	t.Run("each request is posted once, masked, as Slack text", func(t *testing.T) {
		s := st.scene(t, beforeGate(direct()))
		r := s.ask("--set", "order=<!channel> <http://example.com|click> & ada@example.com")
		post := about(t, r.ID, 1)[0]
		equal(t, "the method", post.Method, http.MethodPost)
		holds(t, "the content type", post.Header.Get("Content-Type"), "application/json")
		text := decode[struct{ Text string }](t, post.Body).Text
		holds(t, "the text", text, "refund", "starter approve "+r.ID, "[EMAIL_", "&lt;!channel&gt;")
		lacks(t, "the text", text, "<!channel>", "<http://example.com")
		lacks(t, "the body", post.Body, "ada@example.com")

		s.approve(r)
		gate := s.next(r)
		about(t, gate.ID, 1)
		s.approve(gate)
		s.ends(record.Completed)
		slack.Want(t, hook, 2)
	})

	t.Run("a failing hook is retried", func(t *testing.T) {
		slack.Reply(hook, http.StatusInternalServerError, `{}`)
		s := st.scene(t, direct())
		r := s.ask()
		about(t, r.ID, 2)
		described, err := s.temporal().DescribeWorkflowExecution(t.Context(), s.run, "")
		e2etest.Must(t, err)
		holds(t, "Temporal's view of the run", described.String(), "500")
		lacks(t, "Temporal's view of the run", described.String(), hook)
		s.approve(r)
		s.ends(record.Completed)
		lacks(t, "the worker's log", st.worker.Stderr(), hook)
	})

	t.Run("a hook that hangs blocks no decision", func(t *testing.T) {
		slack.Hold(hook)
		s := st.scene(t, direct())
		r := s.ask()
		about(t, r.ID, 1)
		s.approve(r)
		// No attempt ever succeeds, so a run that waited for one would never end.
		s.ends(record.Completed)
		s.refunded(refundArgs("ORD-1", 80))
	})
}

func TestACommandThatHostsPostsItsRequestBeforeItExits(t *testing.T) {
	t.Parallel()
	hook := e2etest.NewTools(t)
	h := e2etest.NewHome(t, "PARAPH_NOTIFY_URL="+hook.URL+"/hook")
	file := h.Write(t, "gate.yaml", `{name: gate, start: a, nodes: {a: {gate: {subject: "Go on?"}}}}`)
	for posts := 1; posts <= 4; posts++ {
		h.Starter(t, "run", file, "--no-wait").Want(t, 3)
		hook.Want(t, "/hook", posts)
	}
}
