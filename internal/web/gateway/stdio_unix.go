//go:build unix

package gateway

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// listening tells a client that has closed our input, and waits for us to end, from one that has died: that closes our output too.
func listening(out *os.File) bool {
	const milliseconds = 50
	for fds := []unix.PollFd{{Fd: int32(out.Fd()), Events: unix.POLLHUP}}; ; {
		if _, err := unix.Poll(fds, milliseconds); !errors.Is(err, unix.EINTR) {
			return fds[0].Revents&(unix.POLLHUP|unix.POLLERR) == 0
		}
	}
}
