package safety_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

func TestBadSignalsChangeNothingAndAreShown(t *testing.T) {
	t.Parallel()
	other := open(t).scene(t, direct())
	elsewhere := other.ask()
	s := open(t).scene(t, direct())
	r := s.ask()
	with := func(fields string) string { return fmt.Sprintf(`{"request":%q,%s}`, r.ID, fields) }

	for _, c := range []struct{ name, signal, code string }{
		{"empty", ``, "malformed"},
		{"not JSON", `approve`, "malformed"},
		{"a bare true", `true`, "malformed"},
		{"no request", `{"decision":"approve","by":"alice"}`, "malformed"},
		{"no name", with(`"decision":"approve"`), "malformed"},
		{"a boolean decision", with(`"decision":true,"by":"alice"`), "malformed"},
		{"two decisions", with(`"decision":"reject","decision":"approve","by":"alice"`), "malformed"},
		{"a claim of assurance", with(`"decision":"approve","by":"alice","assurance":"signed"`), "malformed"},
		{"an outcome's answer", with(`"decision":"happened","by":"alice"`), "malformed"},
		{"damaged sealed details", with(`"decision":"approve","by":"alice","sealed":"AAAA"`), "malformed"},
		{"an invisible letter in the starter's name", plainApproval(r.ID, "s\u200bam@example.com"), "malformed"},
		{"too large", with(`"decision":"approve","by":"alice","reason":"` + strings.Repeat("x", 300<<10) + `"`), "malformed"},
		{"a request yet to come", plainApproval(s.run+".9."+strings.Repeat("0", 32), "alice"), "not-found"},
		{"the same call in another run", plainApproval(elsewhere.ID, "alice"), "not-found"},
		{"the starter", plainApproval(r.ID, " Sam@Example.com "), "self-approval"},
		{"the node", plainApproval(r.ID, "pay"), "self-approval"},
	} {
		refusal := s.refuses(c.signal)
		if refusal.Code != c.code {
			t.Errorf("%s: refused as %s (%s), want %s", c.name, refusal.Code, refusal.Message, c.code)
		}
		holds(t, c.name+": the web UI's details", s.details(), escape.Markdown(refusal.Message))
	}
	holds(t, "starter show", s.starter("show", s.run).Stdout, approval.ErrSelfApproval.Error())
	s.stillWaits(r, 0)
	other.stillWaits(elsewhere, 0)

	s.signal(plainApproval(r.ID, "alice"))
	equal(t, "assurance", s.ends(record.Completed).Decisions[0].Assurance, approval.Asserted)
	s.refunded(refundArgs("ORD-1", 80))
}

// The query shows a request before the ledger has it, so no approval can come sooner.
func TestApprovalTheInstantARequestShowsIsTaken(t *testing.T) {
	t.Parallel()
	s := open(t).scene(t, direct())
	s.Start(t, "starter", s.runArgs()...)
	var pending []approval.Request
	for ctx := e2etest.Context(t); len(pending) == 0; e2etest.Must(t, ctx.Err()) {
		if answer, err := s.temporal().QueryWorkflow(ctx, s.run, "", wire.PendingQuery); err == nil {
			e2etest.Must(t, answer.Get(&pending))
		}
	}
	s.signal(plainApproval(pending[0].ID, "alice"))
	equal(t, "refusals", len(s.ends(record.Completed).Refused), 0)
	s.refunded(refundArgs("ORD-1", 80))
}

func TestTemporalCLIListsAndDecides(t *testing.T) {
	t.Parallel()
	e2etest.Need(t, "temporal")
	s := open(t).scene(t, direct())
	r := s.ask()
	holds(t, "the query", s.cli("workflow", "query", "--name", "pending").Stdout, r.ID)
	s.cli("workflow", "signal", "--name", "approval", "--input",
		fmt.Sprintf(`{"request":%q,"decision":"reject","by":"alice","reason":"too much"}`, r.ID))
	holds(t, "the error", s.ends(record.Rejected).Error, "alice", "too much")
	s.refunded()
}
