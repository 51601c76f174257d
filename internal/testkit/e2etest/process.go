package e2etest

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Process is a command in the background.
type Process struct {
	cmd            *exec.Cmd
	stdout, stderr buffer
	done           chan struct{}
}

// Start runs a program in the background. It is killed when the test ends, and
// a failed test logs what it wrote.
func (h *Home) Start(t testing.TB, program string, args ...string) *Process {
	t.Helper()
	p := start(t, h.Command(t, program, args...))
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("in the background: %v", p.result())
		}
	})
	return p
}

func start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{cmd: cmd, done: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.stdout, &p.stderr
	// A killed process may leave children that hold its pipes.
	cmd.WaitDelay = 5 * time.Second
	Must(t, cmd.Start())
	go func() {
		_ = cmd.Wait() // the exit code is in ProcessState
		close(p.done)
	}()
	t.Cleanup(p.Kill)
	return p
}

// PID is the process's ID.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Stdout is what the process has written there so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr is what the process has written there so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Await waits until the process has written text, to either stream.
func (p *Process) Await(t testing.TB, text string) {
	t.Helper()
	written := func() bool { return strings.Contains(p.Stdout(), text) || strings.Contains(p.Stderr(), text) }
	poll(func() bool { return written() || p.Exited() })
	if !written() {
		t.Fatalf("%q was never written: %v", text, p.result())
	}
}

// Wait waits for the process to end.
func (p *Process) Wait(t testing.TB) Result {
	t.Helper()
	select {
	case <-p.done:
	case <-time.After(Patience):
		t.Fatalf("still running after %v: %v", Patience, p.result())
	}
	return p.result()
}

// Signal sends a signal, such as os.Interrupt for Ctrl-C.
func (p *Process) Signal(t testing.TB, s os.Signal) {
	t.Helper()
	if err := p.cmd.Process.Signal(s); !errors.Is(err, os.ErrProcessDone) {
		Must(t, err)
	}
}

// Stop sends SIGTERM, and waits for the process to end.
func (p *Process) Stop(t testing.TB) Result {
	t.Helper()
	p.Signal(t, syscall.SIGTERM)
	return p.Wait(t)
}

// Kill is kill -9. It returns once the process is gone.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // it may have ended already
	<-p.done
}

func (p *Process) result() Result {
	r := Result{Code: -1, command: filepath.Base(p.cmd.Path) + " " + strings.Join(p.cmd.Args[1:], " ")}
	if p.Exited() {
		r.Code = p.cmd.ProcessState.ExitCode()
	}
	r.Stdout, r.Stderr = p.Stdout(), p.Stderr()
	return r
}

// buffer can be read while a process writes to it.
type buffer struct {
	mu sync.Mutex
	b  bytes.Buffer
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.b.Write(p)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.b.String()
}
