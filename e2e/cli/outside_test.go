package cli_test

import (
	"net"
	"os"
	"testing"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

func TestALaptopWithOnlyAnAddress(t *testing.T) {
	t.Parallel()
	server := newHome(t)
	h := e2etest.NewHome(t, server.Worker(t, "pay.yaml").Env()...)

	h.Starter(t, "run", "refund").Want(t, 2, "no worker serves that graph", "pay")
	h.Starter(t, "run", "pay.yaml").Want(t, 2, "not a file")
	h.Starter(t, "run", "pay", "--model", "openai:x").Want(t, 2, "--model needs a graph file")
	h.Starter(t, "run", "pay", "--set", "amount=much").Want(t, 2, "takes a number")
	h.Starter(t, "run", "pay", "--reveal").Want(t, 2, "data key")
	h.With("PARAPH_TASK_QUEUE=idle").Starter(t, "run", "pay").Want(t, 1, "no worker answers")
	h.Starter(t, "runs", "--json").Want(t, 0, "[]")

	// The server outlasts the command, so its address is worth printing.
	asked := h.Starter(t, "run", "pay", "--id", "r", "--set", "to=eve@example.com", "--no-wait")
	wantNone(t, asked.Want(t, 3, `"to": "[EMAIL_`, "in args.to is a value that only the ledger", "tctl --address"), "eve@")
	request := h.Show(t, "r").Request(t).ID
	h.Starter(t, "pending").Want(t, 0, request)
	h.Starter(t, "approve", request, "--as", "bob", "--reason", "fine", "--print").Want(t, 0, `"sealed"`)
	events := h.Start(t, "starter", "events", "r", "--follow")
	wait := h.Start(t, "starter", "wait", "r")
	wait.Await(t, waiting)
	e2etest.NewHome(t).Run(t, "sh", "-c", printed(t, asked.Stdout, " approve ")).Want(t, 0, "Decision taken")
	wait.Wait(t).Want(t, 0, "receipt: paid")
	events.Wait(t).Want(t, 0, "approved by bob", "seal")

	h.Starter(t, "run", "pay", "--id", "s", "--no-wait").Want(t, 3)
	h.Starter(t, "cancel", "s").Want(t, 0, "was cancelled")
	h.Starter(t, "runs").Want(t, 0, "completed", "cancelled")
	wantPayments(t, server, 1)
	if _, err := os.Stat(h.Path); err == nil {
		t.Error("the laptop was given a home")
	}
}

func TestAnUnreachableServerIsSaid(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			_ = conn.Close()
		}
	}()
	h := e2etest.NewHome(t, "TEMPORAL_ADDRESS="+listener.Addr().String())
	run, pending := h.Start(t, "starter", "run", "pay"), h.Start(t, "starter", "pending")
	run.Wait(t).Want(t, 1, "cannot reach Temporal")
	pending.Wait(t).Want(t, 1, "cannot reach Temporal")
}
