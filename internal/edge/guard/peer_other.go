//go:build !linux

package guard

import (
	"errors"
	"net"
)

var lookups []lookup

func connected(*net.TCPConn) error { return errors.ErrUnsupported }

func scarce(error) bool { return false }
