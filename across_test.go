package paraph_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/paraph-go/paraph"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

func TestAcrossRuns(t *testing.T) {
	t.Parallel()
	const address = "ada@example.com"
	shop := e2etest.NewTools(t)
	app := asking(t, echo())
	app.Graphs = parse(t, `{name: g, channels: {text: {type: string}}, models: {default: {provider: mine}}, tools: {pay: {http: {url: "`+shop.URL+`"}}},
  start: think, nodes: {think: {agent: {prompt: Hello}, next: send}, send: {tool: {name: pay, args: {to: "{{ text }}"}}}}}`)
	service := serve(t, app, options(t))
	ctx, c := within(t), service.Client()
	run := start(t, c, map[string]string{"text": address})
	ok(t, c.Decide(ctx, approve(asked(t, c, run), "alice")))
	wantChannel(t, c, run, "text", `"`+address+`"`)
	today := paraph.Selection{Since: time.Now().Add(-time.Hour)}

	if listed, err := c.Runs(ctx, today); err != nil || len(listed) != 1 || listed[0].Status != "completed" {
		t.Errorf("Runs = %+v, %v", listed, err)
	}
	calls := func() (all string) {
		for call, err := range c.Calls(ctx, today, "pay") {
			ok(t, err)
			all += string(call.Args) + " " + strings.Join(call.By, ",")
		}
		return all
	}
	if got := calls(); got != `{"to":"`+address+`"} alice` {
		t.Errorf("Calls = %s", got)
	}
	if sums, err := c.Usage(ctx, today, "graph"); err != nil || len(sums) != 1 || sums[0].Calls != 1 {
		t.Errorf("Usage = %+v, %v", sums, err)
	}

	if held, err := c.ErasePerson(ctx, paraph.Erasure{Person: address}); err != nil || !held.Done() || len(held.Ended) != 1 {
		t.Fatalf("ErasePerson = %+v, %v", held, err)
	}
	if result, err := c.Wait(ctx, run); err != nil || !result.Masked || strings.Contains(calls(), address) {
		t.Errorf("after the erasure: %+v, %v, %s", result, err, calls())
	}
	dir := filepath.Join(t.TempDir(), "today")
	_, err := c.ExportPeriod(ctx, today, dir)
	ok(t, err)
	if f, err := paraph.VerifyPeriod(dir, nil, service.PublicKey()); err != nil || !f.Complete || len(f.Runs) != 1 {
		t.Errorf("VerifyPeriod = %+v, %v", f, err)
	}
}
