package cli_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
	"github.com/paraph-go/paraph/internal/testkit/modeltest"
	"github.com/paraph-go/paraph/internal/testkit/testpg"
)

func speaking(s *modeltest.Server, api modeltest.API) string {
	return `
name: talk
channels: {reply: {type: string}}
models: {default: ` + s.YAML(api) + `}
start: answer
nodes:
  answer: {agent: {prompt: Hello, output: reply}}
`
}

func TestTextStreamsBehindTheBar(t *testing.T) {
	t.Parallel()
	seen := make(chan struct{})
	s := modeltest.New(t, modeltest.Reply{Chunks: []string{"Your order\r", "\nis \x1b[2J on", " its way.\n"}, Before: func(i int) {
		if i == 2 {
			select {
			case <-seen:
			case <-t.Context().Done():
			}
		}
	}}, modeltest.Reply{Text: "Not for a program.", Pace: 20 * time.Millisecond})
	h := e2etest.NewHome(t)
	file := h.Write(t, "talk.yaml", speaking(s, modeltest.Responses))
	p := h.Start(t, "starter", "run", file)
	p.Await(t, " on")
	close(seen)
	if r := p.Wait(t).Want(t, 0); !strings.Contains(r.Stderr, "\n  │ Your order\n  │ is \\x1b[2J on its way.\n  answer  ") {
		t.Errorf("got %s", r)
	}
	if r := h.Starter(t, "run", file, "--json").Want(t, 0); strings.Contains(r.Stderr, "│") {
		t.Errorf("with --json, got %s", r)
	}
}

func TestAConversationsWholeRepliesAreShown(t *testing.T) {
	t.Parallel()
	h := e2etest.NewHome(t)
	h.Write(t, "script.yaml", "quiet: [{text: Between us.}]\nanswer: [{text: Hello there.}]\n")
	r := h.Starter(t, "run", h.Write(t, "talk.yaml", `
name: talk
channels: {reply: {type: string}}
models: {default: {provider: scripted, script: script.yaml}}
start: quiet
nodes:
  quiet: {agent: {prompt: Hello, output: reply}, next: answer}
  answer: {agent: {prompt: Hello, output: reply, conversation: chat}}
`)).Want(t, 0)
	if !strings.Contains(r.Stderr, "\n  │ Hello there.\n") || strings.Contains(r.Stderr, "Between us") {
		t.Errorf("got %s", r)
	}
}

// BenchmarkStream measures how far the output of starter run is behind the provider, with the worker in that process and in another.
func BenchmarkStream(b *testing.B) {
	const words, pace, firstAfter = 100, 25 * time.Millisecond, time.Second
	for _, where := range []string{"own-worker", "sqlite", "postgres"} {
		b.Run(where, func(b *testing.B) {
			sent := make(chan time.Time, words)
			s := modeltest.NewFunc(b, func(modeltest.Request) modeltest.Reply {
				time.Sleep(firstAfter)
				return modeltest.Reply{Text: strings.Repeat(" word", words), Pace: pace, Before: func(int) { sent <- time.Now() }}
			})
			h := e2etest.NewHome(b)
			file := h.Write(b, "talk.yaml", speaking(s, modeltest.Chat))
			if where == "postgres" {
				h.Setenv("PARAPH_LEDGER", testpg.Start(b).URL(b))
			}
			if where != "own-worker" {
				h.Worker(b, file)
			}
			var lags []time.Duration
			for b.Loop() {
				shown := &clock{}
				cmd := h.Command(b, "starter", "run", file)
				cmd.Stderr = shown
				if err := cmd.Run(); err != nil || len(shown.times) != words {
					b.Fatalf("%d words were shown: %v", len(shown.times), err)
				}
				for _, at := range shown.times {
					lags = append(lags, at.Sub(<-sent))
				}
			}
			slices.Sort(lags)
			for _, percent := range []int{50, 99, 100} {
				b.ReportMetric(lags[(len(lags)-1)*percent/100].Seconds()*1000, fmt.Sprintf("ms-p%d", percent))
			}
		})
	}
}

// clock notes when each word is written to it.
type clock struct{ times []time.Time }

func (c *clock) Write(p []byte) (int, error) {
	c.times = append(c.times, slices.Repeat([]time.Time{time.Now()}, strings.Count(string(p), " word"))...)
	return len(p), nil
}
