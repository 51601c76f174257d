package attest_test

import (
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gowebpki/jcs"
	"pgregory.net/rapid"

	"github.com/paraph-go/paraph/attest"
)

func init() { _ = flag.Set("rapid.seed", "1") } // rapid defines the flag

func TestHashIsOverRFC8785(t *testing.T) {
	// These runes are escaped specially, or sort differently in UTF-8 and UTF-16.
	text := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("a\x00\b\t\n\f\r\x1f\x7f\"\\/<\u2028\ue000\uff5e\ufffd😀"))))
	rapid.Check(t, func(t *rapid.T) {
		r := attest.Record{
			Run: text.Draw(t, "run"), Seq: rapid.Int64Range(0, 1<<53-1).Draw(t, "seq"), Time: text.Draw(t, "time"),
			Kind: text.Draw(t, "kind"), Labels: rapid.MapOf(text, text).Draw(t, "labels"),
			Prev: text.Draw(t, "prev"), Content: text.Draw(t, "content"),
		}
		canonical := must(jcs.Transform(must(json.Marshal(r))))
		r.Key, r.Sig = "outside", "the hash"
		if want := fmt.Sprintf("%x", sha256.Sum256(append([]byte("paraph/1/record\x00"), canonical...))); r.Hash() != want {
			t.Fatalf("the hash is not that of %s", canonical)
		}
	})
}

func TestSaltAndDataCannotTradeBytes(t *testing.T) {
	if (attest.Content{Salt: "a1", Data: "23"}).Digest() == (attest.Content{Salt: "a", Data: "123"}).Digest() {
		t.Error("two contents share a digest")
	}
}

func TestTheDocumentedExampleIsRight(t *testing.T) {
	head := attest.Head{Run: "r"}
	r := head.Append(epoch, "note", map[string]string{"node": "a"}, attest.Content{Salt: "00", Data: "{}"})
	page := string(must(os.ReadFile("../docs/capsule.md")))
	for _, want := range []string{string(must(jcs.Transform(must(json.Marshal(r))))), r.Hash()} {
		if !strings.Contains(page, want) {
			t.Errorf("docs/capsule.md lacks %s", want)
		}
	}
}

func TestAppendKeepsTimeInOrderAndOwnsItsLabels(t *testing.T) {
	head, labels := attest.Head{Run: "r"}, map[string]string{"node": "a"}
	r := head.Append(epoch.Add(1999*time.Microsecond).In(time.FixedZone("", 3600)), "note", labels, attest.Content{})
	labels["node"] = "b"
	if r.Time != "2026-01-31T09:30:00.001Z" || !r.At().Equal(epoch.Add(time.Millisecond)) || r.Head() != head {
		t.Errorf("got %+v under head %+v", r, head)
	}
	if next := head.Append(epoch.Add(-time.Hour), "note", nil, attest.Content{}); next.Time != r.Time {
		t.Errorf("a slow clock gave the time %s after %s", next.Time, r.Time)
	}
}

func TestVerifyChain(t *testing.T) {
	records := erasedRun().Records
	for n, want := range []int{0, 0, 0, -1, 3, -1, -1} {
		if err := attest.VerifyChain(records[:n], first.PublicKey()); blamed(err) != want || (err == nil) != (want < 0) {
			t.Errorf("%d records: got %v, want record %d named", n, err, want)
		}
	}
	if err := attest.VerifyChain(records, second.PublicKey()); blamed(err) != 2 {
		t.Errorf("with another key: got %v", err)
	}
}

func TestOpenChain(t *testing.T) {
	for name, want := range map[string]struct {
		verdict string
		signed  int64
	}{"open": {"open", 3}, "sealed": {"sealed", 5}, "erased": {"erased", 6}} {
		s := everyEnding[name]()
		e, err := attest.OpenChain(s.Records, s.ledgerContents(), first.PublicKey())
		if verdict(e, err) != want.verdict || e.Signed != want.signed || e.Content(s.Records[1]) != s.ledgerContents()[1] {
			t.Errorf("%s: got %+v, %v", name, e, err)
		}
	}

	s := sealedRun()
	changed, blank := s.ledgerContents(), s.ledgerContents()
	changed[1].Data, blank[3] = `"other"`, attest.Content{}
	for name, c := range map[string]struct {
		records  []attest.Record
		contents []attest.Content
		want     int
	}{
		"a changed content":         {s.Records, changed, 1},
		"a blank content":           {s.Records, blank, 3},
		"too few contents":          {s.Records, s.ledgerContents()[:2], 2},
		"too many contents":         {s.Records[:4], s.ledgerContents(), 4},
		"erasure with no tombstone": {s.Records, nil, 0},
		"contents left by erasure":  {erasedRun().Records, s.ledgerContents(), 5},
		"a missing first record":    {s.Records[1:], s.ledgerContents()[1:], 0},
		"no records":                {nil, nil, 0},
	} {
		if e, err := attest.OpenChain(c.records, c.contents, first.PublicKey()); e != nil || blamed(err) != c.want {
			t.Errorf("%s: got %v, want record %d named", name, err, c.want)
		}
	}
}
