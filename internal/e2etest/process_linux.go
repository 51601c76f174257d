package e2etest

import (
	"os/exec"
	"syscall"
)

// endWithTest covers a test binary that panics or times out, which runs no cleanups.
func endWithTest(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
