// Package guard keeps the other users of a machine out of a home. It asks the
// kernel who owns the far end of a loopback connection, so that the home's own
// user needs no credential, whichever program they connect with.
package guard

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"sync"
)

// ErrStranger means that the far end of a connection is not known to be the home's owner or root.
var ErrStranger = errors.New("it does not belong to this home's user or to root")

// Unguarded is what a host says as it starts, where Guarded is false.
const Unguarded = "this system cannot say who owns a connection, so every user of the machine can use the embedded server and its web UI"

// A Door admits root, this process's user, and the owner of a folder.
type Door struct{ owner int }

// For returns the door of a folder.
func For(dir string) (Door, error) {
	info, err := os.Stat(dir)
	if err != nil {
		return Door{}, err
	}
	uid, _ := ownerOf(info)
	return Door{uid}, nil
}

func (d Door) admits(uid int) bool { return uid == 0 || uid == os.Geteuid() || uid == d.owner }

// Check returns nil if the far end of c is held open by someone whom d admits.
func (d Door) Check(c net.Conn) error {
	find, err := finder()
	if find == nil {
		return err
	}
	uid, err := peer(find, c)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrStranger, err)
	}
	if !d.admits(uid) {
		return ErrStranger
	}
	return nil
}

// A lookup returns the user of the open socket that has these two addresses.
type lookup func(own, remote netip.AddrPort) (uid int, err error)

var errClosed = errors.New("no process holds its far end open")

func peer(find lookup, c net.Conn) (int, error) {
	tcp, ok := c.(*net.TCPConn)
	if !ok {
		return 0, errors.New("it is not a TCP connection")
	}
	uid, err := find(plain(c.RemoteAddr()), plain(c.LocalAddr()))
	if err != nil {
		return 0, err
	}
	// After a reset, the same addresses may have passed to someone else's connection.
	return uid, connected(tcp)
}

// plain gives IPv4 addresses one form, since either end may have mapped them into IPv6.
func plain(a net.Addr) netip.AddrPort {
	at := a.(*net.TCPAddr).AddrPort()
	return netip.AddrPortFrom(at.Addr().Unmap().WithZone(""), at.Port())
}

// Guarded reports whether this system can name a connection's owner. If it cannot, a Door admits everyone.
func Guarded() (bool, error) {
	find, err := finder()
	return find != nil, err
}

// finder returns the first of the system's lookups that works on a connection of our own, or nil.
var finder = sync.OnceValues(func() (lookup, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	defer func() { _ = l.Close() }()
	c, err := net.Dial("tcp", l.Addr().String())
	if err != nil {
		return nil, err
	}
	defer func() { _ = c.Close() }()
	for _, find := range lookups {
		switch uid, err := find(plain(c.LocalAddr()), plain(c.RemoteAddr())); {
		case err == nil && uid == os.Geteuid():
			return find, nil
		case scarce(err):
			return nil, fmt.Errorf("ask the kernel who owns a connection: %w", err)
		}
	}
	return nil, nil
})
