//go:build !linux

package door

import (
	"errors"
	"net"
)

var lookups []lookup

func connected(*net.TCPConn) error { return errors.ErrUnsupported }

func scarce(error) bool { return false }
