package evidence_test

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

func TestARunsPageAndTheAuditSeeTheSameDamage(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.tools.Reply("/refund", 200, `"`+strings.Repeat("lorem ipsum ", 5000)+`"`)
	s.serve(t)
	jar, err := cookiejar.New(nil)
	e2etest.Must(t, err)
	page := func(run string) string {
		answer, err := (&http.Client{Jar: jar}).Get(strings.Replace(s.worker.Inbox, "?", "/runs/"+run+"?", 1))
		e2etest.Must(t, err)
		defer func() { _ = answer.Body.Close() }()
		body, err := io.ReadAll(answer.Body)
		e2etest.Must(t, err)
		return string(body)
	}
	for run, damage := range map[string]string{
		"large":   `DELETE FROM paraph_values WHERE run = 'RUN' AND kind = 'LARGE'`,
		"byte":    `UPDATE paraph_values SET box = unhex(substr(hex(box), 1, 60) || iif(substr(hex(box), 61, 1) = '0', '1', '0') || substr(hex(box), 62)) WHERE run = 'RUN' AND kind = 'EMAIL'`,
		"last":    `DELETE FROM paraph_entries WHERE run = 'RUN' AND seq > 9`,
		"garbled": `UPDATE paraph_entries SET record = '{' WHERE run = 'RUN' AND seq = 3`,
		"row":     `UPDATE paraph_runs SET status = 'rejected' WHERE id = 'RUN'`,
	} {
		if s.complete(t, run); !strings.Contains(page(run), "Sealed and verified") {
			t.Fatalf("before any damage: %s", page(run))
		}
		s.inLedger(t, strings.Replace(damage, "RUN", run, 1))
		if s.Starter(t, "audit").Want(t, 1, "run "+run+":"); !strings.Contains(page(run), "Not verified") {
			t.Errorf("%s: %s", run, page(run))
		}
	}
}
