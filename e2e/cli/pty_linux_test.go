package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

// terminal is a command on a pseudo-terminal of its own.
type terminal struct {
	*testing.T
	cmd  *exec.Cmd
	keys *os.File
	done chan struct{}

	mu     sync.Mutex
	screen strings.Builder
	// seen is how much of the screen await has passed.
	seen int
}

func atTerminal(t *testing.T, h *e2etest.Home, program string, args ...string) *terminal {
	t.Helper()
	must := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	keys, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	must(err)
	must(unix.IoctlSetPointerInt(int(keys.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(keys.Fd()), unix.TIOCGPTN)
	must(err)
	tty, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	must(err)

	term := &terminal{T: t, cmd: h.With("NO_COLOR=1").Command(t, program, args...), keys: keys, done: make(chan struct{})}
	term.cmd.Stdin, term.cmd.Stdout, term.cmd.Stderr = tty, tty, tty
	term.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	must(term.cmd.Start())
	must(tty.Close())
	go term.read()
	t.Cleanup(func() {
		_ = term.cmd.Process.Kill() // it may have ended
		<-term.done
		_ = keys.Close()
		if t.Failed() {
			t.Logf("the screen:\n%s", term.text())
		}
	})
	return term
}

func (t *terminal) read() {
	defer close(t.done)
	for chunk := make([]byte, 4096); ; {
		n, err := t.keys.Read(chunk)
		t.mu.Lock()
		t.screen.Write(chunk[:n])
		t.mu.Unlock()
		if err != nil {
			_ = t.cmd.Wait() // the exit code is in ProcessState
			return
		}
	}
}

func (t *terminal) text() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.screen.String()
}

func (t *terminal) exited() bool {
	select {
	case <-t.done:
		return true
	default:
		return false
	}
}

// await waits for text to appear after whatever was last awaited.
func (t *terminal) await(text string) {
	t.Helper()
	e2etest.Eventually(t, text, func() bool { return t.exited() || strings.Contains(t.text()[t.seen:], text) })
	at := strings.Index(t.text()[t.seen:], text)
	if at < 0 {
		t.Fatalf("%q never appeared", text)
	}
	t.seen += at + len(text)
}

// answer waits for a question, and types keys.
func (t *terminal) answer(question, keys string) {
	t.Helper()
	t.await(question)
	if _, err := t.keys.WriteString(keys); err != nil {
		t.Fatal(err)
	}
}

// awaitNoEcho waits until the terminal is ready for a passphrase.
func (t *terminal) awaitNoEcho() {
	t.Helper()
	e2etest.Eventually(t, "echo to go off", func() bool {
		state, err := unix.IoctlGetTermios(int(t.keys.Fd()), unix.TCGETS)
		return err == nil && state.Lflag&unix.ECHO == 0
	})
}

func (t *terminal) exits(code int) {
	t.Helper()
	e2etest.Eventually(t, "the command to end", t.exited)
	if got := t.cmd.ProcessState.ExitCode(); got != code {
		t.Fatalf("exit code %d, want %d", got, code)
	}
}
