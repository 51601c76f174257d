// Package testpg runs a real, throwaway Postgres server for tests.
package testpg

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	superuser = "paraph"
	patience  = time.Minute
)

// A Server listens on a free loopback port and asks for a password.
// URL may be called concurrently; Kill and Restart may not.
type Server struct {
	t         testing.TB
	bin, dir  string
	port      int
	password  string
	as        *syscall.SysProcAttr
	databases atomic.Int64

	process *os.Process // nil while the server is down
	exited  chan struct{}
}

// Start runs a server until t ends. Without Postgres it skips t, or fails it if CI is set.
func Start(t testing.TB) *Server {
	t.Helper()
	bin, found := findPrograms()
	if !found {
		const missing = "Postgres is not installed: install Debian's postgresql, or put initdb and postgres on PATH"
		if os.Getenv("CI") != "" {
			t.Fatal(missing)
		}
		t.Skip(missing)
	}
	// Not t.TempDir: the server may run as another user, who could not enter its parent.
	dir, err := os.MkdirTemp("", "testpg")
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{t: t, bin: bin, dir: dir, password: rand.Text()}
	t.Cleanup(func() {
		s.Kill()
		if err := os.RemoveAll(dir); err != nil {
			t.Error(err)
		}
	})
	if err := s.initialize(); err != nil {
		t.Fatal(err)
	}
	// Another process may take the port before the server does.
	for range 3 {
		if s.port, err = freePort(); err == nil {
			err = s.launch()
		}
		if err == nil {
			return s
		}
	}
	t.Fatal(err)
	return nil
}

// findPrograms returns a directory that holds both initdb and postgres.
func findPrograms() (dir string, found bool) {
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin") // the pattern is valid
	for _, dir := range append(debian, filepath.SplitList(os.Getenv("PATH"))...) {
		_, initdb := exec.LookPath(filepath.Join(dir, "initdb"))
		_, postgres := exec.LookPath(filepath.Join(dir, "postgres"))
		if initdb == nil && postgres == nil {
			return dir, true
		}
	}
	return "", false
}

func freePort() (int, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	return l.Addr().(*net.TCPAddr).Port, l.Close()
}

func (s *Server) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, name), args...)
	cmd.Dir, cmd.SysProcAttr = s.dir, s.as
	return cmd
}

func (s *Server) initialize() (err error) {
	passwordFile := filepath.Join(s.dir, "password")
	if err := os.WriteFile(passwordFile, []byte(s.password), 0o600); err != nil {
		return err
	}
	if s.as, err = unprivileged(s.dir, passwordFile); err != nil {
		return err
	}
	out, err := s.command("initdb", "--pgdata=data", "--username="+superuser, "--pwfile="+passwordFile,
		"--auth=scram-sha-256", "--encoding=UTF8", "--no-locale", "--no-sync").CombinedOutput()
	if err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, out)
	}
	return nil
}

// launch starts the server and waits until it takes connections.
func (s *Server) launch() error {
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	cmd := s.command("postgres", "-D", "data", "-h", "127.0.0.1", "-p", strconv.Itoa(s.port), "-c", "unix_socket_directories=")
	cmd.Stdout, cmd.Stderr = log, log
	if err := errors.Join(cmd.Start(), log.Close()); err != nil {
		return err
	}
	exited := make(chan struct{})
	s.process, s.exited = cmd.Process, exited
	go func() {
		_ = cmd.Wait() // the log says more than the status
		close(exited)
	}()
	deadline := time.After(patience)
	for {
		if err = s.execute("SELECT 1"); err == nil {
			return nil
		}
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-exited:
		case <-deadline:
		}
		s.Kill()
		out, readErr := os.ReadFile(log.Name())
		return fmt.Errorf("postgres did not start: %w\n%s", errors.Join(err, readErr), out)
	}
}

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://%s:%s@127.0.0.1:%d/%s?sslmode=disable", superuser, s.password, s.port, database)
}

func (s *Server) execute(sql string) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	conn, err := pgx.Connect(ctx, s.url("postgres"))
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, sql)
	return errors.Join(err, conn.Close(ctx))
}

// URL creates an empty database and returns its address, which stays good across restarts.
func (s *Server) URL(t testing.TB) string {
	t.Helper()
	name := "test" + strconv.FormatInt(s.databases.Add(1), 10)
	if err := s.execute("CREATE DATABASE " + name); err != nil {
		t.Fatal(err)
	}
	return s.url(name)
}

// Kill stops the server as a crash would: nothing is flushed, and the next start recovers from the log.
func (s *Server) Kill() {
	if s.process == nil {
		return
	}
	// SIGQUIT takes the server's children with it; SIGKILL would leave them holding the data directory.
	if err := s.process.Signal(syscall.SIGQUIT); err != nil {
		_ = s.process.Kill() // it has exited, or the system has no such signal
	}
	<-s.exited
	s.process = nil
}

// Restart kills the server if it is up, and starts it again on the same port and data.
func (s *Server) Restart() {
	s.t.Helper()
	s.Kill()
	if err := s.launch(); err != nil {
		s.t.Fatal(err)
	}
}
