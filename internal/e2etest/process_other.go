//go:build !linux

package e2etest

import "os/exec"

func endWithTest(*exec.Cmd) {}
