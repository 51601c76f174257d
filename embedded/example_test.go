package embedded_test

import (
	"context"
	"fmt"
	"log"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/paraph-go/paraph/embedded"
)

func greet(_ workflow.Context, name string) (string, error) { return "Hello, " + name, nil }

func ExampleStart() {
	ctx := context.Background()
	server, err := embedded.Start(ctx, embedded.Options{})
	if err != nil {
		log.Panic(err)
	}
	defer func() { _ = server.Stop() }()

	w := worker.New(server.Client(), "greetings", worker.Options{})
	w.RegisterWorkflow(greet)
	if err := w.Start(); err != nil {
		log.Panic(err)
	}
	defer w.Stop()

	run, err := server.Client().ExecuteWorkflow(ctx, client.StartWorkflowOptions{TaskQueue: "greetings"}, greet, "Ada")
	if err != nil {
		log.Panic(err)
	}
	var greeting string
	if err := run.Get(ctx, &greeting); err != nil {
		log.Panic(err)
	}
	fmt.Println(greeting)
	// Output: Hello, Ada
}
