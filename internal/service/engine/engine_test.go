package engine_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"
	"golang.org/x/crypto/ssh"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/ground/sign"
	"github.com/paraph-go/paraph/internal/service/engine"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
	"github.com/paraph-go/paraph/redact"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// serve registers an engine for the graph till, in the SDK's test environment.
func serve(t *testing.T) (*testsuite.TestWorkflowEnvironment, wire.Directory, *catalog.Catalog) {
	h := must(home.Create(t.Context(), home.Options{Settings: home.Settings{Home: t.TempDir()}}))
	served := new(catalog.Catalog)
	e2etest.Must(t, served.Add(must(graph.Parse("till.yaml", []byte(
		`{name: till, channels: {pin: {type: string, noLog: true, default: qwxyz}, n: {type: integer}}, start: a, nodes: {a: {set: {n: 0}}}}`)))))
	e := must(engine.New(engine.Options{Home: h, Catalog: served}))
	t.Cleanup(func() { e.Close(); _ = h.Close() })
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(slog.New(slog.DiscardHandler))
	env := suite.NewTestWorkflowEnvironment().SetWorkerOptions(worker.Options{DeadlockDetectionTimeout: time.Hour}).SetTestTimeout(time.Minute)
	e2etest.Must(t, e.Register(t.Context(), env, nil, "here"))
	return env, e.Directory(), served
}

func TestDescribe(t *testing.T) {
	_, directory, served := serve(t)
	d := must(directory.Describe(t.Context(), "till"))
	if pin := d.Channels["pin"]; d.Name != "till" || d.Roster || len(d.PublicKey) == 0 || !pin.NoLog || pin.Default != nil {
		t.Errorf("got %+v", d)
	}
	if _, err := directory.Describe(t.Context(), "other"); !errors.Is(err, catalog.ErrUnknownGraph) {
		t.Errorf("an unknown graph gave %v", err)
	}
	served.Approvers = e2etest.NewHome(t).Write(t, "approvers.yaml", "carol: {keys: [")
	if d := must(directory.Describe(t.Context(), "")); !d.Roster || d.Name != "" {
		t.Errorf("with no graph and a roster that cannot be read: %+v", d)
	}
}

func TestSameInputConfirmsNoGuess(t *testing.T) {
	sam, samToday, eve := e2etest.NewPerson(t, "sam"), e2etest.NewPerson(t, "sam"), e2etest.NewPerson(t, "eve")
	const compared, refused = "true false", "refused refused"
	for name, c := range map[string]struct {
		channel, right, wrong string
		asker                 ssh.Signer
		roster                bool
		want                  string
	}{
		"an input that anyone reads":    {"n", `1`, `2`, nil, false, compared},
		"a masked input":                {"pin", `"4711"`, `"4712"`, nil, false, refused},
		"with the key that started":     {"pin", `"4711"`, `"4712"`, sam.Signer, false, compared},
		"with another key":              {"pin", `"4711"`, `"4712"`, eve.Signer, false, refused},
		"with the starter's listed key": {"pin", `"4711"`, `"4712"`, samToday.Signer, true, compared},
		"with another's listed key":     {"pin", `"4711"`, `"4712"`, eve.Signer, true, refused},
	} {
		t.Run(name, func(t *testing.T) {
			env, directory, served := serve(t)
			seal := func(e wire.Envelope) []byte {
				return must(mask.Seal(must(directory.Describe(t.Context(), "")).PublicKey, jsonv.Encode(e)))
			}
			input := seal(wire.Envelope{Run: "run-1", Graph: "till", Input: record.Values{c.channel: []byte(c.right)}})
			signed := must(sign.ProveStart(sign.Start{Run: "run-1", Graph: "till", By: "sam", Input: wire.Digest(input)}, sam.Signer))
			env.SetStartWorkflowOptions(client.StartWorkflowOptions{ID: "run-1"})
			env.ExecuteWorkflow(wire.RunWorkflow, wire.Start{Graph: "till", StartedBy: "sam", Sealed: input, Signed: signed})
			e2etest.Must(t, env.GetWorkflowError())
			if c.roster {
				served.Approvers = e2etest.NewHome(t).Roster(t, samToday, eve)
			}

			var got []string
			for _, guess := range []string{c.right, c.wrong} {
				q := wire.Envelope{Run: "run-1", Digest: wire.InputDigest("till", record.Values{c.channel: []byte(guess)})}
				if c.asker != nil {
					q.Signed = must(sign.ProveStart(sign.Start{Run: q.Run, By: "sam", Input: q.Digest}, c.asker))
				}
				if same, err := directory.SameInput(t.Context(), seal(q)); errors.Is(err, wire.ErrRunExists) && !same {
					got = append(got, "refused")
				} else {
					got = append(got, fmt.Sprint(must(same, err)))
				}
			}
			if strings.Join(got, " ") != c.want {
				t.Errorf("the right and the wrong guess get %v, want %s", got, c.want)
			}
		})
	}
}

// service is a redaction service that finds no spans and rewrites one name, or fails with err.
type service struct{ err error }

func (s service) Analyze(context.Context, string) ([]redact.Span, error) { return nil, s.err }

func (s service) Rewrite(_ context.Context, texts []string) ([]string, error) {
	return []string{strings.ReplaceAll(texts[0], "Rex17", "someone")}, s.err
}

func TestPreview(t *testing.T) {
	down, blocks := service{redact.ErrServiceFailed}, service{redact.ErrBlocked}
	for name, c := range map[string]struct {
		analyzer redact.Analyzer
		rewriter redact.Rewriter
		failOpen bool
		text     string
		skipped  int
		err      error
	}{
		"detectors alone":       {text: "Rex17 is [EMAIL"},
		"a rewriter after them": {rewriter: service{}, text: "someone is [EMAIL"},
		"an analyzer is down":   {analyzer: down, err: redact.ErrServiceFailed},
		"a rewriter is down":    {rewriter: down, err: redact.ErrServiceFailed},
		"both fail open":        {analyzer: down, rewriter: down, failOpen: true, text: "Rex17 is [EMAIL", skipped: 2},
		"a block stands":        {rewriter: blocks, failOpen: true, err: redact.ErrBlocked},
	} {
		var p engine.Preview
		err := p.Mask(t.Context(), "Rex17 is ada@shop.example", must(redact.NewScanner(redact.Options{})), c.analyzer, c.rewriter, c.failOpen)
		if !errors.Is(err, c.err) || !strings.HasPrefix(p.Text, c.text) || len(p.Skipped) != c.skipped || p.Rewritten != strings.HasPrefix(c.text, "someone") {
			t.Errorf("%s: got %+v, %v", name, p, err)
		}
	}
}
