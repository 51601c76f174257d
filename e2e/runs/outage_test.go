package runs

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

func unavailable(seconds string) modeltest.Reply {
	return modeltest.Reply{Status: 529, Text: "Overloaded", Header: http.Header{"Retry-After": {seconds}}}
}

func TestARunSaysThatItWaitsOutAnOutage(t *testing.T) {
	t.Parallel()
	r := newSite(t).newRun(t)
	var back atomic.Bool
	r.model = modeltest.NewFunc(t, func(q modeltest.Request) modeltest.Reply {
		if back.Load() {
			return done
		} else if q.Index < 5 {
			return unavailable("0.01")
		}
		return unavailable("1.5")
	})
	follower := r.Start(t, "starter", r.graph(agent)...)
	follower.Await(t, "model default is unavailable; waiting 1.5s")
	r.Starter(t, "show", r.id).Want(t, 0, "is running", "HTTP 529")
	follower.Kill()
	r.worker.Kill()
	back.Store(true)
	r.worker = r.Worker(t, r.id+".yaml")
	wantChannel(t, r.resume("completed"), "answer", `"Done."`)
}

func TestCancelEndsTheWaitForAModel(t *testing.T) {
	t.Parallel()
	r := newRun(t)
	r.model = modeltest.New(t, unavailable("3600"))
	r.Start(t, "starter", r.graph(agent)...).Await(t, "waiting 1h0m0s")
	r.Starter(t, "cancel", r.id).Want(t, 0)
	r.resume("cancelled")
}

func TestAFallbackFinishesTheConversation(t *testing.T) {
	t.Parallel()
	r := newRun(t)
	first := calls("fetch", "{}")
	first.Thinking, first.Model, first.Cached = "I should look.", "main-1", 4
	main := modeltest.New(t, first, unavailable("0.01"), unavailable("0.01"))
	spare := modeltest.New(t, modeltest.Reply{}, modeltest.Reply{Text: "Done.", Model: "spare-1"})
	r.start("completed", strings.Replace(agent, "maxTurns: 250}", "maxTurns: 250}, retry: 1", 1)+
		fmt.Sprintf("models: {default: %s, spare: %s}", main.YAML(modeltest.Anthropic, "fallback: spare"), spare.YAML(modeltest.Anthropic)))
	for _, m := range spare.Requests()[0].Messages {
		if m.Thinking != "" {
			t.Error("the fallback was sent another model's reasoning")
		}
	}
	wantText(t, "the word after an empty reply", spare.Requests()[1].Last().Content, "it is empty")
	r.Starter(t, "show", r.id).Want(t, 0, "main-1", "(4 cached)", "spare-1")
}

func TestAHostThatNeverAnsweredFailsTheRun(t *testing.T) {
	t.Parallel()
	r := newRun(t)
	r.tools.Handle("/v1/chat/completions", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	wantText(t, "the error", r.start("failed", agent+"models: {default: {provider: openai, model: m, baseURL: TOOLS/v1}}").Error, "after 5 attempts")
}

func TestAStoppingWorkerLeavesAWaitingCallToTheNext(t *testing.T) {
	t.Parallel()
	r := newSite(t).newRun(t)
	r.tools.Handle("/send", func(w http.ResponseWriter, _ *http.Request) {
		if r.tools.Count("/send") == 1 {
			w.Header().Set("Retry-After", "60")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	r.Start(t, "starter", r.graph(`
tools: {send: {http: {url: TOOLS/send}, idempotent: true, approval: never}}
start: call
nodes: {call: {tool: {name: send}}}`)...)
	r.tools.Await(t, "/send", 1)
	r.worker.Stop(t)
	r.resume("completed")
	r.tools.Want(t, "/send", 2)
}

func TestAWaitForAModelGoesOnInTheNextExecution(t *testing.T) {
	r := newRun(t)
	r.model = modeltest.New(t, unavailable("3600")) // fails the test if it is asked again
	r.tools.Reply("/step", http.StatusOK, "false")
	r.Start(t, "starter", r.graph(`
limits: {steps: 100000}
start: all
nodes:
  all:  {parallel: [ask, work]}
  ask:  {agent: {prompt: Go.}}
  work: {graph: {definition: `+loop+`}}`)...)
	r.tools.Await(t, "/step", 1)
	first := r.execution()
	e2etest.Eventually(t, "a second execution", func() bool { return r.execution() != first })
	r.tools.Await(t, "/step", r.tools.Count("/step")+2)
	r.Starter(t, "cancel", r.id).Want(t, 0)
	r.resume("cancelled")
}

func TestSlowModelCallIsMadeAgain(t *testing.T) {
	t.Parallel()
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
