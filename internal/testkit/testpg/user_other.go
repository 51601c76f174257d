//go:build !linux

package testpg

import "syscall"

// unprivileged keeps the current user: tests run as root only in Linux containers.
func unprivileged(...string) (*syscall.SysProcAttr, error) { return nil, nil }
