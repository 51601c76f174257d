//go:build unix

package tool

import (
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"syscall"
)

//go:embed leash.sh
var leashScript string

// leash is a shell that reads a pipe which only the worker holds, so it sees the worker die, however that happens.
// It is not a copy of the worker's own program, which may be a user's, with effects of its own as it starts.
type leash struct {
	shell *exec.Cmd // nil on a system that has none
	pipe  io.WriteCloser
}

func (l *leash) start(cmd *exec.Cmd) (err error) {
	shell := exec.Command("/bin/sh", "-c", leashScript, "paraph-leash")
	shell.Dir, shell.Env = "/", []string{"PATH=/bin:/usr/bin"}
	// A session gathers the descendants that start process groups of their own.
	shell.SysProcAttr, cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}, &syscall.SysProcAttr{Setsid: true}
	if l.pipe, err = shell.StdinPipe(); err != nil {
		return err
	}
	if err := shell.Start(); errors.Is(err, fs.ErrNotExist) {
		return cmd.Start()
	} else if err != nil {
		return err
	}
	l.shell = shell
	if err := cmd.Start(); err != nil {
		l.release()
		return err
	}
	_, _ = fmt.Fprintln(l.pipe, cmd.Process.Pid) // the program is running, so this is no failure to start it
	return nil
}

// pull kills the program and its descendants.
func (l *leash) pull(p *os.Process) error {
	if l.shell != nil {
		_ = l.pipe.Close()
		_ = l.shell.Wait() // it fails if a process was gone already
		l.shell = nil
	}
	if err := syscall.Kill(-p.Pid, syscall.SIGKILL); !errors.Is(err, syscall.ESRCH) {
		return err
	}
	return nil
}

func (l *leash) release() {
	if l.shell != nil {
		_ = l.shell.Process.Kill()
		_ = l.shell.Wait() // closes the pipe, now that nothing reads it
		l.shell = nil
	}
}

// exited is false for a program that a signal ended.
func exited(state *os.ProcessState) bool { return state.Exited() }
