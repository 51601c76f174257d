//go:build unix

package main

import "golang.org/x/sys/unix"

// inBackground reports whether reading the terminal would stop this process,
// and with it the server that it may host.
func inBackground(fd int) bool {
	foreground, err := unix.IoctlGetInt(fd, unix.TIOCGPGRP)
	own, _ := unix.Getpgid(0) // never fails for the caller
	return err == nil && foreground != own
}
