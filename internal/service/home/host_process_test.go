package home

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"
)

// TestMain lets the test binary play the other processes.
func TestMain(m *testing.M) {
	switch role := os.Getenv("HOST_TEST_ROLE"); role {
	case "":
		m.Run()
	case "bystander":
		_, _ = io.Copy(io.Discard, os.Stdin)
	default:
		if err := member(role, os.Getenv("HOST_TEST_DIR")); err != nil {
			log.Fatal(err)
		}
	}
}

// member joins, prints the address, and leaves when its input ends.
func member(role, dir string) error {
	s, err := Join(context.Background(), JoinOptions{Dir: dir, Serve: servePID})
	if err != nil {
		return err
	}
	defer s.Close()
	if role == "parent" {
		child := exec.Command(os.Args[0])
		child.Env = append(os.Environ(), "HOST_TEST_ROLE=bystander")
		child.Stdin = os.Stdin
		if err := child.Start(); err != nil {
			return err
		}
	}
	fmt.Println(s.Info().Address)
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

// servePID is a server that answers on both ports with its process ID.
func servePID(_ context.Context, port, uiPort int) (Host, func(), error) {
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, os.Getpid())
	})}
	var listeners []net.Listener
	stop := func() {
		_ = server.Close()
		for _, l := range listeners {
			_ = l.Close()
		}
	}
	for _, p := range []int{port, uiPort} {
		l, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(p))
		if err != nil {
			stop()
			return Host{}, nil, err
		}
		listeners = append(listeners, l)
		go func() { _ = server.Serve(l) }()
	}
	return Host{Address: listeners[0].Addr().String(), Namespace: "default", UI: "http://" + listeners[1].Addr().String()}, stop, nil
}

// whoServes returns the ID of the process that answers at url, or zero.
func whoServes(url string) int {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 10 * time.Second}
	response, err := client.Get(url)
	if err != nil {
		return 0
	}
	defer func() { _ = response.Body.Close() }()
	body, _ := io.ReadAll(response.Body)
	pid, _ := strconv.Atoi(string(body))
	return pid
}

type process struct {
	*exec.Cmd
	stdin  *os.File
	stdout io.Reader
}

func spawn(t *testing.T, role, dir string) *process {
	t.Helper()
	p := &process{Cmd: exec.Command(os.Args[0])}
	p.Env = append(os.Environ(), "HOST_TEST_ROLE="+role, "HOST_TEST_DIR="+dir)
	// Our own pipe, since Wait would close one from StdinPipe and so end a bystander.
	r, w, err := os.Pipe()
	must(t, err)
	p.Stdin, p.stdin, p.Stderr = r, w, os.Stderr
	p.stdout, err = p.StdoutPipe()
	must(t, err)
	must(t, p.Start())
	must(t, r.Close())
	t.Cleanup(func() { p.kill(); _ = w.Close() })
	return p
}

func (p *process) joined(t *testing.T) (address string) {
	t.Helper()
	lines := bufio.NewScanner(p.stdout)
	if !lines.Scan() {
		t.Fatal("the process ended without joining")
	}
	return lines.Text()
}

func (p *process) kill() {
	_ = p.Process.Kill()
	_ = p.Wait()
}

func TestOneOfManyHostsThroughEveryKill(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	alive := map[int]*process{}
	for range 6 {
		p := spawn(t, "member", dir)
		alive[p.Process.Pid] = p
	}
	addresses := map[string]bool{}
	for _, p := range alive {
		addresses[p.joined(t)] = true
	}
	first, _ := PeekHost(dir)
	if len(addresses) != 1 || !addresses[first.Address] {
		t.Fatalf("joined %v, while the host is at %q", addresses, first.Address)
	}
	for len(alive) > 0 {
		var info Host
		eventually(t, "a survivor hosts", func() (ok bool) { info, ok = PeekHost(dir); return ok })
		if info.Address != first.Address || info.UI != first.UI {
			t.Fatalf("moved from %+v to %+v", first, info)
		}
		if alive[info.PID] == nil || whoServes("http://"+info.Address) != info.PID || whoServes(info.UI) != info.PID {
			t.Fatalf("process %d is published, but does not serve", info.PID)
		}
		alive[info.PID].kill()
		delete(alive, info.PID)
	}
	if info, ok := PeekHost(dir); ok {
		t.Fatalf("all are dead, yet PeekHost gives %+v", info)
	}
}

func TestGuestTakesOverFromAnExitingHost(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	first := spawn(t, "member", dir)
	address := first.joined(t)
	s := join(t, JoinOptions{Dir: dir, Serve: serveWith("model", "mine")})
	if s.Hosting() || s.Info().PID != first.Process.Pid {
		t.Fatalf("did not join the host: %+v", s.Info())
	}
	must(t, first.stdin.Close())
	must(t, first.Wait())
	eventually(t, "the guest hosts", s.Hosting)
	if info, _ := PeekHost(dir); info.Address != address || info.Settings["model"] != "mine" || whoServes("http://"+address) != os.Getpid() {
		t.Fatalf("after taking over %s: %+v", address, info)
	}
}

func TestGuestFollowsAnotherSuccessor(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	first := spawn(t, "member", dir)
	first.joined(t)
	a, b := join(t, JoinOptions{Dir: dir}), join(t, JoinOptions{Dir: dir})
	first.kill()
	eventually(t, "both know the new host", func() bool { return a.Info().PID == os.Getpid() && b.Info().PID == os.Getpid() })
	if a.Hosting() == b.Hosting() {
		t.Fatalf("both or neither host: %v", a.Hosting())
	}
}

func TestChildrenDoNotInheritLocks(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	parent := spawn(t, "parent", dir)
	parent.joined(t)
	parent.kill()
	if !join(t, JoinOptions{Dir: dir}).Hosting() {
		t.Fatal("a dead host's child keeps its place")
	}
}

func TestStaleFileIsNotBelievedWhileASuccessorStarts(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	dead := spawn(t, "member", dir)
	dead.joined(t)
	dead.kill()
	join(t, JoinOptions{Dir: dir, Serve: func(ctx context.Context, port, uiPort int) (Host, func(), error) {
		mustNotJoin(t, dir)
		return servePID(ctx, port, uiPort)
	}})
}
