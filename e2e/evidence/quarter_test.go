package evidence_test

import (
	"database/sql"
	"encoding/csv"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	_ "modernc.org/sqlite" // to look into the ledger

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

func TestAnAuditorsQuarter(t *testing.T) {
	t.Parallel()
	s := newShop(t).serve(t)
	s.finish(t, "r1", s.start(t, "r1"), "--as", "=alice")
	s.Starter(t, "reject", s.start(t, "r2"), "--as", "bob", "--reason", "No.").Want(t, 0)
	s.Starter(t, "wait", "r2").Want(t, 0)
	s.start(t, "r3")
	yesterday, later := time.Now().AddDate(0, 0, -1).Format(time.DateOnly), time.Now().AddDate(0, 0, 2).Format(time.DateOnly)

	s.Starter(t, "runs", "--since", yesterday, "--graph", "refund").Want(t, 0, "r1", "r3")
	s.Starter(t, "runs", "--since", later).Want(t, 0, "No runs")
	s.Starter(t, "runs", "--until", "31/03/2026").Want(t, 2, "--until", "is no date")
	s.Starter(t, "calls").Want(t, 0, "waiting", "rejected", "=alice")
	s.Starter(t, "calls", "--where", "order > 1").Want(t, 2, "has no order", "args.amount")
	s.Starter(t, "calls", "--where", "by == 'bob'").Want(t, 2, `"bob" in by`)
	s.Starter(t, "calls", "--tool", "refnud").Want(t, 0, "no call matches", "refund", "rejected")
	s.Starter(t, "export", "--since", later, "-o", "none").Want(t, 2, "has not begun")
	s.Starter(t, "export", "--graph", "refnud", "-o", "none").Want(t, 2, "no run of a graph")
	s.Starter(t, "calls", "--since", later, "--json").Want(t, 0, "[]")
	s.Starter(t, "calls", "--where", "status == 'ok'", "--json").Want(t, 0, `"args":{"order":9007199254740993},"status":"ok","by":["=alice"]`)
	rows, err := csv.NewReader(strings.NewReader(s.Starter(t, "calls", "--tool", "refund", "--csv").Want(t, 0).Stdout)).ReadAll()
	if err != nil || len(rows) != 4 || strings.Join(rows[3][:5], " ") != `r1 refund {"order":9007199254740993} ok '=alice` {
		t.Errorf("got %q, %v", rows, err)
	}
	s.Starter(t, "usage", "--by", "graph", "--json").Want(t, 0, `"graph":"refund","runs":3,"calls":5`)

	s.Write(t, "keys.pub", s.Starter(t, "key", "--all").Want(t, 0).Stdout)
	s.Starter(t, "export", "--since", yesterday, "-o", "q1").Want(t, 0, "2 capsules", "1 run not ended")
	s.Starter(t, "export", "--since", yesterday, "-o", "q1").Want(t, 2, "not empty")
	s.Verify(t, "q1", "--key", "keys.pub", "--html", "q1.html").Want(t, 0, "Verified.", "No run of the period is missing", "2 completed")
	s.Verify(t, "q1", "--key", "keys.pub", "--require-signed").Want(t, 1, "000000-r1.json")
	s.Starter(t, "audit", "--since", "q1/checkpoint").Want(t, 0, "intact")
	s.Starter(t, "export", "--graph", "refund", "-o", "some").Want(t, 0)
	s.Verify(t, "some", "--key", "keys.pub").Want(t, 0, "filtered")
	e2etest.Must(t, os.Rename(s.File("some/000000-r1.json"), s.File("some/000001-r2.json")))
	s.Verify(t, "some", "--key", "keys.pub").Want(t, 1, "holds run r1 under the name of run r2")
	e2etest.Must(t, os.Remove(s.File("q1/000001-r2.json")))
	s.Verify(t, "q1", "--key", "keys.pub", "--html", "q1.html").Want(t, 1, "run r2")
	if page := s.Read(t, "q1.html"); !strings.Contains(page, "Not verified") {
		t.Errorf("the page is %s", page)
	}

	s.inLedger(t, `UPDATE paraph_runs SET run_index = CAST(replace(run_index, '"ok"', '"denied"') AS BLOB) WHERE id = 'r1' RETURNING id`)
	s.Starter(t, "audit").Want(t, 1, "run r1", "index of its calls")
}

func TestEraseAPerson(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.tools.Reply("/refund", 200, `"`+strings.Repeat("lorem ipsum ", 5000)+email+`"`)
	s.serve(t).complete(t, "r1")
	s.tools.Reply("/refund", 200, "true")
	s.complete(t, "r2")
	s.Starter(t, "run", "refund", "--id", "other", "--no-wait", "--set", "ticket=From joann@example.com. My name is Marta Okonkwo.").Want(t, 3)
	s.Starter(t, "cancel", "other").Want(t, 0)
	open := s.start(t, "open")

	s.Starter(t, "erase", "--person", email).Want(t, 2, "r1", "--yes")
	s.Starter(t, "erase", "--person", "Marta Okonkwo", "--reason", "Marta asked", "--yes").Want(t, 2, "must not name the person")
	s.Starter(t, "show", "r1").Want(t, 0, email)
	erased := s.Starter(t, "erase", "--person", strings.ToUpper(email), "--reason", "Ticket 88, from dpo@shop.example", "--as", "dana", "--yes", "--json")
	erased.Want(t, 1, `{"erased":["r2","r1"],"open":["open"],"unmasked":[],"elsewhere":[]}`)

	left := s.inLedger(t, `SELECT kind FROM paraph_values WHERE run LIKE 'r_' UNION SELECT 'a result' FROM paraph_claims WHERE run LIKE 'r_' AND result IS NOT NULL`)
	if left != "LARGE" {
		t.Errorf("the ledger still has: %s", left)
	}
	for _, run := range []string{"r1", "r2"} {
		s.wantGone(t, run, "")
		s.verify(t, run).Want(t, 0, "Made, approved by alice", "9007199254740993")
		wantNone(t, run, s.Starter(t, "show", run, "--reveal").Want(t, 0, "personal data was erased").Stdout+s.Starter(t, "export", run, "--reveal").Want(t, 0).Stdout, email, passport)
	}
	wantNone(t, "the notice", s.inLedger(t, `SELECT forgotten FROM paraph_runs WHERE id = 'r1'`), "dpo@")
	s.Starter(t, "show", "other").Want(t, 0, "joann@example.com")
	s.Starter(t, "audit").Want(t, 0, "signed notice: r2, r1")

	s.finish(t, "open", open)
	s.Starter(t, "erase", "--person", email, "--yes").Want(t, 0, "1 run: open")
	s.Starter(t, "erase", "--person", email, "--yes").Want(t, 0, "No run holds")

	s.Starter(t, "erase", "--person", "marta okonkwo", "--yes").Want(t, 0, "1 run: other")

	// A notice excuses its own run only.
	s.inLedger(t, `UPDATE paraph_runs SET forgotten = (SELECT forgotten FROM paraph_runs WHERE id = 'r1') WHERE id = 'r2' RETURNING id`)
	s.Starter(t, "audit").Want(t, 1, "run r2", "another run's")
}

// inLedger runs a query on the home's ledger, and joins its one column.
func (s *shop) inLedger(t *testing.T, query string) string {
	t.Helper()
	db, err := sql.Open("sqlite", filepath.Join(s.Path, "ledger.db")+"?_pragma=busy_timeout(30000)")
	e2etest.Must(t, err)
	defer func() { _ = db.Close() }()
	rows, err := db.Query(query)
	e2etest.Must(t, err)
	var all []string
	for rows.Next() {
		all = append(all, "")
		e2etest.Must(t, rows.Scan(&all[len(all)-1]))
	}
	e2etest.Must(t, rows.Err())
	return strings.Join(all, " ")
}

func TestErasingARunLeavesNoByteOfItInTheHome(t *testing.T) {
	t.Parallel()
	const missed = "qwxyz-plugh"
	h := e2etest.NewHome(t)
	h.Write(t, "note.yaml", `{name: note, channels: {text: {type: string}}, start: a, nodes: {a: {gate: {subject: "{{ text }}"}}}}`)
	h.Starter(t, "run", "note.yaml", "--id", "r", "--no-wait", "--set", "text="+missed).Want(t, 3, missed)
	h.Starter(t, "cancel", "r").Want(t, 0)
	h.Starter(t, "erase", "r", "--yes").Want(t, 0)
	e2etest.Must(t, fs.WalkDir(os.DirFS(h.Path), ".", func(name string, e fs.DirEntry, err error) error {
		if err == nil && e.Type().IsRegular() {
			wantNone(t, name, h.Read(t, filepath.Join(h.Path, name)), missed)
		}
		return err
	}))
}
