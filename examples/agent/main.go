// Command agent is the smallest governed agent: a model that can refund an order,
// but only once a person has approved that very call.
//
//	OPENAI_API_KEY=… go run ./examples/agent
//
// Set OPENAI_BASE_URL for any compatible server.
package main

import (
	"context"
	"fmt"

	"github.com/paraph-go/paraph"
	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/embedded"
	"github.com/paraph-go/paraph/graph"
)

func main() {
	ctx := context.Background()
	support := must(graph.New("support").
		Channel("reply", graph.Channel{Type: graph.String}).
		Model("default", graph.Model{Provider: "openai", Model: "gpt-6-luna"}).
		Tool("refund", graph.Tool{Func: "refund"}). // needs approval, like any tool that says nothing
		Node("assistant", graph.Node{Agent: &graph.Agent{Prompt: "Refund order A1.", Tools: []string{"refund"}, Output: "reply"}}).
		Compile())
	refund := paraph.NewTool("Pay an order back.", func(_ context.Context, in struct{ Order string }) (string, error) {
		return "paid back " + in.Order, nil
	})
	app := paraph.App{Graphs: []*graph.Definition{support}, Tools: map[string]paraph.Tool{"refund": refund}}

	server := must(embedded.Start(ctx, embedded.Options{}))
	defer func() { _ = server.Stop() }()
	service := must(paraph.Serve(ctx, server.Client(), app, paraph.Options{}))
	defer func() { _ = service.Close() }()

	c := service.Client()
	run := must(c.Start(ctx, paraph.Start{Graph: "support"}))
	for open := must(c.WaitPending(ctx, run)); len(open) > 0; open = must(c.WaitPending(ctx, run)) {
		d := approval.Decision{Request: open[0].ID, By: "alice@example.com"}
		fmt.Printf("%q\napprove or reject? ", open[0].Subject)
		must(fmt.Scan(&d.Answer))
		if err := c.Decide(ctx, d); err != nil {
			fmt.Println(err)
		}
	}
	fmt.Printf("%s\n", must(c.Wait(ctx, run)).Channels["reply"])
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
