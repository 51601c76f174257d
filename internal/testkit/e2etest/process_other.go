//go:build !linux

package e2etest

import (
	"os/exec"
	"testing"
)

func endWithTest(*exec.Cmd) {}

func runAs(t testing.TB, _ *exec.Cmd, _ int) { t.Skip("runs as another user on Linux only") }
