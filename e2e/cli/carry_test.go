package cli_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

const waiting = "Waiting for a decision"

func TestCtrlCAtAGateLosesNothing(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.Setenv("PARAPH_HOME", "a home")
	run := h.Start(t, "starter", "run", "pay.yaml", "--id", "r")
	run.Await(t, waiting)
	run.Signal(t, os.Interrupt)
	said := run.Wait(t).Want(t, 3, "nothing is lost").Stderr
	wantPayments(t, h, 0)

	// The printed commands work in a shell that has no settings and is somewhere else.
	other := e2etest.NewHome(t, "PARAPH_HOME=")
	wait := other.Start(t, "sh", "-c", "exec env "+printed(t, said, " wait r"))
	wait.Await(t, waiting)
	other.Run(t, "sh", "-c", printed(t, said, " approve ")).Want(t, 0)
	wait.Wait(t).Want(t, 0, "approved by bob", "receipt: paid")
	wantPayments(t, h, 1)
}

func TestKillAtAGateLosesNothing(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	run := h.Start(t, "starter", "run", "pay.yaml", "--id", "r")
	run.Await(t, waiting)
	run.Kill()
	h.Starter(t, "approve", h.Show(t, "r").Request(t).ID, "--as", "bob").Want(t, 0, "Run r completed")
	wantPayments(t, h, 1)
}

func TestWhoseEnvironmentServesARunIsSaid(t *testing.T) {
	t.Parallel()
	h, shop := e2etest.NewHome(t), e2etest.NewTools(t)
	h.Setenv("SHOP_URL", shop.URL)
	graph := h.Write(t, "shop.yaml", `{name: shop, tools: {buy: {http: {url: "${SHOP_URL}"}}}, start: buy, nodes: {buy: {tool: {name: buy}}}}`)
	request := h.Starter(t, "run", graph, "--id", "r", "--no-wait", "--json").Want(t, 3).View(t).Request(t)

	other := e2etest.NewHome(t, "PARAPH_HOME="+h.Path)
	other.Starter(t, "approve", request.ID, "--as", "bob").Want(t, 2, "nothing was sent", "SHOP_URL is not set")
	if refused := h.Show(t, "r").Refused; len(refused) > 0 {
		t.Errorf("a signal was sent, and refused: %+v", refused)
	}

	h.Worker(t, graph)
	other.Starter(t, "run", graph, "--no-wait").Want(t, 3, "its environment, not this shell's")
}

func TestCommandsAtOnceOnOneHome(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	const n = 3
	var runs, approvals []*e2etest.Process
	for i := range n {
		runs = append(runs, h.Start(t, "starter", "run", "pay.yaml", "--id", fmt.Sprint("r", i), "--no-wait", "--json"))
	}
	var requests []string
	for _, run := range runs {
		requests = append(requests, run.Wait(t).Want(t, 3).View(t).Request(t).ID)
	}
	h.Starter(t, "pending", "--limit", "2").Want(t, 0, "oldest 2 of 3")
	for _, request := range requests {
		approvals = append(approvals, h.Start(t, "starter", "approve", request, "--as", "bob"))
	}
	for _, approval := range approvals {
		approval.Wait(t).Want(t, 0, "Decision taken")
	}
	for i := range n {
		h.Starter(t, "wait", fmt.Sprint("r", i)).Want(t, 0)
	}
	wantPayments(t, h, n)
}

func TestAnInterruptedCallGoesToAPerson(t *testing.T) {
	t.Parallel()
	h, shop := newHome(t), e2etest.NewTools(t)
	shop.Hold("/buy")
	h.Write(t, "buy.yaml", `
name: buy
channels: {receipt: {type: any}}
tools:
  buy: {http: {method: POST, url: "`+shop.URL+`/buy"}, approval: never}
start: buy
nodes:
  buy: {tool: {name: buy, output: receipt}}
`)
	run := h.Start(t, "starter", "run", "buy.yaml", "--id", "r")
	shop.Await(t, "/buy", 1)
	run.Kill()
	said := h.Starter(t, "wait", "r", "--no-wait").Want(t, 3, "Outcome unknown", "--not-happened").Stdout
	h.Run(t, "sh", "-c", printed(t, said, " --happened")+` --result '{"id":7}'`).Want(t, 0, `receipt: {"id":7}`)
	shop.Want(t, "/buy", 1)
}

func TestThePrintedTemporalCommandWorks(t *testing.T) {
	t.Parallel()
	e2etest.Need(t, "temporal")
	for _, signed := range []bool{false, true} {
		t.Run(fmt.Sprint("signed=", signed), func(t *testing.T) {
			h, you, ann := newHome(t), e2etest.NewPerson(t, "bob"), e2etest.NewPerson(t, "ann")
			assurance := "(asserted)"
			if signed {
				h.Roster(t, you, ann)
				h.Write(t, ".ssh/id_ed25519", h.Read(t, you.KeyFile))
				assurance = "(signed)"
			}
			run := h.Start(t, "starter", ann.As("run", "pay.yaml", "--id", "r")...)
			run.Await(t, waiting)
			for _, text := range []string{"Web UI  http://", "Inbox   http://", "tctl --address "} {
				run.Await(t, text)
			}
			command := printed(t, run.Stderr(), "temporal workflow signal --address ")

			junk, _, _ := strings.Cut(command, " -i ")
			h.Run(t, "sh", "-c", junk+` -i '"yes"'`).Want(t, 0)
			run.Await(t, "refused a signal from an unnamed sender")
			wantPayments(t, h, 0)

			h.Run(t, "sh", "-c", command).Want(t, 0)
			run.Wait(t).Want(t, 0, "approved by bob "+assurance)
			wantPayments(t, h, 1)
		})
	}
}
