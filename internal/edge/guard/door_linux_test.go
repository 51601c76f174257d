package guard

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"runtime"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"
)

const ann, eve = 60001, 60002

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// as runs f on a thread whose new sockets are uid's. The thread ends with f.
func as[T any](t testing.TB, uid int, f func() T) T {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("needs root, to act as a second user")
	}
	result := make(chan T)
	go func() {
		runtime.LockOSThread()
		must(0, unix.Setfsuid(uid))
		result <- f()
	}()
	return <-result
}

func listen(t testing.TB, address string) net.Listener {
	t.Helper()
	l, err := net.Listen("tcp", address)
	if err != nil {
		t.Skipf("this machine cannot listen on %s: %v", address, err)
	}
	t.Cleanup(func() { _ = l.Close() })
	return l
}

// connect makes uid's connection to l from a socket of the address's own family, where net.Dial would unmap it.
func connect(t testing.TB, uid int, host string, l net.Listener) (far *net.TCPConn, near net.Conn) {
	t.Helper()
	ip, port := netip.MustParseAddr(host), l.Addr().(*net.TCPAddr).Port
	family, to := unix.AF_INET6, unix.Sockaddr(&unix.SockaddrInet6{Addr: ip.As16(), Port: port})
	if ip.Is4() {
		family, to = unix.AF_INET, &unix.SockaddrInet4{Addr: ip.As4(), Port: port}
	}
	fd := as(t, uid, func() int { return must(unix.Socket(family, unix.SOCK_STREAM, 0)) })
	must(0, unix.Connect(fd, to))
	file := os.NewFile(uintptr(fd), "far")
	far, near = must(net.FileConn(file)).(*net.TCPConn), must(l.Accept())
	must(0, file.Close())
	t.Cleanup(func() { _, _ = far.Close(), near.Close() })
	return far, near
}

func eachLookup(t *testing.T, test func(*testing.T, lookup)) {
	for name, find := range map[string]lookup{"netlink": byNetlink, "proc": byProc} {
		t.Run(name, func(t *testing.T) { test(t, find) })
	}
}

func TestNamesThePeerInEveryFamily(t *testing.T) {
	eachLookup(t, func(t *testing.T, find lookup) {
		for _, c := range [][2]string{
			{"127.0.0.1:0", "127.0.0.1"}, {"127.0.0.1:0", "::ffff:127.0.0.1"}, {"[::1]:0", "::1"}, {":0", "127.0.0.1"},
		} {
			t.Run(fmt.Sprint(c), func(t *testing.T) {
				_, near := connect(t, eve, c[1], listen(t, c[0]))
				if uid, err := peer(find, near); uid != eve || err != nil {
					t.Errorf("got %d, %v", uid, err)
				}
			})
		}
	})
}

// What such a peer sent can still be read, and the kernel may list what is left of its socket as root's.
func TestAPeerThatHasLeftIsNobody(t *testing.T) {
	eachLookup(t, func(t *testing.T, find lookup) {
		for name, leave := range map[string]func(*net.TCPConn){
			"closed": func(c *net.TCPConn) { _ = c.Close() },
			"reset":  func(c *net.TCPConn) { _, _ = c.SetLinger(0), c.Close() },
			"reset, and root listens on its port": func(c *net.TCPConn) {
				_, _ = c.SetLinger(0), c.Close()
				listen(t, c.LocalAddr().String())
			},
			"reset, and root connects from its port": func(c *net.TCPConn) {
				_, _ = c.SetLinger(0), c.Close()
				again := must(net.DialTCP("tcp", c.LocalAddr().(*net.TCPAddr), c.RemoteAddr().(*net.TCPAddr)))
				t.Cleanup(func() { _ = again.Close() })
			},
		} {
			far, near := connect(t, eve, "127.0.0.1", listen(t, "127.0.0.1:0"))
			must(far.Write([]byte("approve")))
			leave(far)
			_, _ = io.ReadAll(near)
			if uid, err := peer(find, near); err == nil {
				t.Errorf("%s: the peer is said to be user %d", name, uid)
			}
		}
	})
}

func TestAdmitsTheFoldersOwnerAndRoot(t *testing.T) {
	dir, l := t.TempDir(), listen(t, "127.0.0.1:0")
	must(0, as(t, 0, func() error { return os.Chown(dir, ann, ann) }))
	server := &http.Server{Handler: http.NotFoundHandler()}
	go func() { _ = server.Serve(must(For(dir)).Guard(l)) }()
	for uid, want := range map[int]string{0: "HTTP/1.0 404", ann: "HTTP/1.0 404", eve: "HTTP/1.0 403"} {
		c := as(t, uid, func() net.Conn { return must(net.Dial("tcp", l.Addr().String())) })
		must(io.WriteString(c, "GET / HTTP/1.0\r\n\r\n"))
		if got := string(must(io.ReadAll(io.LimitReader(c, int64(len(want)))))); got != want {
			t.Errorf("user %d got %s, want %s", uid, got, want)
		}
		_ = c.Close()
	}
}

func TestDialRefusesAStrangersServer(t *testing.T) {
	for uid, want := range map[int]error{ann: nil, eve: ErrStranger} {
		l := as(t, uid, func() net.Listener { return listen(t, "127.0.0.1:0") })
		c := must(Door{ann}.Dial(t.Context(), l.Addr().String()))
		far := as(t, uid, func() net.Conn { return must(l.Accept()) })
		must(far.Write([]byte("hello")))
		if _, err := c.Read(make([]byte, 5)); !errors.Is(err, want) {
			t.Errorf("the server of user %d: got %v, want %v", uid, err, want)
		}
		_, _ = c.Close(), far.Close()
	}
}

func BenchmarkCheck(b *testing.B) {
	for _, sockets := range []int{2, 10_000} {
		b.Run(strconv.Itoa(sockets), func(b *testing.B) {
			l := listen(b, "127.0.0.1:0")
			var near net.Conn
			for range sockets / 2 {
				_, near = connect(b, ann, "127.0.0.1", l)
			}
			for b.Loop() {
				must(0, Door{ann}.Check(near))
			}
		})
	}
}
