package cluster

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

func TestThreeWorkersAndALaptop(t *testing.T) {
	const email = "ada.lovelace@example.org"
	c := newCluster(t)
	first := c.first.Worker(t, "graphs")
	second, third := c.peer(t).Worker(t, "graphs"), c.peer(t).Worker(t, "graphs")
	laptop := c.laptop

	requests := map[string]string{}
	for _, run := range []string{"approved", "signalled", "rejected", "cancelled"} {
		requests[run] = toGate(t, laptop, run, "--set", "note=Write to "+email)
	}
	var pending []approval.Request
	listed := laptop.Starter(t, "pending", "--json").Want(t, 0)
	listed.JSON(t, &pending)
	if len(pending) != 4 || !strings.Contains(listed.Stdout, "[EMAIL_") || strings.Contains(listed.Stdout, email) {
		t.Fatalf("want 4 requests with placeholders from %v", listed)
	}
	laptop.Starter(t, "runs").Want(t, 0, "approved", "signalled", "waiting")
	c.first.Starter(t, "pending", "approved").Want(t, 0, email)
	c.shop.Want(t, "/pay", 0)

	// Whichever worker took a run in, the one that is left can open its values and sign.
	first.Kill()
	second.Stop(t).Want(t, 0)
	laptop.Starter(t, "approve", requests["approved"], "--as", "sam").Want(t, 1)
	laptop.Starter(t, "approve", requests["approved"], "--as", "alice").Want(t, 0)
	c.signal(t, "signalled", requests["signalled"])
	laptop.Starter(t, "reject", requests["rejected"], "--as", "alice", "--reason", "too dear").Want(t, 0)
	laptop.Starter(t, "cancel", "cancelled").Want(t, 0)

	verify := verifier(t, c.first)
	for run, status := range map[string]string{"approved": "completed", "signalled": "completed", "rejected": "rejected", "cancelled": "cancelled"} {
		if v := laptop.Await(t, run, "the seal", func(v e2etest.View) bool { return v.Sealed }); string(v.Status) != status {
			t.Errorf("run %s is %s (%s), want %s", run, v.Status, v.Error, status)
		}
		verify(run, 0)
	}
	for _, call := range c.shop.Want(t, "/pay", 2) {
		if order := call.Query.Get("order"); order != "approved" && order != "signalled" || !strings.Contains(call.Body, email) {
			t.Errorf("paid for %s with %s", order, call.Body)
		}
	}
	if _, err := os.Stat(laptop.Path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the laptop has a home: %v", err)
	}
	for _, w := range []*e2etest.Worker{first, second, third} {
		if strings.Contains(w.Stderr(), email) {
			t.Errorf("a worker logged the address:\n%s", w.Stderr())
		}
	}
	laptop.Starter(t, "run", c.first.File("graphs/payment.yaml")).Want(t, 2, "worker")
}

func TestWorkerWithoutTheLedgersDataKeyRefusesToStart(t *testing.T) {
	c := newCluster(t)
	c.first.Worker(t, "graphs").Stop(t).Want(t, 0)

	keyless := c.machine(t)
	keyless.Run(t, "worker", "graphs").Want(t, 2, "PARAPH_DATA_KEY")
	other := filepath.Join(t.TempDir(), "other.key")
	e2etest.Must(t, mask.GenerateKeys(other))
	keyless.With("PARAPH_DATA_KEY="+other).Run(t, "worker", "graphs").Want(t, 2, "data key")
	c.peer(t).Worker(t, "graphs").Stop(t).Want(t, 0)
}

func TestSIGTERMDrains(t *testing.T) {
	c := newCluster(t)
	w := c.first.Worker(t, "graphs", "--metrics", "127.0.0.1:0")
	request := toGate(t, c.laptop, "drained")
	release := c.shop.Hold("/pay")
	c.signal(t, "drained", request)
	c.shop.Await(t, "/pay", 1)

	w.Signal(t, syscall.SIGTERM)
	awaitHealth(t, w, "draining")
	// Starting another worker gives the first ample time to give up early, if it is going to.
	c.peer(t).Worker(t, "graphs")
	if w.Exited() {
		t.Fatal("the worker left with a tool call in flight")
	}
	release()
	w.Wait(t).Want(t, 0)
	completes(t, c.laptop, "drained")
	c.shop.Want(t, "/pay", 1)
}

func TestUnreachableServerIsSaid(t *testing.T) {
	// The test keeps the port, so that nothing else can answer there.
	address := deafAddress(t)
	h := withPayment(t, e2etest.NewHome(t, "TEMPORAL_ADDRESS="+address), e2etest.NewTools(t))
	h.Starter(t, "runs").Want(t, 1, "cannot reach Temporal", address)
	h.Run(t, "worker", "graphs").Want(t, 1, "cannot reach Temporal", address)
	if _, err := os.Stat(h.Path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a worker that never started made a home: %v", err)
	}
}

func TestWrongNamespaceIsSaid(t *testing.T) {
	e2etest.Need(t, "temporal")
	h := withPayment(t, e2etest.NewHome(t, "TEMPORAL_ADDRESS="+sharedServer(t).address, "TEMPORAL_NAMESPACE=nobody"), e2etest.NewTools(t))
	h.Starter(t, "runs").Want(t, 2, "nobody", "TEMPORAL_NAMESPACE")
	h.Run(t, "worker", "graphs").Want(t, 2, "nobody", "TEMPORAL_NAMESPACE")
}
