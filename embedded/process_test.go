package embedded

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
)

// TestMain lets the test binary play a process that hosts a server.
func TestMain(m *testing.M) {
	worker.SetBinaryChecksum("test") // or the SDK hashes the whole binary
	if dir := os.Getenv("EMBEDDED_TEST_DIR"); dir == "" {
		m.Run()
	} else if err := hostGate(dir, os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

// hostGate brings one gate to its wait, says so, and stops when its input ends.
func hostGate(dir, id string) (err error) {
	ctx := context.Background()
	s, err := Start(ctx, Options{Dir: dir})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Stop()) }()
	w := newWorker(s.Client())
	if err := w.Start(); err != nil {
		return err
	}
	defer w.Stop()
	if _, err := s.Client().ExecuteWorkflow(ctx, client.StartWorkflowOptions{ID: id, TaskQueue: queue}, gate); err != nil {
		return err
	}
	if _, err := await(ctx, s.Client(), id, enumspb.EVENT_TYPE_TIMER_STARTED); err != nil {
		return err
	}
	fmt.Println("waiting")
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

func hostCommand(dir, id string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], id)
	cmd.Env = append(os.Environ(), "EMBEDDED_TEST_DIR="+dir)
	return cmd
}

// spawn starts a host that runs until it is killed.
func spawn(t *testing.T, dir, id string) (pid int, waiting func() bool, kill func()) {
	t.Helper()
	var out logBuffer
	cmd := hostCommand(dir, id)
	cmd.Stdout, cmd.Stderr = &out, os.Stderr
	_, err := cmd.StdinPipe()
	must(t, err)
	must(t, cmd.Start())
	kill = func() { _ = cmd.Process.Kill(); _ = cmd.Wait() }
	t.Cleanup(kill)
	return cmd.Process.Pid, func() bool { return out.String() != "" }, kill
}

func TestPrintsNothing(t *testing.T) {
	out, err := hostCommand(t.TempDir(), "g").CombinedOutput()
	if err != nil || string(out) != "waiting\n" {
		t.Fatalf("%v:\n%s", err, out)
	}
}

func TestKillLosesNothing(t *testing.T) {
	dir, ids := t.TempDir(), []string{"a", "b", "c"}
	for _, id := range ids {
		_, waiting, kill := spawn(t, dir, id)
		eventually(t, "the gate waits", waiting)
		kill()
	}
	c := start(t, Options{Dir: dir}).Client()
	work(t, c)
	for _, id := range ids {
		passGate(t, c, id)
		// A task sent to the dead worker's own queue would have had to time out.
		if late, _ := await(t.Context(), c, id, enumspb.EVENT_TYPE_WORKFLOW_TASK_TIMED_OUT); late != nil {
			t.Errorf("%s waited for the dead process", id)
		}
	}
}

func TestKillDuringCreation(t *testing.T) {
	dir := t.TempDir()
	_, _, kill := spawn(t, dir, "g")
	eventually(t, "a database file appears", func() bool {
		files, _ := filepath.Glob(filepath.Join(dir, "*", mainFile))
		return len(files) > 0
	})
	kill()
	c := start(t, Options{Dir: dir}).Client()
	work(t, c)
	must(t, execute(t, c, "after", chain, 1).Get(t.Context(), nil))
}

func TestListensOnLoopbackOnly(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("reads sockets from Linux's /proc")
	}
	pid, waiting, _ := spawn(t, t.TempDir(), "g")
	eventually(t, "the gate waits", waiting)
	own := map[string]bool{}
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	for _, fd := range descriptors {
		target, _ := os.Readlink(fd)
		own[target] = true
	}
	listeners := map[string]bool{}
	for _, table := range []string{"tcp", "tcp6"} {
		text, _ := os.ReadFile("/proc/net/" + table)
		for line := range strings.Lines(string(text)) {
			const local, state, inode, listening = 1, 3, 9, "0A"
			if f := strings.Fields(line); f[state] == listening && own["socket:["+f[inode]+"]"] {
				listeners[f[local]] = true
				if !strings.HasPrefix(f[local], "0100007F:") {
					t.Errorf("listens on %s", f[local])
				}
			}
		}
	}
	if len(listeners) != 5 {
		t.Errorf("want three services, the public port and the UI, got %v", listeners)
	}
}
