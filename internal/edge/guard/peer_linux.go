package guard

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"net"
	"net/netip"
	"syscall"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// Both lookups pass over a socket with no inode: its process has closed it, and the kernel may then call it root's.
var lookups = []lookup{byNetlink, byProc}

// These are the structures of sock_diag(7).
type (
	socketID struct {
		Port, RemotePort [2]byte
		Addr, RemoteAddr [16]byte
		Interface        uint32
		Cookie           [2]uint32
	}
	diagRequest struct {
		Header                 unix.NlMsghdr
		Family, Protocol, _, _ uint8
		States                 uint32
		ID                     socketID
	}
	diagReply struct {
		Header              unix.NlMsghdr
		_                   [4]uint8
		ID                  socketID
		_, _, _, UID, Inode uint32
	}
)

// byNetlink asks for the one socket, which costs the same however many there are.
func byNetlink(own, remote netip.AddrPort) (int, error) {
	const all = ^uint32(0)
	q := diagRequest{Family: unix.AF_INET6, Protocol: unix.IPPROTO_TCP, States: all, ID: socketID{Cookie: [2]uint32{all, all}}}
	q.Header = unix.NlMsghdr{Len: uint32(binary.Size(q)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST}
	if own.Addr().Is4() {
		q.Family = unix.AF_INET
	}
	binary.BigEndian.PutUint16(q.ID.Port[:], own.Port())
	binary.BigEndian.PutUint16(q.ID.RemotePort[:], remote.Port())
	copy(q.ID.Addr[:], own.Addr().AsSlice())
	copy(q.ID.RemoteAddr[:], remote.Addr().AsSlice())
	request, err := binary.Append(nil, binary.NativeEndian, q)
	if err != nil {
		return 0, err
	}
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return 0, err
	}
	defer func() { _ = unix.Close(fd) }()
	// The kernel has answered by the time that the write returns.
	if _, err := unix.Write(fd, request); err != nil {
		return 0, err
	}
	answer := make([]byte, 1024)
	n, err := unix.Read(fd, answer)
	if err != nil {
		return 0, err
	}
	var r diagReply
	_, err = binary.Decode(answer[:n], binary.NativeEndian, &r)
	// Where the socket has gone, the kernel offers any listener on its port, which has no remote port.
	if err != nil || r.Header.Type != q.Header.Type || r.ID.RemotePort != q.ID.RemotePort || r.Inode == 0 {
		return 0, errClosed
	}
	return int(r.UID), nil
}

// byProc reads every socket. It is for kernels and sandboxes that have no sock_diag.
func byProc(own, remote netip.AddrPort) (int, error) {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return 0, err
	}
	at := func(ip net.IP, port uint64) netip.AddrPort { return plain(&net.TCPAddr{IP: ip, Port: int(port)}) }
	for _, table := range []func() (procfs.NetTCP, error){proc.NetTCP, proc.NetTCP6} { //nolint:staticcheck // netlink is tried first
		sockets, err := table()
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return 0, err
		}
		for _, s := range sockets {
			if s.Inode != 0 && at(s.LocalAddr, s.LocalPort) == own && at(s.RemAddr, s.RemPort) == remote {
				return int(s.UID), nil
			}
		}
	}
	return 0, errClosed
}

func connected(c *net.TCPConn) error {
	raw, err := c.SyscallConn()
	if err != nil {
		return err
	}
	var reset error
	err = raw.Control(func(fd uintptr) { _, reset = unix.Getpeername(int(fd)) })
	return errors.Join(err, reset)
}

// scarce tells a passing shortage from a system that lacks a lookup.
func scarce(err error) bool {
	errno, _ := errors.AsType[syscall.Errno](err)
	return errno.Temporary() || errno == unix.ENOMEM || errno == unix.ENOBUFS
}
