package paraph_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"go.temporal.io/sdk/worker"

	"github.com/paraph-go/paraph"
	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/embedded"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/replay"
)

// A Go function gets the real value of a noLog channel, and no event does.
func Example_noLog() {
	type applicant struct {
		Passport string `json:"passport"`
	}
	type verdict struct {
		Verified bool `json:"verified"`
	}
	kyc, err := graph.New("kyc").
		Channel("passport", graph.Channel{Type: graph.String, NoLog: true}).
		Channel("verified", graph.Channel{Type: graph.Boolean}).
		Node("check", graph.Node{Func: "check"}).
		Compile()
	check(err)
	app := paraph.App{
		Graphs: []*graph.Definition{kyc},
		Funcs: map[string]paraph.Func{
			"check": paraph.NewPureFunc(func(_ context.Context, a applicant) (verdict, error) {
				return verdict{Verified: a.Passport == "X12345678"}, nil
			}),
		},
	}

	ctx := context.Background()
	server, home, done := throwaway(ctx)
	defer done()
	service, err := paraph.Serve(ctx, server.Client(), app, paraph.Options{Home: home})
	check(err)
	defer func() { check(service.Close()) }()

	c := service.Client()
	run, err := c.Start(ctx, paraph.Start{Graph: "kyc", Input: applicant{Passport: "X12345678"}})
	check(err)
	for event, err := range c.Events(ctx, run) {
		check(err)
		fmt.Println(event.Kind, "holds the passport:", strings.Contains(string(event.Data), "X12345678"))
	}
	result, err := c.Wait(ctx, run)
	check(err)
	var v verdict
	check(result.Decode(&v))
	fmt.Println("verified:", v.Verified)
	// Output:
	// run.started holds the passport: false
	// node.started holds the passport: false
	// func.call holds the passport: false
	// func.returned holds the passport: false
	// node.finished holds the passport: false
	// run.finished holds the passport: false
	// seal holds the passport: false
	// verified: true
}

// A capsule and a public key are enough to derive a run again, with no model call.
func Example_replay() {
	ctx := context.Background()
	server, home, done := throwaway(ctx)
	defer done()
	service, err := paraph.Serve(ctx, server.Client(), paraph.App{Files: []string{"examples/docqa.yaml"}}, paraph.Options{Home: home})
	check(err)

	c := service.Client()
	run, err := c.Start(ctx, paraph.Start{Graph: "docqa", Input: map[string]any{
		"question":  "How long does a refund take?",
		"documents": []string{"Orders ship within two days.", "A refund takes five working days."},
	}})
	check(err)
	result, err := c.Wait(ctx, run)
	check(err)

	capsule, err := c.Export(ctx, run)
	check(err)
	var file bytes.Buffer
	_, err = capsule.WriteTo(&file)
	check(err)
	check(service.Close()) // from here on, nothing could call a model

	evidence, err := attest.Open(&file, service.PublicKey())
	check(err)
	replayed, err := replay.Run(evidence)
	check(err)
	fmt.Println("replays:", replayed.OK())
	fmt.Println("same answer:", bytes.Equal(replayed.Channels["answer"], result.Channels["answer"]))
	fmt.Println("it quotes the documents:", bytes.Contains(replayed.Channels["answer"], []byte("five working days")))
	// Output:
	// replays: true
	// same answer: true
	// it quotes the documents: true
}

// The decisions that the attestor signed are those that a replay takes, unless the graph has changed.
func Example_verifyDecisions() {
	asking := func(subject string) *graph.Definition {
		def, err := graph.New("release").Node("review", graph.Node{Gate: &graph.Gate{Subject: subject}}).Compile()
		check(err)
		return def
	}
	ctx := context.Background()
	server, home, done := throwaway(ctx)
	defer done()
	service, err := paraph.Serve(ctx, server.Client(), paraph.App{Graphs: []*graph.Definition{asking("Ship to staging?")}}, paraph.Options{Home: home})
	check(err)
	defer func() { check(service.Close()) }()

	c := service.Client()
	run, err := c.Start(ctx, paraph.Start{Graph: "release", As: "bob"})
	check(err)
	open, err := c.WaitPending(ctx, run)
	check(err)
	check(c.Decide(ctx, approval.Decision{Request: open[0].ID, Answer: approval.Approve, By: "alice"}))
	_, err = c.Wait(ctx, run)
	check(err)
	capsule, err := c.Export(ctx, run)
	check(err)
	var file bytes.Buffer
	_, err = capsule.WriteTo(&file)
	check(err)
	evidence, err := attest.Open(&file, service.PublicKey())
	check(err)

	for _, subject := range []string{"Ship to staging?", "Ship to production?"} {
		replayed, err := replay.Against(evidence, asking(subject))
		check(err)
		fmt.Println(subject, "mismatches:", len(replay.VerifyDecisions(evidence, replayed)))
	}
	// Output:
	// Ship to staging? mismatches: 0
	// Ship to production? mismatches: 1
}

// A typed tool on a worker of your own: one run is approved, and one rejected.
func ExampleRegister() {
	type payment struct {
		Account int64  `json:"account" jsonschema:"The payee's account number."`
		Cents   int    `json:"cents"`
		Note    string `json:"note,omitempty"`
	}
	pay := paraph.NewTool("Pay an account.", func(_ context.Context, p payment) (string, error) {
		fmt.Println("paying", p.Cents, "cents to", p.Account)
		return "paid", nil
	})
	payout, err := graph.New("payout").
		Channel("account", graph.Channel{Type: graph.Integer, Required: true}).
		Tool("pay", graph.Tool{Func: "pay", Policy: graph.Policy{Approval: graph.Approval{When: "args.cents > 5000"}}}).
		Node("send", graph.Node{Tool: &graph.ToolCall{Name: "pay", Args: []byte(`{"account": "{{ account }}", "cents": 7500}`)}}).
		Compile()
	check(err)
	app := paraph.App{Graphs: []*graph.Definition{payout}, Tools: map[string]paraph.Tool{"pay": pay}}

	ctx := context.Background()
	server, home, done := throwaway(ctx)
	defer done()
	temporal := server.Client() // or your own, from client.Dial

	w := worker.New(temporal, "payments", worker.Options{})
	// Register your own workflows and activities on w, as usual.
	service, err := paraph.Register(ctx, w, temporal, app, paraph.Options{Home: home, TaskQueue: "payments"})
	check(err)
	defer func() { check(service.Close()) }()
	check(w.Start())
	defer w.Stop()

	c := service.Client()
	for _, answer := range []approval.Answer{approval.Approve, approval.Reject} {
		run, err := c.Start(ctx, paraph.Start{Graph: "payout", As: "bob", Input: map[string]any{"account": int64(9007199254740993)}})
		check(err)
		open, err := c.WaitPending(ctx, run)
		check(err)
		fmt.Println(open[0].Subject)

		err = c.Decide(ctx, approval.Decision{Request: open[0].ID, Answer: answer, By: "bob"})
		fmt.Println("bob is refused:", errors.Is(err, approval.ErrSelfApproval))
		check(c.Decide(ctx, approval.Decision{Request: open[0].ID, Answer: answer, By: "alice"}))

		result, err := c.Wait(ctx, run)
		if err != nil && !errors.Is(err, approval.ErrNotGranted) {
			log.Fatal(err)
		}
		fmt.Println(result.Status, "- not granted:", errors.Is(err, approval.ErrNotGranted))
	}
	// Output:
	// Call pay {"account":"9007199254740993","cents":7500}
	// bob is refused: true
	// paying 7500 cents to 9007199254740993
	// completed - not granted: false
	// Call pay {"account":"9007199254740993","cents":7500}
	// bob is refused: true
	// rejected - not granted: true
}

// throwaway gives a Temporal server and a home, both of which done removes.
func throwaway(ctx context.Context) (server *embedded.Server, home string, done func()) {
	server, err := embedded.Start(ctx, embedded.Options{NoUI: true})
	check(err)
	home, err = os.MkdirTemp("", "paraph")
	check(err)
	return server, home, func() { check(errors.Join(server.Stop(), os.RemoveAll(home))) }
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
