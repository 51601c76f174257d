package paraph_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/paraph-go/paraph"
	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/approval"
)

type transfer struct {
	ID     int64           `json:"id" jsonschema:"The transfer's number."`
	Amount json.Number     `json:"amount"`
	To     string          `json:"to,omitempty"`
	Wei    *big.Int        `json:"wei,omitempty"`
	Extra  any             `json:"extra,omitempty"`
	Raw    json.RawMessage `json:"raw,omitempty"`
	Bytes  []byte          `json:"bytes,omitempty"`
	At     time.Time       `json:"at,omitzero"`
}

func same[T any](_ context.Context, in T) (T, error) { return in, nil }

func TestToolKeepsEveryDigit(t *testing.T) {
	args := `{"id":9007199254740993,"amount":0.10000000000000000001,"wei":123456789012345678901234567890,` +
		`"extra":[9007199254740993],"raw":{"n":1e400},"bytes":"AAE=","at":"2026-01-02T03:04:05Z"}`
	for _, tool := range []paraph.Tool{paraph.NewTool("", same[transfer]), paraph.NewTool("", same[*transfer])} {
		if got, err := tool.Call(t.Context(), []byte(args)); err != nil || string(got) != args {
			t.Errorf("got %s, %v", got, err)
		}
	}
}

func TestToolRefusesWhatItsTypeCannotHold(t *testing.T) {
	tool := paraph.NewTool("", func(context.Context, transfer) (string, error) {
		t.Error("the tool was called")
		return "", nil
	})
	for _, args := range []string{
		`{"id":1,"amount":1,"Amount":7777}`,
		`{"id":"7777","amount":1}`,
		`{"amount":7777}`,
		`{"id":77777777777777777777777,"amount":1}`,
		`{"id":1,"amount":1,"at":"7777"}`,
	} {
		if _, err := tool.Call(t.Context(), []byte(args)); !errors.Is(err, paraph.ErrNotSent) || strings.Contains(err.Error(), "7777") {
			t.Errorf("%s: got %v, want ErrNotSent with no value in it", args, err)
		}
	}
}

func TestToolWithAnUnusableResultDidAct(t *testing.T) {
	tool := paraph.NewTool("", func(context.Context, struct{}) (float64, error) { return math.NaN(), nil })
	_, err := tool.Call(t.Context(), []byte(`{}`))
	wantIs(t, err, paraph.ErrUnknownOutcome)
}

func TestToolArgumentsMustBeAnObject(t *testing.T) {
	defer func() {
		if said := fmt.Sprint(recover()); !strings.Contains(said, "put the value in a struct") {
			t.Errorf("the panic is %q", said)
		}
	}()
	paraph.NewTool("", same[string])
}

func TestAgentCallsATypedTool(t *testing.T) {
	t.Parallel()
	p := &provider{reply: func(req model.Request) (model.Reply, error) {
		switch req.Turn {
		case 0:
			return model.Reply{Calls: []model.Call{{Name: "pay", Args: `{"id":"one"}`}}}, nil
		case 1:
			return model.Reply{Calls: []model.Call{{Name: "pay", Args: `{"id":9007199254740993,"amount":1.10,"to":"` + req.Messages[0].Text + `"}`}}}, nil
		}
		return model.Reply{Text: lastText(req)}, nil
	}}
	calls := make(chan string, 10)
	pay := paraph.NewTool("Pay someone.", func(ctx context.Context, in transfer) (string, error) {
		calls <- fmt.Sprintf("%d %s %s %t", in.ID, in.Amount, in.To, paraph.CallKey(ctx) != "")
		return "", fmt.Errorf("%s has no account", in.To)
	})
	c := serve(t, paraph.App{
		Providers: map[string]model.Provider{"mine": p}, Tools: map[string]paraph.Tool{"pay": pay},
		Graphs: parse(t, `
name: g
channels: {text: {type: string}, reply: {type: string}}
models: {default: {provider: mine}}
tools: {pay: {func: pay}}
start: ask
nodes:
  ask: {agent: {prompt: "{{ text }}", tools: [pay], output: reply}}
`)}, options(t)).Client()

	run := start(t, c, map[string]string{"text": "ada@example.com"})
	request := asked(t, c, run)
	if len(calls) > 0 {
		t.Fatal("the tool ran before approval")
	}
	ok(t, c.Decide(within(t), approve(request, "alice")))
	_, err := c.Wait(within(t), run)
	ok(t, err)
	if n := len(calls); n != 1 {
		t.Fatalf("the tool ran %d times", n)
	}
	if got := <-calls; got != "9007199254740993 1.10 ada@example.com true" {
		t.Errorf("the tool got %s", got)
	}
	last := p.requests()[2]
	if offered := last.Tools[0]; offered.Description != "Pay someone." || !strings.Contains(string(offered.Input), "The transfer's number.") {
		t.Errorf("the model was offered %s", offered)
	}
	if told := lastText(last); !strings.Contains(told, "has no account") || strings.Contains(told, "ada@") {
		t.Errorf("the model was told %q, want the tool's error, masked", told)
	}
}

type counter struct {
	N int64 `json:"n"`
}

func funcApp(t *testing.T, f paraph.Func) paraph.App {
	return paraph.App{
		Funcs:  map[string]paraph.Func{"f": f},
		Graphs: parse(t, `{name: g, channels: {n: {type: integer}, other: {type: string}}, start: a, nodes: {a: {func: f, retry: 2}}}`),
	}
}

func TestFuncNodes(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		pure bool
		// first is what the first call does. Later ones add 1.
		first   func() error
		calls   int64
		fails   string
		settles bool
	}{
		"pure":             {pure: true, calls: 1},
		"with effects":     {calls: 1},
		"pure, retried":    {pure: true, first: func() error { return errors.New("flaky") }, calls: 2},
		"not sent":         {first: func() error { return fmt.Errorf("dial: %w", paraph.ErrNotSent) }, calls: 2},
		"never repeated":   {first: func() error { return errors.New("declined") }, calls: 1, fails: "declined"},
		"panic":            {first: func() error { panic("half done") }, calls: 1, settles: true},
		"unknown, it says": {first: func() error { return fmt.Errorf("cut off: %w", paraph.ErrUnknownOutcome) }, calls: 1, settles: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var calls atomic.Int64
			add := func(_ context.Context, in counter) (counter, error) {
				if calls.Add(1) == 1 && tc.first != nil {
					return counter{}, tc.first()
				}
				return counter{in.N + 1}, nil
			}
			f := paraph.NewFunc(add)
			if tc.pure {
				f = paraph.NewPureFunc(add)
			}
			c := serve(t, funcApp(t, f), options(t)).Client()
			run := start(t, c, counter{9007199254740992})
			if tc.settles {
				request := asked(t, c, run)
				if request.Kind != approval.KindOutcome {
					t.Fatalf("a person is asked %+v", request)
				}
				ok(t, c.Decide(within(t), approval.Decision{
					Request: request.ID, Answer: approval.Happened, By: "alice", Result: []byte(`{"n": 9007199254740993}`),
				}))
			}
			if tc.fails == "" {
				wantChannel(t, c, run, "n", "9007199254740993")
			} else if _, err := c.Wait(within(t), run); !errors.Is(err, paraph.ErrFailed) || !strings.Contains(err.Error(), tc.fails) {
				t.Errorf("got %v", err)
			}
			if got := calls.Load(); got != tc.calls {
				t.Errorf("the function ran %d times, want %d", got, tc.calls)
			}
		})
	}
}

func TestAPurePanicFailsTheRunAndAsksNobody(t *testing.T) {
	t.Parallel()
	c := serve(t, funcApp(t, paraph.NewPureFunc(func(context.Context, counter) (counter, error) { panic("a bug") })), options(t)).Client()
	run := start(t, c, nil)
	if open, err := c.WaitPending(within(t), run); err != nil || len(open) > 0 {
		t.Fatalf("got %v, %v", open, err)
	}
	_, err := c.Wait(within(t), run)
	wantIs(t, err, paraph.ErrFailed)
}
