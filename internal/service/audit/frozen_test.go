package audit

import (
	"crypto/ed25519"
	"fmt"
	"os"
	"testing"

	"github.com/paraph-go/paraph/internal/testkit/simulate"
)

// The samples are a manifest of paraph-period/1 and a notice of paraph-erasure/1. They never change: every later build must read them.
func TestVersion1StatementsStillOpen(t *testing.T) {
	keys := []ed25519.PublicKey{simulate.Attestor().PublicKey()}
	var f FolderFinding
	m, err := f.readManifest("testdata/version1", Trust{Keys: keys})
	const period = "{2026-01-01 00:00:00 +0000 UTC 2026-04-01 00:00:00 +0000 UTC pay 2026-06-01 12:00:00 +0000 UTC 1 5} [{small 1} {early 3} {late 4}]"
	if got := fmt.Sprint(m.Period, m.Runs); err != nil || len(f.Problems) > 0 || got != period {
		t.Fatalf("the manifest is %s: %v, %v", got, f.Problems, err)
	}

	signed, err := os.ReadFile("testdata/version1/notice")
	if err != nil {
		t.Fatal(err)
	}
	c := Checked{seal: &m.Before.Seal}
	Ledger{Keys: keys}.notice(signed, &c)
	if want := "&{before " + c.seal.Hash() + " dana Ticket 88 2026-06-01 12:00:00 +0000 UTC}"; fmt.Sprint(c.Forgotten) != want {
		t.Errorf("the notice is %v: %+v", c.Forgotten, c)
	}
}
