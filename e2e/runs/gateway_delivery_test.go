package runs

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

// waitFor gives the arguments of paraph_wait that a held call's result names.
func waitFor(held string) string { return regexp.MustCompile(`\{"request":"[^"]+"\}`).FindString(held) }

func TestAResultCanBeWaitedForAfterItsRunHasEnded(t *testing.T) {
	t.Parallel()
	r := newRun(t)
	file, graph := r.gateway("hold: 1s"), r.id
	release := r.tools.Hold("/find")
	first := r.overStdio(file, protocols[0])
	found, paid := waitFor(first.until("find", "{}", "under way")), waitFor(first.until("pay", "{}", "waits for a person"))
	r.id = r.runsOf(graph)[0].Run
	release()
	r.decide("approve", "")
	e2etest.Eventually(t, "the replies", func() bool { return len(r.Events(t, r.id, "serve.replied")) == 2 })
	r.Starter(t, "cancel", r.id).Want(t, 0)
	r.Await(t, r.id, "the seal", func(v e2etest.View) bool { return v.Sealed })

	first.call("paraph_wait", paid, `false: {"ok":true}`)
	r.overStdio(file, protocols[1]).call("paraph_wait", found, `false: {"ok":true}`)
	r.overStdio(file, protocols[1], "--as", "other").call("paraph_wait", paid, "true: ", "No call waits")
	r.tools.Want(t, "/pay", 1)
	r.tools.Want(t, "/find", 1)
}

func TestLargeCallsAndResultsOverHTTP(t *testing.T) {
	t.Parallel()
	r := unserved(t).newRun(t)
	r.host(t, r.gateway("hold: 1m"))
	api, route := r.Token(t, r.worker, "bot"), "POST /mcp/"+r.id
	api.Header = map[string]string{"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
	find := func(args string) string {
		return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"find","arguments":` + args + `}}`
	}
	// Escaped as Go does by default, this would be over Temporal's limit.
	wantText(t, "the result", api.Do(t, route, find(`{"page":"`+strings.Repeat("<>", 250<<10)+`"}`)).Stdout, "[EMAIL_")

	// The client stalls with more on its way than the sockets hold, and gives up.
	r.tools.Reply("/find", http.StatusOK, `"`+strings.Repeat("\\u0001", 1500<<10)+`end"`)
	stalled := api.Open(t, route, find("{}"))
	time.Sleep(time.Second) // well past the wait before a delivery counts
	e2etest.Must(t, stalled.Body.Close())
	if again := api.Do(t, route, find("{}")).Stdout; !strings.Contains(again, `\u0001end`) {
		t.Errorf("the result is %.300s", again)
	}
	if calls := len(r.tools.Calls("/find")); calls != 2 {
		t.Errorf("two calls had %d effects", calls)
	}
}
