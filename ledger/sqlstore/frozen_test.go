package sqlstore

import (
	"crypto/ed25519"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/ledger"
)

func sampleKey() ed25519.PrivateKey {
	seed := sha256.Sum256([]byte("the attestor of the sample ledger"))
	return ed25519.NewKeyFromSeed(seed[:])
}

// The sample is a ledger as schema version 1 wrote it. It never changes: every later build must carry it on.
func TestVersion1StillOpens(t *testing.T) {
	path, ctx := tempFile(t), t.Context()
	dump, err := os.ReadFile("testdata/version1.sql")
	check(t, err)
	check(t, createPrivate(path))
	db, err := sql.Open("sqlite", sqliteURL(path))
	check(t, err)
	check(t, errOf(db.Exec(string(dump))))
	check(t, db.Close())
	s := open(t, path)

	var got []string
	var waiting attest.Head
	runs, err := s.Runs(ctx, ledger.RunFilter{})
	check(t, err)
	for _, r := range runs {
		entries, err := s.Entries(ctx, r.ID, ledger.EntryFilter{})
		check(t, err)
		var records []attest.Record
		for _, e := range entries {
			if !r.Erased && e.Content.Digest() != e.Record.Content {
				t.Errorf("%s: content %d does not match its record", r.ID, e.Record.Seq)
			}
			records = append(records, e.Record)
		}
		check(t, attest.VerifyChain(records, sampleKey().Public().(ed25519.PublicKey)))
		if !r.Sealed {
			waiting = records[len(records)-1].Head()
		}
		values, err := s.Values(ctx, r.ID, ledger.ValueFilter{})
		check(t, err)
		requests, err := s.Requests(ctx, ledger.RequestFilter{Run: r.ID})
		check(t, err)
		claim, _, err := s.Claimed(ctx, r.ID, 0)
		check(t, err)
		got = append(got, fmt.Sprintf("%s %s %d erased=%v key=%q values=%q requests=%d result=%q",
			r.ID, r.Status, r.Next, r.Erased, r.Key, values, len(requests), claim.Result))
	}
	want := []string{
		`waiting waiting 2 erased=false key="key of waiting" values=[{"[EMAIL_0a1b2c3d]" "EMAIL" "digest" "box"}] requests=1 result="paid"`,
		`sealed completed 3 erased=false key="key of sealed" values=[{"[EMAIL_0a1b2c3d]" "EMAIL" "digest" "box"}] requests=0 result="paid"`,
		`erased completed 4 erased=true key="" values=[] requests=0 result=""`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatal(diff)
	}

	if claim, err := s.Claim(ctx, batch(&waiting, "call", `1`), 1); err != nil || claim.First {
		t.Fatalf("a call that was claimed and never settled gives %+v, %v", claim, err)
	}
	check(t, s.Append(ctx, batch(&waiting, attest.KindSeal, `{}`)))
	hashes := tlog.HashReaderFunc(func(places []int64) ([]tlog.Hash, error) { return s.LogHashes(ctx, places) })
	oldRoot, err := tlog.ParseHash("umC9sL0VQ1x64GH+jM3AnITH7X1bYtElN9UnG30I50A=")
	check(t, err)
	root, err := tlog.TreeHash(3, hashes)
	check(t, err)
	proof, err := tlog.ProveTree(3, 2, hashes)
	check(t, err)
	check(t, tlog.CheckTree(proof, 3, root, 2, oldRoot))
}
