package runs

import (
	"crypto/rand"
	"net/http"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

// Reasoning is signed, so it must go back to the letter even where masking would change it.
func TestReasoningOutlastsAWait(t *testing.T) {
	t.Parallel()
	const thought = "I could write to ada@example.com, but will fetch first."
	for _, api := range []modeltest.API{modeltest.Responses, modeltest.Anthropic} {
		t.Run(string(api), func(t *testing.T) {
			r, first := newRun(t), calls("fetch", `{"page": 1}`)
			first.Thinking = thought
			model := modeltest.New(t, first, done)
			token := "t" + rand.Text()
			r.start("waiting", strings.Replace(agent, "never", "always", 1)+
				"models: {default: "+model.YAML(api, "thinking: 2048", "headers: {X-Gate: '${MODEL_KEY}', X-Token: "+token+"}")+"}")
			r.decide("approve", "page")
			wantChannel(t, r.resume("completed"), "answer", `"Done."`)

			second := model.Requests()[1]
			if second.Messages[1].Thinking != thought || second.Header.Get("X-Gate") != modelKey || second.Header.Get("X-Token") != token {
				t.Errorf("the second request is %s, with %v", second.Body, second.Header)
			}
			capsule := r.Read(t, r.export())
			if wantNoCredential(t, "the capsule", capsule); strings.Contains(capsule, "ada@example.com") || strings.Contains(capsule, token) {
				t.Error("the capsule holds the address in the model's reasoning, or a header's value")
			}
		})
	}
}

func TestCancelEndsALongModelCall(t *testing.T) {
	t.Parallel()
	r := newRun(t)
	asked, hungUp := make(chan struct{}, 9), make(chan struct{}, 9)
	r.model = modeltest.NewFunc(t, func(q modeltest.Request) modeltest.Reply {
		asked <- struct{}{}
		select {
		case <-q.Done:
			hungUp <- struct{}{}
		case <-t.Context().Done():
		}
		return calls("fetch", "{}")
	})
	r.Start(t, "starter", r.graph(agent)...)
	e2etest.Eventually(t, "the model call", func() bool { return len(asked) > 0 })
	r.Starter(t, "cancel", r.id).Want(t, 0)
	r.resume("cancelled")
	e2etest.Eventually(t, "the call to be dropped", func() bool { return len(hungUp) > 0 })
	if len(asked) != 1 || r.tools.Count("") != 0 {
		t.Errorf("%d model calls and %d tool calls, want 1 and 0", len(asked), r.tools.Count(""))
	}
}

func TestCredentialsAreNeverRecorded(t *testing.T) {
	t.Parallel()
	r := newRun(t)
	r.tools.Handle("/fetch", func(w http.ResponseWriter, q *http.Request) {
		http.Error(w, "cannot serve "+strings.TrimPrefix(q.Header.Get("Authorization"), "Bearer "), http.StatusBadRequest)
	})
	r.model = modeltest.New(t, calls("fetch", "{}"), modeltest.Reply{Status: http.StatusBadRequest, Text: "no plan for " + modelKey})
	failed := r.Starter(t, r.graph(agent)...).Want(t, 1, "no plan for")
	wantText(t, "the tool's header", r.tools.Want(t, "/fetch", 1)[0].Header.Get("Authorization"), toolToken)
	last := r.model.Requests()[1]
	wantText(t, "the model's header", last.Header.Get("Authorization"), modelKey)

	var history []byte
	for _, event := range r.worker.History(t, r.id) {
		history, _ = proto.MarshalOptions{}.MarshalAppend(history, event)
	}
	for place, text := range map[string]string{
		"history": string(history), "the capsule": r.Read(t, r.export()), "the model's request": string(last.Body),
		"events": r.Starter(t, "events", r.id, "--json").Stdout,
	} {
		wantText(t, place, text, "cannot serve")
		wantNoCredential(t, place, text)
	}
	wantNoCredential(t, "the command's output", failed.Output())
	wantNoCredential(t, "the worker's log", r.worker.Stderr())
}

func wantNoCredential(t *testing.T, place, text string) {
	t.Helper()
	if strings.Contains(text, modelKey) || strings.Contains(text, toolToken) {
		t.Errorf("a credential is in %s", place)
	}
}
