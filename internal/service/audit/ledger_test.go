package audit_test

import (
	"database/sql"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/service/audit"
	"github.com/paraph-go/paraph/internal/testkit/simulate"
	"github.com/paraph-go/paraph/ledger"
	"github.com/paraph-go/paraph/ledger/sqlstore"
)

const oneGate = `{name: ask, start: check, nodes: {check: {gate: {subject: Go on}}}}`

// testLedger is a real SQLite ledger, which its key's holder can also edit by hand.
type testLedger struct {
	ledger.Store
	t    *testing.T
	path string
}

// newLedger holds a sealed run for each "ID:APPROVER", and an open one for each "ID:".
// All have one origin, so that a second ledger is a rewrite of the first.
func newLedger(t *testing.T, runs ...string) *testLedger {
	path := filepath.Join(t.TempDir(), "ledger.db")
	l := &testLedger{must(sqlstore.Open(t.Context(), path)), t, path}
	t.Cleanup(func() { must(0, l.Close()) })
	must(l.SwapSetting(t.Context(), ledger.SettingOrigin, must(l.Setting(t.Context(), ledger.SettingOrigin)), "test/log"))
	l.add(runs...)
	return l
}

func (l *testLedger) add(runs ...string) {
	for _, run := range runs {
		id, by, _ := strings.Cut(run, ":")
		script := simulate.Script{Run: id}
		if by != "" {
			script.Decisions = map[string][]approval.Vote{"check": {simulate.Approve(by)}}
		}
		l.store(must(simulate.Play(parse(l.t, oneGate), script)))
	}
}

func (l *testLedger) store(run *simulate.Run) {
	c := must(run.Capsule(false))
	first := c.Records[0]
	batch := ledger.Batch{Run: first.Run, Owner: "owner"}
	for _, r := range c.Records {
		batch.Entries = append(batch.Entries, ledger.Entry{Record: r, Content: c.Contents[r.Content]})
	}
	must(l.Create(l.t.Context(), ledger.Run{ID: first.Run, Graph: first.Labels["graph"], StartedBy: "sam", Owner: "owner", Status: "running", Started: simulate.Epoch}))
	must(0, l.Append(l.t.Context(), batch))
}

func (l *testLedger) checkpoint() *attest.Checkpoint {
	size := must(l.LogSize(l.t.Context()))
	root := must(tlog.TreeHash(size, tlog.HashReaderFunc(func(i []int64) ([]tlog.Hash, error) { return l.LogHashes(l.t.Context(), i) })))
	return &attest.Checkpoint{Origin: "test/log", Size: size, Root: root}
}

func (l *testLedger) edit(statements string) *testLedger {
	db := must(sql.Open("sqlite", l.path))
	must(db.Exec(statements))
	must(0, db.Close())
	return l
}

func (l *testLedger) audit(since *attest.Checkpoint) *audit.Survey {
	return must(audit.Ledger{Store: l.Store, Keys: trust().Keys, Since: since}.Audit(l.t.Context()))
}

func TestALedgerThatOnlyGrewPasses(t *testing.T) {
	l := newLedger(t)
	kept := []*attest.Checkpoint{l.checkpoint()}
	for _, run := range []string{"a:alice", "b:", "c:alice", "d:bob", "e:bob"} {
		l.add(run)
		kept = append(kept, l.checkpoint())
	}
	entries := must(l.Entries(t.Context(), "a", ledger.EntryFilter{}))
	head := entries[len(entries)-1].Record.Head()
	tombstone := head.Append(simulate.Epoch, attest.KindErased, nil, attest.Content{Data: "{}"})
	must(0, simulate.Attestor().Sign(&tombstone))
	must(0, l.Erase(t.Context(), tombstone))

	for _, since := range kept {
		if s := l.audit(since); !s.OK || s.Runs != 5 || s.Sealed != 4 || *s.Since != since.Size || !slices.Equal(s.Erased, []string{"a"}) {
			t.Errorf("since size %d: %+v", since.Size, s)
		}
	}
}

func TestWhatTheKeysHolderCannotHide(t *testing.T) {
	honest := []string{"a:alice", "b:alice", "c:alice"}
	kept := newLedger(t, honest...).checkpoint()
	for name, c := range map[string]struct {
		runs        []string
		edit, want  string
		consistency bool // whether the ledger passes by itself
	}{
		"a run signed again":        {runs: []string{"a:alice", "b:mallory", "c:alice"}, want: "no longer give the checkpoint's root", consistency: true},
		"a run replaced by another": {runs: []string{"a:alice", "c:alice", "d:alice", "e:alice"}, want: "no longer give", consistency: true},
		"an older backup":           {runs: honest[:2], want: "had 3 seals at the checkpoint, and now has 2", consistency: true},
		"another log":               {honest, `UPDATE paraph_settings SET value = 'x' WHERE name = 'origin'`, "another ledger", true},
		"a run deleted":             {runs: honest, edit: `DELETE FROM paraph_entries WHERE run = 'b'; DELETE FROM paraph_runs WHERE id = 'b'`, want: "at place 1"},
		"its records deleted":       {runs: honest, edit: `DELETE FROM paraph_entries WHERE run = 'b'`, want: "there are no records"},
		"its seal deleted":          {runs: honest, edit: `DELETE FROM paraph_entries WHERE run = 'b' AND seq = (SELECT max(seq) FROM paraph_entries WHERE run = 'b')`, want: "does not bear out"},
		"its contents blanked":      {runs: honest, edit: `UPDATE paraph_entries SET salt = NULL, data = NULL WHERE run = 'b'`, want: "content is missing"},
		"its status changed":        {runs: honest, edit: `UPDATE paraph_runs SET status = 'rejected' WHERE id = 'b'`, want: "does not bear out"},
		"a hash of the log changed": {runs: honest, edit: `UPDATE paraph_log_hashes SET hash = zeroblob(32) WHERE place = 2`, want: "stored hashes"},
		"the log cut short":         {runs: honest, edit: `UPDATE paraph_log SET size = 2`, want: "no place for its seal"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLedger(t, c.runs...)
			if c.edit != "" {
				l.edit(c.edit)
			}
			if s := l.audit(nil); s.OK != c.consistency {
				t.Errorf("with no checkpoint: %+v", s)
			}
			s := l.audit(kept)
			if s.OK || !slices.ContainsFunc(s.Problems, func(p audit.Problem) bool { return strings.Contains(p.Reason, c.want) }) {
				t.Errorf("problems %v, want %q", s.Problems, c.want)
			}
		})
	}
}

func TestOneRunIsHeldToItsRowAndItsPlace(t *testing.T) {
	for _, change := range []string{
		"graph = 'other'", "started_by = 'mallory'", "next_seq = 2", "next_seq = 0", "updated = updated + 1",
		"erased = 1", "log_index = 0", "log_index = 7", "log_index = NULL",
	} {
		l := newLedger(t, "a:alice", "b:alice").edit(`UPDATE paraph_runs SET ` + change + ` WHERE id = 'b'`)
		for id, sound := range map[string]bool{"a": true, "b": false} {
			c := must(audit.Ledger{Store: l.Store, Keys: trust().Keys}.Run(t.Context(), must(l.Run(t.Context(), id))))
			if (len(c.Problems) == 0) != sound {
				t.Errorf("after %s, run %s has the problems %q", change, id, c.Problems)
			}
		}
	}
}
