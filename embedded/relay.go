package embedded

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"time"
)

// relay joins each connection that l admits to the frontend, until l is closed.
// Temporal binds its own ports and cannot be asked to check a peer, so the port
// that clients know is ours. A connection lasts until either end closes it.
func relay(l net.Listener, frontend string, identity *tls.Config) {
	for {
		c, err := l.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // out of descriptors, for now
			time.Sleep(50 * time.Millisecond)
		default:
			go join(c, frontend, identity)
		}
	}
}

func join(outer net.Conn, frontend string, identity *tls.Config) {
	defer func() { _ = outer.Close() }()
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	inner, err := (&tls.Dialer{Config: identity}).DialContext(ctx, "tcp", frontend)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(inner, outer)
		_ = inner.Close()
	}()
	_, _ = io.Copy(outer, inner)
}
