package runs

import (
	"net/http"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

// The stand-in fails the test if a later request is one that the real API would refuse.
func TestModelIsToldOfItsBadCalls(t *testing.T) {
	t.Parallel()
	r := newRun(t)
	r.model = modeltest.New(t, calls("fetch", `{"order": `), calls("no such.tool", `{}`), calls("fetch", `[1]`), done)
	wantChannel(t, r.start("completed", agent), "answer", `"Done."`)
	r.tools.Want(t, "", 0)
	for i, told := range []string{"JSON", "no such tool", "object"} {
		wantText(t, "what the model was told", r.model.Requests()[i+1].Last().Content, "Error", told)
	}
}

func TestLargeIDKeepsItsDigits(t *testing.T) {
	t.Parallel()
	const args = `{"id":9007199254740993}`
	r := newRun(t)
	r.model = modeltest.New(t, calls("fetch", args), done)
	r.tools.Reply("/fetch", http.StatusOK, `{"next":9007199254740995}`)
	if asked := r.start("waiting", strings.Replace(agent, "never", "always", 1)).Request(t); !strings.Contains(string(asked.Args), "9007199254740993") {
		t.Errorf("the approver is shown %s", asked.Args)
	}
	r.decide("approve", "9007199254740993")
	r.resume("completed")
	wantText(t, "the tool's request", r.tools.Want(t, "/fetch", 1)[0].Body, args)
	wantText(t, "the model's request", r.model.Requests()[1].Last().Content, "9007199254740995")

	// The two numbers are one float64, so only a check of the digits can tell.
	capsule := r.Read(t, r.export())
	changed := strings.ReplaceAll(capsule, "9007199254740993", "9007199254740992")
	r.Verify(t, r.Write(t, r.id+".changed", changed), "--key", r.key).Want(t, 1)
}

func TestCallsOfOneReplyRunAtOnce(t *testing.T) {
	t.Parallel()
	r := newRun(t)
	r.model = modeltest.New(t, calls("fetch", `{"n":1}`, `{"n":2}`, `{"n":3}`), done)
	release := r.tools.Hold("/fetch")
	r.Start(t, "starter", r.graph(agent)...)
	r.tools.Await(t, "/fetch", 3)
	release()
	r.resume("completed")
	r.tools.Want(t, "/fetch", 3)
}

const structured = `
channels: {verdict: {type: object}}
start: judge
nodes:
  judge:
    agent:
      prompt: Judge.
      output: verdict
      schema: {type: object, properties: {score: {type: integer}}, required: [score]}
`

func TestAnswerThatMisfitsItsSchemaIsRepaired(t *testing.T) {
	t.Parallel()
	r := newRun(t)
	r.model = modeltest.New(t, modeltest.Reply{Text: "Seven."}, modeltest.Reply{Text: `{"points": 7}`}, modeltest.Reply{Text: `{"score": 7}`})
	wantChannel(t, r.start("completed", structured), "verdict", `{"score":7}`)
	wantText(t, "the second repair", r.model.Requests()[2].Last().Content, "score")
}
