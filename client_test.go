package paraph_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"go.temporal.io/sdk/client"

	"github.com/paraph-go/paraph"
	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

func TestEachAudienceSeesItsOwnValues(t *testing.T) {
	t.Parallel()
	c := serve(t, gated(t), options(t)).Client()
	run := start(t, c, map[string]string{"text": "to ada@example.com", "pin": "pin-4711"})

	request := asked(t, c, run)
	if !strings.Contains(request.Subject, "ada@example.com") || strings.Contains(request.Subject, "pin-4711") {
		t.Errorf("an approver reads %q, want the address and not the noLog value", request.Subject)
	}
	for _, of := range []string{run, ""} {
		open, err := c.Pending(within(t), of)
		if err != nil || len(open) != 1 || open[0].Subject != request.Subject {
			t.Errorf("Pending(%q) = %v, %v", of, open, err)
		}
	}
	ok(t, c.Decide(within(t), approval.Decision{Request: request.ID, Answer: approval.Reject, By: "alice", Reason: "ask eve@example.com"}))

	result, err := c.Wait(within(t), run)
	wantIs(t, err, approval.ErrNotGranted)
	if errors.Is(err, paraph.ErrFailed) || !strings.Contains(err.Error(), "alice") || strings.Contains(err.Error(), "eve@") {
		t.Errorf("the error is %q, want a masked rejection by alice", err)
	}
	if result.Masked || string(result.Channels["pin"]) != `"pin-4711"` || result.Decisions[0].Reason != "ask eve@example.com" {
		t.Errorf("the result is not restored: %+v", result)
	}
	events := allEvents(t, c, run)
	for _, value := range []string{"ada@example.com", "eve@example.com", "pin-4711"} {
		if strings.Contains(events, value) {
			t.Errorf("the events hold %s", value)
		}
	}
}

func TestRefusalsKeepTheirIdentity(t *testing.T) {
	t.Parallel()
	ctx, c := within(t), serve(t, gated(t), options(t)).Client()
	run := start(t, c, nil)
	request := asked(t, c, run)
	other := approval.Request{ID: run + ".9." + strings.Repeat("0", 32)}

	wantIs(t, c.Decide(ctx, approve(request, " Bob")), approval.ErrSelfApproval)
	wantIs(t, c.Decide(ctx, approve(other, "alice")), approval.ErrNotFound)
	wantIs(t, c.Decide(ctx, approve(approval.Request{ID: "nonsense"}, "alice")), approval.ErrNotFound)
	wantIs(t, c.Decide(ctx, approve(approval.Request{ID: "x" + request.ID}, "alice")), approval.ErrNotFound)
	wantIs(t, c.Decide(ctx, approval.Decision{Request: request.ID, Answer: "maybe", By: "alice"}), approval.ErrMalformed)

	// Of several people at once, exactly one is told that theirs was taken.
	errs := make([]error, 5)
	var wg sync.WaitGroup
	for i := range errs {
		wg.Go(func() { errs[i] = c.Decide(ctx, approve(request, fmt.Sprint("person", i))) })
	}
	wg.Wait()
	result, err := c.Wait(ctx, run)
	ok(t, err)
	for i, err := range errs {
		if result.Decisions[0].By == fmt.Sprint("person", i) {
			ok(t, err)
		} else {
			wantIs(t, err, approval.ErrAlreadyResolved)
		}
	}
	wantIs(t, c.Decide(ctx, approve(request, "alice")), approval.ErrAlreadyResolved)
	wantIs(t, c.Decide(ctx, approve(other, "alice")), approval.ErrNotFound)
	wantIs(t, c.Cancel(ctx, run), paraph.ErrEnded)
}

func TestHowARunEndsIsTyped(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		node string
		want []error
	}{
		"expired":   {`{gate: {subject: Go, expires: 1s}}`, []error{approval.ErrNotGranted, approval.ErrExpired}},
		"rejected":  {`{reject: Not today}`, []error{approval.ErrNotGranted}},
		"failed":    {`{set: {n: "{{ 1 / n }}"}}`, []error{paraph.ErrFailed}},
		"limit":     {`{set: {n: 0}, next: [{when: "n == 0", to: a}]}`, []error{paraph.ErrFailed, paraph.ErrLimit}},
		"cancelled": {`{gate: {subject: Go}}`, []error{paraph.ErrCancelled}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app := paraph.App{Graphs: parse(t, "{name: g, channels: {n: {type: integer}}, limits: {steps: 5}, start: a, nodes: {a: "+tc.node+"}}")}
			c := serve(t, app, options(t)).Client()
			run := start(t, c, nil)
			if name == "cancelled" {
				asked(t, c, run)
				ok(t, c.Cancel(within(t), run))
			}
			result, err := c.Wait(within(t), run)
			wantIs(t, err, tc.want...)
			if ended, is := errors.AsType[*paraph.RunError](err); !is || ended.Run != run || ended.Status != result.Status {
				t.Errorf("got %#v for the result %+v", err, result)
			}
		})
	}
}

func TestBadStartsAreRefused(t *testing.T) {
	t.Parallel()
	ctx, c := within(t), serve(t, gated(t), options(t)).Client()
	for says, s := range map[string]paraph.Start{
		`unknown channel "txet"`: {Graph: "g", Input: map[string]string{"txet": "hunter2"}},
		"expected a string":      {Graph: "g", Input: map[string]int{"pin": 4711}},
		"use a map or struct":    {Graph: "g", Input: "hunter2"},
		"8 MiB":                  {Graph: "g", Input: map[string]string{"text": strings.Repeat("x", 8<<20)}},
		"a run's ID":             {Graph: "g", ID: "a/b"},
		"who starts it":          {Graph: "g", As: "bob\nalice"},
		"name the graph":         {},
	} {
		_, err := c.Start(ctx, s)
		if !errors.Is(err, paraph.ErrBadStart) || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), "hunter2") || strings.Contains(err.Error(), "4711") {
			t.Errorf("got %v, want a bad start that says %q and repeats no value", err, says)
		}
	}
	_, err := c.Start(ctx, paraph.Start{Graph: "h"})
	wantIs(t, err, paraph.ErrUnknownGraph)
	_, err = c.Wait(ctx, "nothing")
	wantIs(t, err, paraph.ErrUnknownRun)
	_, err = c.Pending(ctx, "nothing")
	wantIs(t, err, paraph.ErrUnknownRun)
	var yielded []error
	for _, err := range c.Events(ctx, "nothing") {
		yielded = append(yielded, err)
	}
	wantIs(t, errors.Join(yielded...), paraph.ErrUnknownRun)
}

func TestAnIDJoinsItsRun(t *testing.T) {
	t.Parallel()
	ctx, c := within(t), serve(t, gated(t), options(t)).Client()
	same := paraph.Start{Graph: "g", ID: rand.Text(), As: "bob", Input: json.RawMessage(`{"text": "a", "pin": "1"}`)}
	other := same
	other.Input = map[string]string{"text": "a", "pin": "2"}

	errs := make([]error, 4)
	var wg sync.WaitGroup
	for i := range errs {
		wg.Go(func() { _, errs[i] = c.Start(ctx, same) })
	}
	wg.Wait()
	ok(t, errors.Join(errs...))
	_, err := c.Start(ctx, other)
	wantIs(t, err, paraph.ErrRunExists)

	ok(t, c.Decide(ctx, approve(asked(t, c, same.ID), "alice")))
	wantChannel(t, c, same.ID, "pin", `"1"`)
	same.Input = map[string]string{"pin": "1", "text": "a"}
	_, err = c.Start(ctx, same)
	ok(t, err)
	_, err = c.Start(ctx, other)
	wantIs(t, err, paraph.ErrRunExists)
	if n := strings.Count(allEvents(t, c, same.ID), "run.started"); n != 1 {
		t.Errorf("the run started %d times", n)
	}
}

func TestALargeInputTravelsInParts(t *testing.T) {
	t.Parallel()
	app := paraph.App{Graphs: parse(t, `{name: g, channels: {text: {type: string}, n: {type: integer}}, start: a, nodes: {a: {set: {n: 1}}}}`)}
	c := serve(t, app, options(t)).Client()
	text := strings.Repeat("lorem ipsum ", 250_000)
	wantChannel(t, c, start(t, c, map[string]string{"text": text}), "text", `"`+text+`"`)
}

func TestAClientWithOnlyTemporal(t *testing.T) {
	t.Parallel()
	ctx, o := within(t), options(t)
	serve(t, gated(t), o)
	o.Home = filepath.Join(t.TempDir(), "none")
	c, err := paraph.NewClient(ctx, temporal, o)
	ok(t, err)
	defer func() { ok(t, c.Close()) }()

	run := start(t, c, map[string]string{"text": "ada@example.com"})
	request := asked(t, c, run)
	if !strings.Contains(request.Subject, "[EMAIL_") {
		t.Errorf("the subject is %q, want a placeholder", request.Subject)
	}
	wantIs(t, c.Decide(ctx, approve(request, "bob")), approval.ErrSelfApproval)
	ok(t, c.Decide(ctx, approve(request, "alice")))
	if result, err := c.Wait(ctx, run); err != nil || !result.Masked {
		t.Errorf("got %+v, %v, want a result that says it is masked", result, err)
	}
	if events := allEvents(t, c, run); !strings.Contains(events, "\nseal ") {
		t.Errorf("the events end before the seal:\n%s", events)
	}
	_, err = c.Export(ctx, run)
	wantIs(t, err, paraph.ErrNoLedger)
	_, err = c.Wait(ctx, "nothing")
	wantIs(t, err, paraph.ErrUnknownRun)
	if _, err := os.Stat(o.Home); err == nil {
		t.Error("a client made a home")
	}
}

func TestAClientMayComeBeforeItsWorker(t *testing.T) {
	t.Parallel()
	ctx, o := within(t), options(t)
	c, err := paraph.NewClient(ctx, temporal, o)
	ok(t, err)
	defer func() { ok(t, c.Close()) }()
	_, err = c.Start(ctx, paraph.Start{Graph: "g"})
	wantIs(t, err, paraph.ErrNoWorker)

	first := serve(t, gated(t), o)
	run := start(t, c, map[string]string{"pin": "4711"})
	request := asked(t, c, run)
	ok(t, first.Close())

	serve(t, gated(t), o)
	ok(t, c.Decide(ctx, approve(request, "alice")))
	wantChannel(t, c, run, "pin", `"4711"`)
	_, err = c.Export(ctx, run)
	ok(t, err)
}

// Inputs are sealed to the key that the directory hands out.
func TestAnotherQueuesWorkerCannotAnswerForOurs(t *testing.T) {
	t.Parallel()
	ours, theirs := options(t), options(t)
	serve(t, asking(t, echo()), theirs)
	squatter, err := temporal.ExecuteWorkflow(within(t),
		client.StartWorkflowOptions{ID: wire.DirectoryID(ours.TaskQueue), TaskQueue: theirs.TaskQueue}, wire.DirectoryWorkflow)
	ok(t, err)
	ok(t, squatter.Get(within(t), nil))

	c := serve(t, gated(t), ours).Client()
	if request := asked(t, c, start(t, c, map[string]string{"text": "this"})); !strings.Contains(request.Subject, "Send this") {
		t.Errorf("the subject is %q", request.Subject)
	}
}

func TestWaitingEndsWithItsContextOrItsLoop(t *testing.T) {
	t.Parallel()
	c := serve(t, gated(t), options(t)).Client()
	run := start(t, c, nil)
	ctx, cancel := context.WithCancel(within(t))
	defer cancel()
	for event, err := range c.Events(ctx, run) {
		ok(t, err)
		if event.Kind == "request.opened" {
			break
		}
	}
	cancel()
	_, err := c.Wait(ctx, run)
	wantIs(t, err, context.Canceled)
}

func TestARosterNeedsSignatures(t *testing.T) {
	t.Parallel()
	alice, bob, mallory := e2etest.NewPerson(t, "alice"), e2etest.NewPerson(t, "bob"), e2etest.NewPerson(t, "mallory")
	ctx, o := within(t), options(t)
	o.Approvers = e2etest.NewHome(t).Roster(t, alice, bob)
	c := serve(t, gated(t), o).Client()

	// The worker refuses this start, which leaves its ID free.
	s := paraph.Start{Graph: "g", ID: rand.Text(), As: "alice", Key: mallory.Signer}
	_, err := c.Start(ctx, s)
	wantIs(t, err, paraph.ErrBadStart)
	s.As, s.Key = "bob", nil
	_, err = c.Start(ctx, s)
	wantIs(t, err, paraph.ErrBadStart)
	s.Key = bob.Signer
	run, err := c.Start(ctx, s)
	ok(t, err)

	d := approve(asked(t, c, run), "alice")
	wantIs(t, c.Decide(ctx, d), approval.ErrNotAllowed)
	wantIs(t, c.DecideSigned(ctx, d, mallory.Signer), approval.ErrNotAllowed)
	ok(t, c.DecideSigned(ctx, d, alice.Signer))
	result, err := c.Wait(ctx, run)
	ok(t, err)
	if got := result.Decisions[0].Assurance; got != approval.Signed {
		t.Errorf("the decision is %s", got)
	}
}

func TestStarterWorksOnAProgramsRuns(t *testing.T) {
	t.Parallel()
	e2etest.Binary(t, "starter")
	o := options(t)
	c := serve(t, gated(t), o).Client()
	laptop := e2etest.NewHome(t, "TEMPORAL_ADDRESS="+address, "PARAPH_TASK_QUEUE="+o.TaskQueue)
	waiting := laptop.Starter(t, "run", "g", "--id", rand.Text(), "--as", "bob", "--set", "pin=4711", "--no-wait", "--json").Want(t, 3).View(t)
	laptop.Starter(t, "approve", waiting.Request(t).ID, "--as", "alice").Want(t, 0)
	wantChannel(t, c, waiting.Run, "pin", `"4711"`)
}

func BenchmarkApprovalToEffect(b *testing.B) {
	acted := make(chan struct{}, 1)
	act := paraph.NewTool("", func(context.Context, struct{}) (bool, error) {
		acted <- struct{}{}
		return true, nil
	})
	c := serve(b, paraph.App{
		Tools:  map[string]paraph.Tool{"act": act},
		Graphs: parse(b, `{name: g, tools: {act: {func: act}}, start: a, nodes: {a: {tool: {name: act}}}}`),
	}, options(b)).Client()
	for b.Loop() {
		b.StopTimer()
		request := asked(b, c, start(b, c, nil))
		b.StartTimer()
		ok(b, c.Decide(b.Context(), approve(request, "alice")))
		<-acted
	}
}
