//go:build unix

package safety_test

import (
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

func TestKilledWorkerTakesItsProgramsAlong(t *testing.T) {
	t.Parallel()
	program := `exec: [sh, -c, "read -r _; (sleep 60; echo paid) >fifo & wait"]`
	s := alone(t, false, strings.Replace(direct(), `http: {url: "$TOOLS/refund"}`, program, 1), modeltest.New(t))
	e2etest.Must(t, syscall.Mkfifo(s.File("fifo"), 0o600))
	r := s.ask()
	s.approve(r)
	fifo, err := os.Open(s.File("fifo")) // returns once the program's child has the other end
	e2etest.Must(t, err)
	defer func() { _ = fifo.Close() }()
	s.worker.Kill()
	said, err := io.ReadAll(fifo)
	e2etest.Must(t, err)
	equal(t, "what the program did", string(said), "")
	s.restart()
	s.doubted(r)
}
