package paraph_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/paraph-go/paraph"
	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

const streamedKey = "ghp_" + "k3Vq8ZrT1mXw5LbN7cYd2HfJ9sPa4GuE6oRi"

// heard writes a run's stream with | between parts, ! for a replacement and $ for an end. It calls after for each part.
func heard(t *testing.T, c *paraph.Client, run string, after func()) (all string) {
	t.Helper()
	for part, err := range c.Stream(within(t), run) {
		ok(t, err)
		all += "|" + map[bool]string{true: "!"}[part.Replace] + part.Text + map[bool]string{true: "$"}[part.End]
		after()
	}
	return all
}

func TestTextStreamsToAClientWithTheLedger(t *testing.T) {
	// A chunk is sent only once the client has the one before it.
	got := make(chan struct{}, 100)
	inStep := func(i int) {
		if i > 0 && i < 3 {
			select {
			case <-got:
			case <-time.After(time.Minute):
			}
		}
	}
	s := modeltest.NewFunc(t, func(r modeltest.Request) modeltest.Reply {
		if r.Index == 0 {
			return modeltest.Reply{Chunks: []string{"<think>Hm.</think>\nFirst", " try", ""}, Before: inStep, Broken: true}
		}
		return modeltest.Reply{Chunks: []string{"Write", " to " + r.Last().Content + " ", streamedKey[:20], streamedKey[20:] + " soon"}, Before: inStep, Pace: 20 * time.Millisecond}
	})
	o := options(t)
	serve(t, paraph.App{Graphs: parse(t, `
name: g
channels: {text: {type: string}, reply: {type: string}}
models: {default: `+s.YAML(modeltest.Chat)+`}
start: ask
nodes:
  ask: {agent: {prompt: "{{ text }}", output: reply}}
`)}, o)
	near, err := paraph.NewClient(within(t), temporal, o)
	ok(t, err)
	defer func() { ok(t, near.Close()) }()
	o.Home = t.TempDir()
	far, err := paraph.NewClient(within(t), temporal, o)
	ok(t, err)

	run := start(t, near, map[string]string{"text": "ann@example.com"})
	for what, c := range []struct{ got, want string }{
		{heard(t, near, run, func() { got <- struct{}{} }), "|First| try|!Write| to ann@example.com |[GITHUB_TOKEN_"},
		{heard(t, near, run, func() {}), "|Write to ann@example.com [GITHUB_TOKEN_"},
		{heard(t, far, run, func() {}), "|Write to [EMAIL_"},
	} {
		if !strings.HasPrefix(c.got, c.want) || !strings.HasSuffix(c.got, "] soon$") {
			t.Errorf("stream %d is %q, want %q and the rest", what, c.got, c.want)
		}
	}
	if events := allEvents(t, near, run); strings.Contains(events, "First") {
		t.Errorf("the records hold a failed attempt's text: %s", events)
	}
}

type offered struct{ streams atomic.Int32 }

func (p *offered) Complete(_ context.Context, req model.Request) (model.Reply, error) {
	if req.OnText != nil {
		p.streams.Add(1)
	}
	return model.Reply{Text: `{"n":1}`}, nil
}

func TestWhatIsNeverStreamed(t *testing.T) {
	for agent, want := range map[string]int32{
		`prompt: hi, output: open`:                         1,
		`prompt: hi, output: pin`:                          0,
		`prompt: "{{ pin }}", output: other`:               0,
		`prompt: hi, output: data, schema: {type: object}`: 0,
	} {
		p := new(offered)
		c := serve(t, paraph.App{Providers: map[string]model.Provider{"mine": p}, Graphs: parse(t, fmt.Sprintf(`
name: g
channels: {open: {type: string}, data: {type: object}, pin: {type: string, noLog: true}, other: {type: string, noLog: true}}
models: {default: {provider: mine}}
start: ask
nodes:
  ask: {agent: {%s}}
`, agent))}, options(t)).Client()
		text := heard(t, c, start(t, c, map[string]string{"pin": "4711-0815"}), func() {})
		if p.streams.Load() != want || strings.Contains(text, `"n"`) != (want == 1) {
			t.Errorf("with %s, %d calls could stream, and the client got %q", agent, p.streams.Load(), text)
		}
	}
}
