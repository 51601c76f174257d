package home

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/go-cmp/cmp"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	if poll(ctx, time.Millisecond, func() (bool, error) { return holds(), nil }) != nil {
		t.Fatalf("timed out until %s", what)
	}
}

func join(t *testing.T, o JoinOptions) *Seat {
	t.Helper()
	if o.Serve == nil {
		o.Serve = servePID
	}
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel() // a session must outlive this context
	s, err := Join(ctx, o)
	must(t, err)
	t.Cleanup(s.Close)
	return s
}

func mustNotJoin(t *testing.T, dir string) {
	t.Helper()
	if info, ok := PeekHost(dir); ok {
		t.Errorf("Peek gives %+v", info)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := Join(ctx, JoinOptions{Dir: dir, Serve: servePID}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("Join gives %v, want it to wait", err)
	}
}

func occupy(t *testing.T, address string) (port int) {
	t.Helper()
	l, err := net.Listen("tcp", address)
	must(t, err)
	t.Cleanup(func() { _ = l.Close() })
	return l.Addr().(*net.TCPAddr).Port
}

func freePort(t *testing.T) int {
	t.Helper()
	return int(netip.MustParseAddrPort(e2etest.FreeAddress(t)).Port())
}

// absentGuest is a guest that is too slow to take over.
func absentGuest(t *testing.T, dir string) {
	t.Helper()
	lock := flock.New(filepath.Join(dir, guestsLock))
	must(t, lock.RLock())
	t.Cleanup(func() { release(lock) })
}

func TestGuestSeesTheHostsDetails(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	host := join(t, JoinOptions{Dir: dir, Serve: serveWith("policy", "block")})
	guest := join(t, JoinOptions{Dir: dir, Serve: serveWith("policy", "mask")})
	if !host.Hosting() || guest.Hosting() || guest.Info().Settings["policy"] != "block" {
		t.Fatalf("host %v, guest %v with %+v", host.Hosting(), guest.Hosting(), guest.Info())
	}
	if diff := cmp.Diff(host.Info(), guest.Info()); diff != "" {
		t.Fatal(diff)
	}
}

func serveWith(name, value string) func(context.Context, int, int) (Host, func(), error) {
	return func(ctx context.Context, port, uiPort int) (Host, func(), error) {
		info, stop, err := servePID(ctx, port, uiPort)
		info.Settings = map[string]string{name: value}
		return info, stop, err
	}
}

func TestGuestRefusesAHost(t *testing.T) {
	dir, lax := t.TempDir(), errors.New("too lax")
	strict := JoinOptions{Dir: dir, Serve: serveWith("policy", "block"), Accept: func(i Host) error {
		if i.Settings["policy"] != "block" {
			return lax
		}
		return nil
	}}
	host := join(t, JoinOptions{Dir: dir, Serve: serveWith("policy", "mask")})
	if _, err := Join(t.Context(), strict); !errors.Is(err, lax) {
		t.Fatalf("Join gives %v", err)
	}
	if alone, err := host.alone(); !alone {
		t.Fatalf("the refused process still counts as a guest: %v", err)
	}
}

func TestReluctantGuestHostsOnlyIfNobodyElseWill(t *testing.T) {
	dir := t.TempDir()
	first := join(t, JoinOptions{Dir: dir})
	reluctant := join(t, JoinOptions{Dir: dir, Reluctant: func(Host) bool { return true }})
	willing := join(t, JoinOptions{Dir: dir})
	first.Close()
	eventually(t, "a guest hosts", func() bool { return willing.Hosting() || reluctant.Hosting() })
	if reluctant.Hosting() {
		t.Fatal("the reluctant guest went first")
	}
	willing.Close()
	eventually(t, "the reluctant guest hosts", reluctant.Hosting)
}

func TestPeekWritesNothing(t *testing.T) {
	dir := t.TempDir()
	_, ok := PeekHost(dir)
	if files, _ := os.ReadDir(dir); ok || len(files) > 0 {
		t.Fatalf("found a host: %v; left %v", ok, files)
	}
}

func TestPreferredPorts(t *testing.T) {
	taken, free := occupy(t, "127.0.0.1:0"), freePort(t)
	info := join(t, JoinOptions{Dir: t.TempDir(), Port: taken, UIPort: free}).Info()
	if portOf("//"+info.Address) == taken || portOf(info.UI) != free {
		t.Errorf("with %d taken and %d free: %+v", taken, free, info)
	}
	for _, o := range []JoinOptions{{Port: taken, Exact: true}, {UIPort: taken, ExactUI: true}} {
		o.Dir, o.Serve = t.TempDir(), servePID
		if _, err := Join(t.Context(), o); err == nil || !strings.Contains(err.Error(), "choose another") {
			t.Errorf("exact ports %d and %d: %v", o.Port, o.UIPort, err)
		}
	}
}

func TestPreferredPortLostAtTheLastMoment(t *testing.T) {
	free := freePort(t)
	s := join(t, JoinOptions{Dir: t.TempDir(), Port: free, Serve: func(ctx context.Context, port, uiPort int) (Host, func(), error) {
		if port == free {
			rival, stop, err := servePID(ctx, port, 0)
			if err != nil {
				return rival, nil, err
			}
			t.Cleanup(stop)
		}
		return servePID(ctx, port, uiPort)
	}})
	if portOf("//"+s.Info().Address) == free {
		t.Fatal("hosts on the rival's port")
	}
}

func TestPreferredPortLostForAMoment(t *testing.T) {
	free, lost := freePort(t), false
	s := join(t, JoinOptions{Dir: t.TempDir(), Port: free, Serve: func(ctx context.Context, port, uiPort int) (Host, func(), error) {
		if !lost {
			lost = true
			_, stop, err := servePID(ctx, port, 0)
			must(t, err)
			defer stop()
		}
		return servePID(ctx, port, uiPort)
	}})
	if !s.Hosting() {
		t.Fatal("does not host")
	}
}

func TestFailedStartFreesThePlace(t *testing.T) {
	dir, broken := t.TempDir(), errors.New("broken")
	_, err := Join(t.Context(), JoinOptions{Dir: dir, Serve: func(context.Context, int, int) (Host, func(), error) { return Host{}, nil, broken }})
	if !errors.Is(err, broken) {
		t.Fatalf("got %v", err)
	}
	if !join(t, JoinOptions{Dir: dir}).Hosting() {
		t.Fatal("the next process does not host")
	}
}

func TestClosingHostServesItsGuestsButTakesNoMore(t *testing.T) {
	dir := t.TempDir()
	host, guest := join(t, JoinOptions{Dir: dir}), join(t, JoinOptions{Dir: dir})
	go host.Close()
	eventually(t, "the host is closing", func() bool { _, ok := PeekHost(dir); return !ok })
	mustNotJoin(t, dir)
	if !host.Hosting() || whoServes("http://"+guest.Info().Address) == 0 {
		t.Fatal("the host did not wait for its guest")
	}
	guest.Close()
	host.Close()
	if whoServes("http://"+guest.Info().Address) != 0 {
		t.Fatal("still serving after Close")
	}
}

func TestServeContextLastsUntilStopReturns(t *testing.T) {
	var life context.Context
	s := join(t, JoinOptions{Dir: t.TempDir(), Serve: func(ctx context.Context, _, _ int) (Host, func(), error) {
		life = ctx
		return Host{}, func() { must(t, ctx.Err()) }, nil
	}})
	s.Close()
	if life.Err() == nil {
		t.Fatal("the context outlives the session")
	}
}

func TestSuccession(t *testing.T) {
	t.Parallel()
	// orphan leaves a folder whose host is dead and whose guest has yet to notice.
	orphan := func(t *testing.T) (string, Host) {
		dir := t.TempDir()
		p := spawn(t, "member", dir)
		p.joined(t)
		info, _ := PeekHost(dir)
		absentGuest(t, dir)
		p.kill()
		return dir, info
	}
	t.Run("a newcomer keeps the ports that guests expect", func(t *testing.T) {
		dir, last := orphan(t)
		if info := join(t, JoinOptions{Dir: dir, Port: freePort(t)}).Info(); info.Address != last.Address || info.UI != last.UI {
			t.Fatalf("moved from %+v to %+v", last, info)
		}
	})
	t.Run("the UI moves if it must", func(t *testing.T) {
		dir, last := orphan(t)
		occupy(t, strings.TrimPrefix(last.UI, "http://"))
		if info := join(t, JoinOptions{Dir: dir}).Info(); info.Address != last.Address || info.UI == last.UI {
			t.Fatalf("moved from %+v to %+v", last, info)
		}
	})
	t.Run("a newcomer still hosts if the address is lost", func(t *testing.T) {
		dir, last := orphan(t)
		occupy(t, last.Address)
		if s := join(t, JoinOptions{Dir: dir}); !s.Hosting() || s.Info().Address == last.Address {
			t.Fatalf("moved from %+v to %+v", last, s.Info())
		}
	})
}

func TestLostAddressFailsTheGuest(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	// This host leaves its port bound, as if another program had seized it.
	host := join(t, JoinOptions{Dir: dir, Serve: func(ctx context.Context, port, uiPort int) (Host, func(), error) {
		info, stop, err := servePID(ctx, port, uiPort)
		t.Cleanup(stop)
		return info, func() {}, err
	}})
	guest := join(t, JoinOptions{Dir: dir})
	host.Close()
	if err := <-guest.Failed(); !strings.Contains(err.Error(), "cannot use port") || guest.Hosting() {
		t.Fatalf("hosting %v after: %v", guest.Hosting(), err)
	}
}

func TestCloseAbandonsATakeOver(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	first := spawn(t, "member", dir)
	first.joined(t)
	var starting atomic.Bool
	guest := join(t, JoinOptions{Dir: dir, Serve: func(ctx context.Context, _, _ int) (Host, func(), error) {
		starting.Store(true)
		<-ctx.Done()
		return Host{}, nil, ctx.Err()
	}})
	first.kill()
	eventually(t, "the take-over begins", starting.Load)
	guest.Close()
	if len(guest.Failed()) > 0 || !join(t, JoinOptions{Dir: dir}).Hosting() {
		t.Fatal("leaving counted as a failure, or kept the place")
	}
}

func TestStoredFormat(t *testing.T) {
	const frozen = `{"format":"paraph-host/1","address":"127.0.0.1:7233","namespace":"default","ui":"http://127.0.0.1:8233",` +
		`"inbox":"http://127.0.0.1:8234","pid":41,"settings":{"queue":"paraph"}}`
	dir := t.TempDir()
	join(t, JoinOptions{Dir: dir})
	must(t, os.WriteFile(filepath.Join(dir, infoFile), []byte(frozen), 0o600))
	want := Host{
		Address: "127.0.0.1:7233", Namespace: "default", UI: "http://127.0.0.1:8233", Inbox: "http://127.0.0.1:8234",
		PID: 41, Settings: map[string]string{"queue": "paraph"},
	}
	if got, _ := PeekHost(dir); !cmp.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
	must(t, os.WriteFile(filepath.Join(dir, infoFile), []byte(strings.Replace(frozen, "host/1", "host/2", 1)), 0o600))
	if _, err := Join(t.Context(), JoinOptions{Dir: dir, Serve: servePID}); err == nil || !strings.Contains(err.Error(), "another version") {
		t.Errorf("joining a later version: %v", err)
	}
}
