//go:build unix

package tool_test

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/edge/tool"
)

// last says on the pipe that it has started, and acts if it outlives the wait.
const last = `sh -c 'echo started; sleep 60; echo acted' >fifo`

// families are programs whose last descendant holds a pipe open. Some need another program.
var families = map[string]struct{ script, needs string }{
	"grandchild":     {script: `(` + last + `; :) & wait`},
	"deaf":           {script: `trap '' HUP INT TERM PIPE; ` + last + `; :`},
	"orphan":         {script: `(` + last + ` &); sleep 60`},
	"own group":      {script: `(timeout 100 ` + last + ` &); sleep 60`, needs: "timeout"},
	"own session":    {script: `setsid ` + last + ` & wait`, needs: "setsid"},
	"signals itself": {script: `trap '' TERM; kill 0; ` + last + `; :`},
}

// eachFamily has begin start each family, and checks that none of it outlives end.
func eachFamily(t *testing.T, begin func(t *testing.T, script, dir string) (end func())) {
	for name, f := range families {
		t.Run(name, func(t *testing.T) {
			if _, err := exec.LookPath(f.needs); f.needs != "" && err != nil {
				t.Skipf("%s is not on PATH", f.needs)
			}
			path := filepath.Join(t.TempDir(), "fifo")
			if err := syscall.Mkfifo(path, 0o600); err != nil {
				t.Fatal(err)
			}
			end := begin(t, f.script, filepath.Dir(path))
			fifo, err := os.Open(path)
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = fifo.Close() }()
			said := bufio.NewReader(fifo)
			if _, err := said.ReadString('\n'); err != nil {
				t.Fatal(err)
			}
			end()
			// The pipe ends only when all its writers are dead.
			if rest, err := io.ReadAll(said); err != nil || len(rest) > 0 {
				t.Errorf("got %q, %v", rest, err)
			}
		})
	}
}

func TestCancelEndsAllDescendants(t *testing.T) {
	eachFamily(t, func(t *testing.T, script, dir string) func() {
		ctx, cancel := context.WithCancel(t.Context())
		done := make(chan tool.Outcome, 1)
		go func() { done <- tool.Exec(ctx, shell(script), nil, tool.Call{Dir: dir}) }()
		return func() { cancel(); wantUnknown(t, <-done) }
	})
}

func TestWorkersDeathEndsAllDescendants(t *testing.T) {
	// The test's own program plays the worker. Each script first reads its input, which comes once it is on the leash.
	if script := os.Getenv("TEST_SCRIPT"); script != "" {
		argv, c := shell("read -r _; "+script), tool.Call{Dir: os.Getenv("TEST_DIR")}
		if os.Getenv("TEST_BINDING") == "mcp" {
			newPool(t).Call(t.Context(), tool.Server{MCP: graph.MCP{Command: argv}, Dir: c.Dir}, "echo", c)
		} else {
			tool.Exec(t.Context(), argv, nil, c)
		}
		return
	}
	for _, binding := range []string{"exec", "mcp"} {
		t.Run(binding, func(t *testing.T) {
			eachFamily(t, func(t *testing.T, script, dir string) func() {
				worker := exec.Command(os.Args[0], "-test.run=^TestWorkersDeathEndsAllDescendants$")
				worker.Env = append(os.Environ(), "TEST_SCRIPT="+script, "TEST_DIR="+dir, "TEST_BINDING="+binding)
				worker.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
				if err := worker.Start(); err != nil {
					t.Fatal(err)
				}
				// Its whole group, as a shell or a supervisor would kill it.
				return func() { _ = syscall.Kill(-worker.Process.Pid, syscall.SIGKILL); _ = worker.Wait() }
			})
		})
	}
}

func TestWhatAProgramLeavesRunningIsLeftAlone(t *testing.T) {
	c := tool.Call{Dir: t.TempDir()}
	wantResult(t, tool.Exec(t.Context(), shell(`mkfifo in out; exec >/dev/null 2>&1; cat in >out &`), nil, c), "", false)
	wantResult(t, tool.Exec(t.Context(), shell(`echo alive >in & cat out`), nil, c), "alive", false)
}
