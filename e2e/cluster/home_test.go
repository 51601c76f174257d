package cluster

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
	"github.com/paraph-go/paraph/internal/testkit/testpg"
)

// holdDefaultPort makes a starter pick a port of its own. The default one is taken by any other test's as soon as it is free.
func holdDefaultPort() (release func()) {
	for range 500 {
		if l, err := net.Listen("tcp", "127.0.0.1:7233"); err == nil {
			return func() { _ = l.Close() }
		}
		time.Sleep(20 * time.Millisecond)
	}
	return func() {} // something else holds it for good
}

func TestWorkerTakesOverFromAStarter(t *testing.T) {
	shop := e2etest.NewTools(t)
	h := withPayment(t, e2etest.NewHome(t), shop)
	release := holdDefaultPort()
	waiting := h.Start(t, "starter", "run", "graphs/payment.yaml", "--id", "first", "--set", "order=first", "--as", "sam")
	waiting.Await(t, "approve")
	release()
	h.Write(t, "graphs/greet.yaml", "{name: greet, channels: {word: {type: string}}, start: say, nodes: {say: {set: {word: hello}}}}")

	w := h.Worker(t, "graphs", "--metrics", "127.0.0.1:0")
	w.Await(t, "another process hosts this home")
	h.Starter(t, "run", "greet").Want(t, 0, "hello")
	second := toGate(t, h, "second")
	h.Starter(t, "approve", h.Show(t, "first").Request(t).ID, "--as", "alice").Want(t, 0)
	waiting.Wait(t).Want(t, 0)

	// The address that the worker announced still holds, and now it does the work itself.
	awaitHealth(t, w, "ok")
	laptop := e2etest.NewHome(t, w.Env()...)
	laptop.Starter(t, "approve", second, "--as", "alice").Want(t, 0)
	completes(t, h, "second")
	w.Await(t, `"msg":"run ended","run":"second"`)
	shop.Want(t, "/pay", 2)
	w.Stop(t).Want(t, 0)
}

func TestHostFinishesItsCallThenHandsOver(t *testing.T) {
	shop := e2etest.NewTools(t)
	h := withPayment(t, e2etest.NewHome(t), shop)
	w := h.Worker(t, "graphs", "--metrics", "127.0.0.1:0")
	request := toGate(t, h, "handed")
	guest := h.Start(t, "starter", "wait", "handed")
	guest.Await(t, request)
	release := shop.Hold("/pay")
	h.Start(t, "starter", "approve", request, "--as", "alice")
	shop.Await(t, "/pay", 1)

	w.Signal(t, syscall.SIGTERM)
	awaitHealth(t, w, "draining")
	release()
	w.Wait(t).Want(t, 0)
	guest.Wait(t).Want(t, 0)
	completes(t, h, "handed")
	shop.Want(t, "/pay", 1)
}

func TestGuestsSettingsAreNeverIgnored(t *testing.T) {
	shop := e2etest.NewTools(t)
	h := withPayment(t, e2etest.NewHome(t), shop)
	h.With("PARAPH_SECRETS_POLICY=block").Worker(t, "graphs")
	other := e2etest.NewHome(t)
	alice := e2etest.NewPerson(t, "alice")
	for _, setting := range []string{
		"PARAPH_PII_REDACTOR_FAIL_CLOSED=0", "PARAPH_PRESIDIO_URL=" + shop.URL, "PARAPH_NOTIFY_URL=" + shop.URL,
		"PARAPH_APPROVERS=" + other.Roster(t, alice), "PARAPH_ATTESTOR_KEY=" + alice.KeyFile, "PARAPH_TASK_QUEUE=other",
	} {
		name, _, _ := strings.Cut(setting, "=")
		h.With(setting).Starter(t, "run", "payment", "--set", "order=x").Want(t, 2, name, "hosts this home")
	}
	shop.Want(t, "", 0)

	// The same setting, or none, is fine. Only the host needs a graph's variables.
	toGate(t, h.With("PARAPH_SECRETS_POLICY=block"), "same")
	h.With("SHOP_URL=").Starter(t, "run", "graphs/payment.yaml", "--set", "order=unset", "--no-wait").Want(t, 3)
}

func TestHomeKeepsToItsLedger(t *testing.T) {
	shop := e2etest.NewTools(t)
	forgetful := withPayment(t, e2etest.NewHome(t), shop)
	h := forgetful.With("PARAPH_LEDGER=" + testpg.Start(t).URL(t))
	w := h.Worker(t, "graphs")
	request := toGate(t, h, "kept")
	forgetful.Starter(t, "run", "payment", "--set", "order=x").Want(t, 2, "PARAPH_LEDGER")
	w.Stop(t).Want(t, 0)
	forgetful.Starter(t, "run", "payment", "--set", "order=x").Want(t, 2, "PARAPH_LEDGER")

	h.Starter(t, "approve", request, "--as", "alice").Want(t, 0)
	completes(t, h, "kept")
}

func TestWorkerRefusesBadInputBeforeItStarts(t *testing.T) {
	h := withPayment(t, e2etest.NewHome(t), e2etest.NewTools(t))
	taken := deafAddress(t)
	h.Write(t, "broken/typo.yaml", "name: typo\nstart: a\nnodse: {a: {reject: never}}\n")
	h.Write(t, "twice/payment.yaml", "{name: payment, start: a, nodes: {a: {reject: never}}}")
	for _, c := range []struct {
		env, args, want string
	}{
		{"", "", "name a graph file"},
		{"", "graphs --prot 1", "--help"},
		{"", "graphs --port 70000", "--port"},
		{"", "graphs --log-level loud", "--log-level"},
		{"", "missing.yaml", "missing.yaml"},
		{"", "graphs broken", "typo.yaml:3:1"},
		{"", "graphs twice", "both named payment"},
		{"", "graphs --metrics " + taken, "cannot serve metrics"},
		{"SHOP_URL=", "graphs", "SHOP_URL"},
		{"PARAPH_SECRETS_POLICY=off", "graphs", "mask or block"},
		{"PARAPH_APPROVERS=nobody.yaml", "graphs", "nobody.yaml"},
		{"OTEL_TRACES_EXPORTER=zipkin", "graphs", "OTEL_TRACES_EXPORTER"},
	} {
		args := append([]string{"--port", "0", "--ui-port", "0"}, strings.Fields(c.args)...)
		h.With(c.env).Run(t, "worker", args...).Want(t, 2, c.want)
	}
	if _, err := os.Stat(h.Path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a worker that never started made a home: %v", err)
	}
	_, port, _ := net.SplitHostPort(taken)
	h.Run(t, "worker", "graphs", "--port", port, "--ui-port", "0").Want(t, 2, "cannot use port "+port)
	h.With("PARAPH_DATA_KEY=graphs/payment.yaml").Run(t, "worker", "graphs", "--port", "0", "--ui-port", "0").Want(t, 2, "payment.yaml")
	h.Run(t, "worker", "--version").Want(t, 0, "worker version")
}
