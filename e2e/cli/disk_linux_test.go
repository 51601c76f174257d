package cli_test

import (
	"testing"

	"golang.org/x/sys/unix"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

// A limit of zero on the size of files fails every write, as a full disk does, and needs no rights.
func TestAFullDiskIsSaidAndLosesNothing(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	cramped := func(args ...string) *e2etest.Process {
		return h.Start(t, "sh", append([]string{"-c", `ulimit -f 0; exec "$@"`, "sh", e2etest.Binary(t, "starter")}, args...)...)
	}
	const full = "the disk is full"
	request := h.Starter(t, "run", "pay.yaml", "--id", "r", "--no-wait", "--json").Want(t, 3).View(t).Request(t)
	approve := []string{"approve", request.ID, "--as", "bob"}
	cramped(approve...).Wait(t).Want(t, 2, full)

	host := h.Worker(t, "pay.yaml")
	var usual unix.Rlimit
	e2etest.Must(t, unix.Getrlimit(unix.RLIMIT_FSIZE, &usual))
	e2etest.Must(t, unix.Prlimit(host.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Max: usual.Max}, nil))
	for _, p := range []*e2etest.Process{cramped(approve...), cramped("run", "pay.yaml")} {
		p.Wait(t).Want(t, 1, full)
	}
	wantPayments(t, h, 0)

	e2etest.Must(t, unix.Prlimit(host.PID(), unix.RLIMIT_FSIZE, &usual, nil))
	h.Starter(t, approve...).Want(t, 0)
	h.Starter(t, "wait", "r").Want(t, 0)
	wantPayments(t, h, 1)
}
