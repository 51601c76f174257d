package paraph_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"testing"

	"github.com/paraph-go/paraph"
	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

func TestAnAnswerIsAnyValueThatFits(t *testing.T) {
	t.Parallel()
	app := paraph.App{Graphs: parse(t, `{name: g, channels: {to: {type: object}}, start: a, nodes: {a: {ask: {prompt: Where?, output: to, schema: {required: [email]}}}}}`)}
	ctx, c := within(t), serve(t, app, options(t)).Client()
	run := start(t, c, nil)
	question := asked(t, c, run)
	wantIs(t, c.Answer(ctx, question.ID, "bob", map[string]string{"name": "Ada"}), approval.ErrMalformed)
	wantIs(t, c.Answer(ctx, question.ID, "bob", func() {}), approval.ErrMalformed)
	to := map[string]string{"email": "ada@example.com"}
	wantIs(t, c.Answer(ctx, question.ID, "alice", to), approval.ErrNotAllowed)
	ok(t, c.Answer(ctx, question.ID, "bob", to))
	wantIs(t, c.Answer(ctx, question.ID, "bob", to), approval.ErrAlreadyResolved)
	wantChannel(t, c, run, "to", `{"email":"ada@example.com"}`)
}

func TestUnderARosterAnswersAndRetriesAreSigned(t *testing.T) {
	t.Parallel()
	alice, bob, tools := e2etest.NewPerson(t, "alice", "ops"), e2etest.NewPerson(t, "bob"), e2etest.NewTools(t)
	ctx, o := within(t), options(t)
	o.Approvers = e2etest.NewHome(t).Roster(t, alice, bob)
	c := serve(t, paraph.App{Graphs: parse(t, `
name: g
channels: {port: {type: string}}
tools: {ship: {http: {method: POST, url: "`+tools.URL+`/ship"}, approval: never}}
start: where
nodes:
  where: {ask: {prompt: Which port?, output: port, role: ops}, next: ship}
  ship:  {tool: {name: ship, args: {to: "{{ port }}"}}}
`)}, o).Client()
	tools.Reply("/ship", http.StatusForbidden, "{}")
	first, err := c.Start(ctx, paraph.Start{Graph: "g", As: "bob", Key: bob.Signer})
	ok(t, err)
	answer := approval.Decision{Request: asked(t, c, first).ID, Answer: approval.Reply, By: "bob", Value: json.RawMessage(`"Leith"`)}
	wantIs(t, c.DecideSigned(ctx, answer, bob.Signer), approval.ErrNotAllowed)
	wantIs(t, c.Answer(ctx, answer.Request, "alice", "Leith"), approval.ErrNotAllowed)
	answer.By = "alice"
	ok(t, c.DecideSigned(ctx, answer, alice.Signer))
	if _, err := c.Wait(ctx, first); !errors.Is(err, paraph.ErrFailed) {
		t.Fatalf("the first run ended with %v", err)
	}

	tools.Reply("/ship", http.StatusOK, "{}")
	_, err = c.Retry(ctx, paraph.Retry{Run: first, As: "alice", Key: bob.Signer})
	wantIs(t, err, paraph.ErrBadStart)
	second, err := c.Retry(ctx, paraph.Retry{Run: first, As: "alice", Key: alice.Signer})
	ok(t, err)
	wantChannel(t, c, second, "port", `"Leith"`)
	tools.Want(t, "/ship", 2)
	for _, run := range []string{first, second} {
		_, err = c.Retry(ctx, paraph.Retry{Run: run, As: "bob", Key: bob.Signer})
		wantIs(t, err, paraph.ErrBadStart)
	}
}
