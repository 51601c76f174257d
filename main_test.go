package paraph_test

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/paraph-go/paraph"
	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/embedded"
	"github.com/paraph-go/paraph/graph"
)

// The tests share a server, each on its own task queue.
var (
	temporal client.Client
	address  string
)

func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if prefix, _, _ := strings.Cut(name, "_"); prefix == "PARAPH" || prefix == "AILU" || prefix == "TEMPORAL" {
			check(os.Unsetenv(name))
		}
	}
	server, err := embedded.Start(context.Background(), embedded.Options{NoUI: true})
	check(err)
	temporal, address = server.Client(), server.Address()
	m.Run()
	check(server.Stop())
}

func within(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantIs(t testing.TB, err error, targets ...error) {
	t.Helper()
	for _, target := range targets {
		if !errors.Is(err, target) {
			t.Errorf("got the error %v, want one that is %q", err, target)
		}
	}
}

func parse(t testing.TB, source string) []*graph.Definition {
	t.Helper()
	def, err := graph.Parse("test.yaml", []byte(source))
	ok(t, err)
	return []*graph.Definition{def}
}

func options(t testing.TB) paraph.Options {
	return paraph.Options{Home: t.TempDir(), TaskQueue: rand.Text(), Logger: slog.New(slog.DiscardHandler)}
}

func serve(t testing.TB, app paraph.App, o paraph.Options) *paraph.Service {
	t.Helper()
	service, err := paraph.Serve(within(t), temporal, app, o)
	ok(t, err)
	t.Cleanup(func() { ok(t, service.Close()) })
	return service
}

// start runs the graph named g, as bob.
func start(t testing.TB, c *paraph.Client, input any) string {
	t.Helper()
	run, err := c.Start(within(t), paraph.Start{Graph: "g", As: "bob", Input: input})
	ok(t, err)
	return run
}

func asked(t testing.TB, c *paraph.Client, run string) approval.Request {
	t.Helper()
	open, err := c.WaitPending(within(t), run)
	ok(t, err)
	if len(open) != 1 {
		_, err := c.Wait(within(t), run)
		t.Fatalf("%d requests are open, want 1; the run: %v", len(open), err)
	}
	return open[0]
}

func approve(r approval.Request, by string) approval.Decision {
	return approval.Decision{Request: r.ID, Answer: approval.Approve, By: by}
}

func wantChannel(t testing.TB, c *paraph.Client, run, channel, want string) {
	t.Helper()
	result, err := c.Wait(within(t), run)
	ok(t, err)
	if got := string(result.Channels[channel]); got != want {
		t.Errorf("%s is %.200s, want %.200s", channel, got, want)
	}
}

func allEvents(t testing.TB, c *paraph.Client, run string) string {
	t.Helper()
	var all strings.Builder
	for event, err := range c.Events(within(t), run) {
		ok(t, err)
		all.WriteString(event.Kind + " " + string(event.Data) + "\n")
	}
	return all.String()
}

// provider is a user's own model, which keeps what it was asked.
type provider struct {
	reply func(model.Request) (model.Reply, error)
	mu    sync.Mutex
	seen  []model.Request
}

func (p *provider) Complete(_ context.Context, req model.Request) (model.Reply, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.seen = append(p.seen, req)
	return p.reply(req)
}

func (p *provider) requests() []model.Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.seen
}

func lastText(req model.Request) string { return req.Messages[len(req.Messages)-1].Text }

func echo() *provider {
	return &provider{reply: func(req model.Request) (model.Reply, error) { return model.Reply{Text: lastText(req)}, nil }}
}

func asking(t testing.TB, p *provider) paraph.App {
	return paraph.App{Providers: map[string]model.Provider{"mine": p}, Graphs: parse(t, `
name: g
channels: {text: {type: string}, reply: {type: string}}
models: {default: {provider: mine}}
start: ask
nodes:
  ask: {agent: {prompt: "{{ text }}", output: reply}}
`)}
}

func gated(t testing.TB) paraph.App {
	return paraph.App{Graphs: parse(t, `
name: g
channels: {text: {type: string}, pin: {type: string, noLog: true}, review: {type: object}}
start: review
nodes:
  review: {gate: {subject: "Send {{ text }} {{ pin }}", output: review}}
`)}
}
