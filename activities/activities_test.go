package activities

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/testsuite"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/home"
)

// desk is a worker with one admitted run, whose jobs a test calls in place of the workflow.
type desk struct {
	*Activities
	*Config
	t     *testing.T
	ctx   context.Context // an activity's
	run   *run
	scope wire.Scope
	head  wire.Head
	// sent holds the arguments that reached the Go tools. answer, if set, gives their error.
	sent   []string
	answer func() error
}

// shop is a graph that pays and then books, with these further keys for the tool that pays.
func shop(policy string) string {
	return `
tools:
  pay:  {func: pay, input: {type: object, properties: {amount: {type: integer}}}, ` + policy + `}
  book: {func: book, approval: never}
start: pay
nodes:
  pay:  {tool: {name: pay}, next: book}
  book: {tool: {name: book}}`
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newDesk(t *testing.T, source string) *desk {
	h := must(home.Create(t.Context(), home.Options{Settings: home.Settings{Home: t.TempDir()}}))
	d := &desk{t: t, Config: &Config{
		Store: h.Store, Keys: h.Keys, Attestor: h.Attestor, AttestorKeys: h.AttestorKeys, Namespace: "here", Logger: slog.New(slog.DiscardHandler),
	}}
	d.Activities = New(d.Config)
	t.Cleanup(func() { d.Close(); _ = h.Close() })
	d.serve(source)

	env := new(testsuite.WorkflowTestSuite).NewTestActivityEnvironment()
	env.RegisterActivityWithOptions(func(ctx context.Context) error { d.ctx = context.WithoutCancel(ctx); return nil }, activity.RegisterOptions{Name: "lend"})
	must(env.ExecuteActivity("lend"))
	admitted := must(d.admission.admit(d.ctx, wire.Start{Graph: "shop", StartedBy: "sam"}))
	if admitted.Failure != nil {
		t.Fatal(admitted.Failure)
	}
	d.scope, d.head = admitted.Scope, must(d.chain.record(d.ctx, wire.Job{Batch: d.batch(record.KindStarted, admitted.Started)})).Head
	d.run = must(d.runs.own(d.ctx))
	return d
}

// serve makes source today's graph.
func (d *desk) serve(source string) {
	code := catalog.Code{Call: func(_ context.Context, args json.RawMessage) (json.RawMessage, error) {
		if d.sent = append(d.sent, string(args)); d.answer != nil {
			return nil, d.answer()
		}
		return jsonv.Encode(fmt.Sprint("receipt ", len(d.sent))), nil
	}}
	d.Catalog = &catalog.Catalog{Tools: map[string]catalog.Code{"pay": code, "book": code}}
	if err := d.Catalog.Add(must(graph.Parse("shop.yaml", []byte("name: shop\n"+source)))); err != nil {
		d.t.Fatal(err)
	}
}

// batch is one record that follows the run's first.
func (d *desk) batch(kind record.Kind, content any) wire.Batch {
	r := record.New(kind, content)
	r.Time = time.Date(2026, 1, 31, 9, 30, 0, 0, time.UTC)
	return wire.Batch{After: d.head, Records: []record.Record{r}, Status: record.Running}
}

func payment() record.ToolCall {
	return record.ToolCall{Command: record.Command{Call: 1, Node: "pay"}, Tool: "pay", Args: json.RawMessage(`{"amount":80}`)}
}

func (d *desk) job(cmd record.ToolCall) wire.Job {
	return wire.Job{Scope: d.scope, Batch: d.batch(record.KindToolCall, cmd)}
}

// call makes a tool call, and says how it ended.
func (d *desk) call(job wire.Job) string {
	done, err := d.tools.call(d.ctx, job)
	if err != nil {
		return "error: " + err.Error()
	}
	e := record.Read[record.Returned](record.Record{Data: done.Event})
	o := outcome{Value: e.Value, Status: e.Status, Withheld: e.Withheld, Unknown: e.Unknown}
	if e.Failure != nil {
		o.Failure = e.Failure.Message
	}
	return ending(o)
}

func ending(o outcome) string {
	switch {
	case o.Withheld != nil:
		return "withheld"
	case o.Unknown != "":
		return "unknown: " + o.Unknown
	case o.Failure != "":
		return "failure: " + o.Failure
	}
	return strings.TrimSpace("answer " + string(o.Value) + " " + o.Status)
}

// want checks how an ending starts, and how many calls have had an effect.
func (d *desk) want(got, want string, effects int) {
	d.t.Helper()
	if !strings.HasPrefix(got, want) || len(d.sent) != effects {
		d.t.Errorf("got %q with %d effects, want %q with %d", got, len(d.sent), want, effects)
	}
}
