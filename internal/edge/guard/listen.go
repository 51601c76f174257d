package guard

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"
)

// Guard returns a listener that yields only the connections which d admits.
func (d Door) Guard(l net.Listener) net.Listener { return guarded{l, d} }

type guarded struct {
	net.Listener
	door Door
}

func (g guarded) Accept() (net.Conn, error) {
	for {
		c, err := g.Listener.Accept()
		if err != nil || g.door.Check(c) == nil {
			return c, err
		}
		go turnAway(c)
	}
}

// refusalTime is how long a stranger's connection lasts.
const refusalTime = 2 * time.Second

// turnAway answers 403 in HTTP/1 or HTTP/2, which a gRPC client reads as PermissionDenied and does not retry.
func turnAway(c net.Conn) {
	s := &http.Server{ReadHeaderTimeout: refusalTime, MaxHeaderBytes: 16 << 10, Protocols: new(http.Protocols)}
	s.Protocols.SetHTTP1(true)
	s.Protocols.SetUnencryptedHTTP2(true)
	s.Handler = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "Only the OS user who owns this Paraph home, and root, may connect. Run as that user, or use a cluster.", http.StatusForbidden)
	})
	time.AfterFunc(refusalTime, func() { _ = c.Close() })
	_ = s.Serve(&single{Conn: c})
}

// single is a listener with one connection, which outlives it.
type single struct {
	net.Conn
	taken bool
}

func (s *single) Addr() net.Addr { return s.LocalAddr() }
func (s *single) Close() error   { return nil }

func (s *single) Accept() (net.Conn, error) {
	if s.taken {
		return nil, net.ErrClosed
	}
	s.taken = true
	return s.Conn, nil
}

// Dial connects to a gRPC server that d would admit: another user may have taken
// the port of a host that left. The check comes with the server's first bytes, since a
// connection has no owner until it is accepted, and gRPC sends no call before them.
func (d Door) Dial(ctx context.Context, address string) (net.Conn, error) {
	c, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return &wary{c, sync.OnceValue(func() error { return d.Check(c) })}, nil
}

type wary struct {
	net.Conn
	check func() error
}

func (w *wary) Read(p []byte) (int, error) {
	n, err := w.Conn.Read(p)
	if n > 0 {
		if err := w.check(); err != nil {
			return 0, fmt.Errorf("the server at %s: %w", w.RemoteAddr(), err)
		}
	}
	return n, err
}
