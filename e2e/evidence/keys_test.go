package evidence_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

func TestRotationWithRunsInFlight(t *testing.T) {
	t.Parallel()
	s := newShop(t).serve(t)
	s.complete(t, "old")
	s.Write(t, "kept", s.Starter(t, "checkpoint").Want(t, 0).Stdout)
	oldKey, oldData := s.Starter(t, "key").Stdout, s.Write(t, "old-data.key", s.Read(t, filepath.Join(filepath.Base(s.Path), "data.key")))
	first, second := s.start(t, "first"), s.start(t, "second")

	s.Starter(t, "rotate", "data").Want(t, 0)
	newKey := s.Starter(t, "rotate", "attestor").Want(t, 0).Stdout
	if got := s.Starter(t, "key", "--all").Stdout; got != newKey+oldKey || s.Starter(t, "key").Stdout != newKey {
		t.Fatalf("the keys are %q, after %q gave way to %q", got, oldKey, newKey)
	}
	// The worker that saw both keys go carries on, and so does its successor.
	s.finish(t, "first", first, "--as", "alice", "--reason", "for "+email)
	s.complete(t, "between")
	s.worker.Stop(t)
	s.serve(t).finish(t, "second", second)
	s.complete(t, "new")

	for _, run := range []string{"old", "first", "between", "second", "new"} {
		s.verify(t, run).Want(t, 0)
		s.Starter(t, "export", run, "--reveal").Want(t, 0, email)
	}
	s.Verify(t, "new.json", "--key", newKey).Want(t, 0)
	s.Verify(t, "old.json", "--key", newKey).Want(t, 1, "not a trusted key")
	s.Starter(t, "audit", "--since", "kept", "--json").Want(t, 0, `"valuesChecked":true`)

	stale := s.With("PARAPH_DATA_KEY=" + oldData)
	stale.Starter(t, "export", "old", "--reveal").Want(t, 1, "wrong data key")
	stale.Starter(t, "rotate", "data").Want(t, 2, "wrong data key")
}

func TestTheAttestorInSSHAgent(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	// A socket's path must be short, which a test's own folder is not.
	dir, err := os.MkdirTemp("", "agent")
	e2etest.Must(t, err)
	t.Cleanup(func() { e2etest.Must(t, os.RemoveAll(dir)) })
	socket := filepath.Join(dir, "socket")
	s.Start(t, e2etest.Need(t, "ssh-agent"), "-D", "-a", socket).Await(t, "SSH_AUTH_SOCK")
	s.Setenv("SSH_AUTH_SOCK", socket)
	attestor := e2etest.NewPerson(t, "attestor")
	s.Run(t, e2etest.Need(t, "ssh-add"), attestor.KeyFile).Want(t, 0)
	e2etest.Must(t, os.Remove(attestor.KeyFile))

	own := s.Starter(t, "key").Want(t, 0).Stdout
	s.Setenv("PARAPH_ATTESTOR_KEY", attestor.KeyFile+".pub")
	s.Starter(t, "rotate", "attestor").Want(t, 0, strings.TrimSpace(attestor.PublicKey))
	s.Starter(t, "rotate", "attestor").Want(t, 2, "already")
	s.serve(t).complete(t, "r1")
	s.verify(t, "r1").Want(t, 0)
	s.Verify(t, "r1.json", "--key", attestor.PublicKey).Want(t, 0)
	s.Verify(t, "r1.json", "--key", own).Want(t, 1)
}
