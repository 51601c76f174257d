package cluster

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

const notifying = `
name: review
channels: {who: {type: string, default: ada@example.com}, fail: {type: boolean, default: false}, n: {type: any}}
models: {default: {provider: scripted, script: script.yaml}}
tools: {pay: {exec: [echo, paid], approval: {role: finance, escalate: {after: 1s, role: board}}}}
start: count
nodes:
  count: {set: {n: "{{ fail ? 1 / 0 : 1 }}"}, next: act}
  act: {agent: {prompt: "Pay {{ who }}", tools: [pay]}}
`

func webhookSecret(phrase string) string {
	return "whsec_" + base64.StdEncoding.EncodeToString([]byte(phrase))
}

var secrets = []string{webhookSecret("the secret that is in use"), webhookSecret("the one that is to follow")}

type posted struct {
	ID, Type, Text, Run, Graph, Status, Outcome, Error string
	Request                                            struct{ ID, Said string }
}

// awaitPosts waits for n posts of an event, and checks each signature with the library of Standard Webhooks.
func awaitPosts(t *testing.T, hook *e2etest.Tools, run, event string, n int) (posts []posted) {
	t.Helper()
	e2etest.Eventually(t, event+" of "+run, func() bool {
		posts = nil
		for _, c := range hook.Calls("/hook") {
			for _, secret := range secrets {
				verifier, err := webhooks.NewWebhook(secret)
				e2etest.Must(t, err)
				e2etest.Must(t, verifier.Verify([]byte(c.Body), c.Header))
			}
			p := posted{ID: c.Header.Get("Webhook-Id")}
			e2etest.Must(t, json.Unmarshal([]byte(c.Body), &p))
			if p.Graph != "review" || !strings.Contains(p.Text, "review") || strings.Contains(c.Body, "ada@") {
				t.Fatalf("posted %s", c.Body)
			}
			if p.Run == run && p.Type == event {
				posts = append(posts, p)
			}
		}
		return len(posts) >= n
	})
	return posts
}

func TestSignedNotificationsOfEveryEvent(t *testing.T) {
	hook := e2etest.NewTools(t)
	h := e2etest.NewHome(t, "PARAPH_NOTIFY_URL="+hook.URL+"/hook", "PARAPH_NOTIFY_SECRET="+strings.Join(secrets, " "),
		"PARAPH_NOTIFY_ON=request.opened, request.escalated,request.closed run.ended,run.failed")
	file := h.Write(t, "review.yaml", notifying)
	h.Write(t, "script.yaml", "act: [{text: It is overdue., tool: pay}, {text: Done.}]")
	sam, alice := e2etest.NewPerson(t, "sam"), e2etest.NewPerson(t, "alice", "finance", "board")
	h.Roster(t, sam, alice)
	h.With("PARAPH_NOTIFY_ON=run.finished").Starter(t, "run", file).Want(t, 2, "PARAPH_NOTIFY_ON", "run.ended")
	h.With("PARAPH_NOTIFY_SECRET=not base64!").Starter(t, "run", file).Want(t, 2, "PARAPH_NOTIFY_SECRET", "whsec_")

	// A command that hosts the worker announces the end before it exits.
	h.Starter(t, sam.As("run", file, "--id", "broken", "--set", "fail=true")...).Want(t, 1)
	hook.Want(t, "/hook", 1)
	if p := awaitPosts(t, hook, "broken", "run.failed", 1)[0]; p.Status != "failed" || p.Error == "" {
		t.Errorf("got %+v", p)
	}

	w := h.Worker(t, file)
	h.Starter(t, sam.As("run", "review", "--id", "paid", "--no-wait")...).Want(t, 3)
	opened, escalated := awaitPosts(t, hook, "paid", "request.opened", 1)[0], awaitPosts(t, hook, "paid", "request.escalated", 1)[0]
	if opened.Request.Said != "It is overdue." || !strings.Contains(opened.Text, "It is overdue.") || opened.ID == escalated.ID {
		t.Errorf("got %+v, and then %+v", opened, escalated)
	}
	// The run ends while the hook is down, and the worker is killed before it is back.
	hook.Reply("/hook", http.StatusServiceUnavailable, `{}`)
	h.Starter(t, alice.As("reject", opened.Request.ID, "--reason", "no")...)
	h.Await(t, "paid", "the seal", func(v e2etest.View) bool { return v.Sealed })
	awaitPosts(t, hook, "paid", "run.ended", 1)
	w.Kill()
	tried := len(awaitPosts(t, hook, "paid", "run.ended", 1))
	hook.Reply("/hook", http.StatusOK, `{}`)
	w = h.Worker(t, file)
	ended := awaitPosts(t, hook, "paid", "run.ended", tried+1)
	if len(slices.Compact(ended)) != 1 {
		t.Errorf("the attempts differ: %+v", ended)
	}
	if p := awaitPosts(t, hook, "paid", "request.closed", 1)[0]; p.Outcome != "rejected" || p.Request.ID != opened.Request.ID {
		t.Errorf("got %+v", p)
	}

	h.Starter(t, sam.As("run", "review", "--id", "cut", "--no-wait")...).Want(t, 3)
	e2etest.Must(t, w.Temporal(t).TerminateWorkflow(t.Context(), "cut", "", "enough"))
	h.Starter(t, "wait", "cut").Want(t, 1)
	if end, closed := awaitPosts(t, hook, "cut", "run.failed", 1)[0], awaitPosts(t, hook, "cut", "request.closed", 1)[0]; !strings.Contains(end.Error, "terminated") || closed.Outcome != "withdrawn" {
		t.Errorf("got %+v and %+v", end, closed)
	}
}
