package e2etest

import (
	"os"
	"os/exec"
	"syscall"
	"testing"
)

// endWithTest covers a test binary that panics or times out, which runs no cleanups.
func endWithTest(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}

// runAs hands the user the open program, since its folder may be closed to them.
func runAs(t testing.TB, cmd *exec.Cmd, uid int) {
	t.Helper()
	program, err := os.Open(cmd.Path)
	Must(t, err)
	t.Cleanup(func() { _ = program.Close() })
	cmd.Path, cmd.ExtraFiles = "/proc/self/fd/3", []*os.File{program}
	cmd.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(uid)}
}
