package evidence_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

func TestFromRunToAuditor(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	sam, alice := e2etest.NewPerson(t, "sam"), e2etest.NewPerson(t, "alice")
	roster := s.Roster(t, sam, alice)
	key := strings.TrimSpace(s.Starter(t, "key").Want(t, 0, "ssh-ed25519 ").Stdout)
	request := s.serve(t).start(t, "r1", sam.As()...)
	s.verify(t, "r1").Want(t, 3, "not sealed")
	s.Starter(t, "export", "r1", "--reveal").Want(t, 1, "once the run has ended")
	s.finish(t, "r1", request, alice.As("--reason", "Checked with "+email)...)
	s.worker.Stop(t)

	// From here on Temporal has forgotten everything.
	forgetTemporal(t, s)
	capsule := s.Starter(t, "export", "r1").Want(t, 0).Stdout
	wantNone(t, "the capsule", capsule, email, passport, secret, s.tools.URL+"/refund", s.Dir)
	auditor := e2etest.NewHome(t)
	file := auditor.Write(t, "r1.json", capsule)
	changed := auditor.Write(t, "changed.json", strings.ReplaceAll(capsule, "9007199254740993", "9007199254740992"))

	t.Run("verify", func(t *testing.T) {
		var got struct {
			OK, Scripted bool
			Status       string
			Steps        struct{ Attested int }
			Started      struct{ RosterChecked bool }
			Decisions    []struct{ Request, Subject, Decision, By, Assurance string }
		}
		result := auditor.Verify(t, file, "--key", key, "--approvers", roster, "--require-signed", "--json").Want(t, 0)
		result.JSON(t, &got)
		if d := got.Decisions[0]; !got.OK || !got.Scripted || got.Status != "completed" || got.Steps.Attested != 1 || !got.Started.RosterChecked ||
			d.Request != request || d.Decision != "approve" || d.By != "alice" || d.Assurance != "signed" || !strings.Contains(d.Subject, "9007199254740993") {
			t.Errorf("got %v", result)
		}
		auditor.Verify(t, changed, "--key", key).Want(t, 1, "record 3: its content was changed")
		auditor.Verify(t, file, "--key", key, "--approvers", auditor.Roster(t, sam, e2etest.NewPerson(t, "alice"))).Want(t, 1, "not one of alice's keys")
		auditor.Run(t, e2etest.Need(t, "node"), filepath.Join(e2etest.Root(t), "checker", "check.mjs"), file, auditor.Write(t, "key.pub", key)).Want(t, 0, "sealed")
	})

	t.Run("reveal", func(t *testing.T) {
		s.Starter(t, "export", "r1", "--reveal", "-o", "revealed.json").Want(t, 0)
		if info, err := os.Stat(s.File("revealed.json")); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("the file is not private: %v, %v", info, err)
		}
		revealed := s.Read(t, "revealed.json")
		wantNone(t, "the revealed capsule", revealed, secret)
		auditor.Stdin(revealed).Verify(t, "-", "--key", key, "--json").Want(t, 0, "Checked with "+email, passport)
		auditor.Stdin(strings.Replace(revealed, email, "eve@example.com", 1)).Verify(t, "-", "--key", key).Want(t, 1, "was changed")
	})

	t.Run("replay", func(t *testing.T) {
		s.Starter(t, "replay", "r1").Want(t, 0, "replays")
		s.Starter(t, "replay", "r1", "--key", alice.PublicKey).Want(t, 1, "not a trusted key")
		s.Starter(t, "replay", file, "--graph", "refund.yaml", "--json").Want(t, 0, `"ok":true,"mismatches":[]`, `"signatures":"home"`)
		s.Starter(t, "replay", changed).Want(t, 1, "record 3")
		s.Starter(t, "replay", "r2").Want(t, 2, "no such run", "no file")
		s.Write(t, "kinder.yaml", strings.Replace(refundGraph, "handle refunds", "gladly handle refunds", 1))
		s.Starter(t, "replay", "r1", "--graph", "kinder.yaml").Want(t, 1, "model.call at node assistant", `-system: "You handle refunds."`, `+system: "You gladly handle refunds."`)
		auditor.Starter(t, "replay", file).Want(t, 0, "NOT checked")
		auditor.Starter(t, "replay", changed).Want(t, 1, "record 3")
		wantNone(t, "the output", auditor.Starter(t, "replay", file, "--key", key).Want(t, 0).Output(), "NOT checked")
		s.tools.Want(t, "/refund", 1)
	})
}

func forgetTemporal(t *testing.T, s *shop) {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(s.Path, "temporal*"))
	if err != nil || len(files) == 0 {
		t.Fatalf("found none of Temporal's files in the home: %v", err)
	}
	for _, file := range files {
		e2etest.Must(t, os.RemoveAll(file))
	}
}

func TestAuditAgainstARewrittenLedger(t *testing.T) {
	t.Parallel()
	s := newShop(t).serve(t)
	s.complete(t, "r1")
	s.worker.Stop(t)
	backup := filepath.Join(t.TempDir(), "backup")
	e2etest.Must(t, os.CopyFS(backup, os.DirFS(s.Path)))
	s.serve(t).complete(t, "r2")
	kept := s.Starter(t, "checkpoint").Want(t, 0, "\n2\n").Stdout
	s.Write(t, "kept", kept)
	s.Write(t, "key.pub", s.Starter(t, "key").Stdout)
	s.complete(t, "r3")
	s.start(t, "open")
	s.Starter(t, "audit", "--since", "kept", "--key", "key.pub").Want(t, 0, "intact", "Runs checked: 4")
	s.Starter(t, "audit", "--since", s.Write(t, "forged", strings.Replace(kept, "\n2\n", "\n1\n", 1))).Want(t, 1, "checkpoint was changed")
	s.Starter(t, "audit", "--since", "key.pub").Want(t, 2, "not a checkpoint")
	s.worker.Stop(t)

	// The operator, who holds every key, goes back and has r2 happen again with another approver.
	e2etest.Must(t, os.RemoveAll(s.Path))
	e2etest.Must(t, os.Rename(backup, s.Path))
	s.Starter(t, "audit", "--since", "kept").Want(t, 1, "had 2 seals at the checkpoint, and now has 1")
	s.serve(t).finish(t, "r2", s.start(t, "r2"), "--as", "mallory")
	s.verify(t, "r2").Want(t, 0, "mallory")
	s.Starter(t, "audit").Want(t, 0, "only --since")
	s.Starter(t, "audit", "--since", "kept", "--key", "key.pub", "--json").Want(t, 1, `"ok":false`, "dropped or rewritten")
}
