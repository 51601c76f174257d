package attest_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/paraph-go/paraph/attest"
)

const (
	origin       = "example.com/ledger"
	largeValue   = "[LARGE_0a1b2c3d]"
	privateValue = "[EMAIL_7f3a9c21]"
)

var (
	epoch = time.Date(2026, 1, 31, 9, 30, 0, 0, time.UTC)

	first    = must(attest.NewAttestor(keyFrom("first")))
	second   = must(attest.NewAttestor(keyFrom("second")))
	stranger = must(attest.NewAttestor(keyFrom("stranger")))

	vault = map[string]attest.Content{
		largeValue:   {Salt: "a1", Data: `"a long page"`},
		privateValue: {Salt: "a2", Data: `"ann@example.com"`},
	}
)

func keyFrom(phrase string) ed25519.PrivateKey {
	seed := sha256.Sum256([]byte("paraph capsule vectors: " + phrase))
	return ed25519.NewKeyFromSeed(seed[:])
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A sample builds a capsule step by step, as a worker does. It signs whatever
// it is told to, so it can also make what no honest worker would.
type sample struct {
	attest.Capsule
	end attest.Head
	by  *attest.Attestor
}

func newSample(run string, by *attest.Attestor) *sample {
	return &sample{attest.Capsule{Contents: map[string]attest.Content{}}, attest.Head{Run: run}, by}
}

func (s *sample) add(kind, data string, labels map[string]string) *sample {
	c := attest.Content{Salt: fmt.Sprint(s.end.Run, s.end.Next), Data: data}
	r := s.end.Append(epoch.Add(time.Duration(s.end.Next)*time.Second), kind, labels, c)
	if r.NeedsSignature() {
		must(0, s.by.Sign(&r))
	}
	s.Records, s.Contents[r.Content] = append(s.Records, r), c
	return s
}

// steps adds records 0 to 3, of which 2 is a decision.
func (s *sample) steps() *sample {
	return s.add("start", `{"order":9007199254740993}`, map[string]string{"graph": "refund"}).
		add("ask", `"Refund €5 to `+privateValue+`? <é😀>"`, nil).
		add(attest.KindDecision, `{"by":"bob"}`, map[string]string{"request": "q1"}).
		add("result", `"`+largeValue+`"`, nil)
}

func (s *sample) seal() *sample {
	seal := attest.Seal{Status: "completed", Values: map[string]string{}, Attached: []string{largeValue}}
	for name, value := range vault {
		seal.Values[name] = value.Digest()
	}
	s.Values = map[string]attest.Content{largeValue: vault[largeValue]}
	return s.add(attest.KindSeal, string(must(json.Marshal(seal))), map[string]string{"status": "completed"}).prove(2, 5)
}

// prove puts the last record at index in a log of the given size.
func (s *sample) prove(index, size int64) *sample {
	var stored []tlog.Hash
	log := tlog.HashReaderFunc(func(indexes []int64) (hashes []tlog.Hash, _ error) {
		for _, i := range indexes {
			hashes = append(hashes, stored[i])
		}
		return hashes, nil
	})
	for i := range size {
		leaf := fmt.Append(nil, "another run ", i)
		if i == index {
			leaf = attest.Leaf(s.last())
		}
		stored = append(stored, must(tlog.StoredHashes(i, leaf, log))...)
	}
	head := attest.Checkpoint{Origin: origin, Size: size, Root: must(tlog.TreeHash(size, log))}
	s.Proof = &attest.Proof{Index: index, Checkpoint: must(s.by.SignCheckpoint(head))}
	for _, h := range must(tlog.ProveRecord(size, index, log)) {
		s.Proof.Hashes = append(s.Proof.Hashes, h.String())
	}
	return s
}

func (s *sample) erase() *sample {
	s.add(attest.KindErased, `{}`, map[string]string{"by": "carol"})
	s.Contents, s.Values = nil, nil
	return s
}

func (s *sample) signHead() *sample {
	s.Head = must(s.by.SignHead(s.last()))
	return s
}

func (s *sample) with(change func(*sample)) *sample {
	change(s)
	return s
}

func (s *sample) last() attest.Record { return s.Records[len(s.Records)-1] }

func (s *sample) ledgerContents() (contents []attest.Content) {
	for _, r := range s.Records {
		contents = append(contents, s.Contents[r.Content])
	}
	return contents
}

func (s *sample) bytes() []byte {
	var b bytes.Buffer
	must(s.WriteTo(&b))
	return b.Bytes()
}

func sealedRun() *sample   { return newSample("run-1", first).steps().seal() }
func openRun() *sample     { return newSample("run-1", first).steps().signHead() }
func erasedRun() *sample   { return sealedRun().erase() }
func revealedRun() *sample { return sealedRun().with(func(s *sample) { s.Values = vault }) }

// shortRun has a seal for its only record, in a log of one.
func shortRun() *sample {
	return newSample("run-1", first).add(attest.KindSeal, `{"status":"failed"}`, map[string]string{"status": "failed"}).prove(0, 1)
}

var everyEnding = map[string]func() *sample{"sealed": sealedRun, "open": openRun, "erased": erasedRun, "revealed": revealedRun, "short": shortRun}

func open(capsule []byte) (*attest.Evidence, error) {
	return attest.Open(bytes.NewReader(capsule), first.PublicKey())
}

func verdict(e *attest.Evidence, err error) string {
	switch {
	case errors.Is(err, attest.ErrUnreadable), errors.Is(err, attest.ErrNoKey):
		return "unreadable"
	case err != nil:
		return "failed"
	case e.Erased:
		return "erased"
	case e.Sealed:
		return "sealed"
	}
	return "open"
}

// blamed returns the record that err names, or -1.
func blamed(err error) int {
	if bad, ok := errors.AsType[*attest.RecordError](err); ok {
		return int(bad.Seq)
	}
	return -1
}

// wantFailure checks that a capsule fails at one of the given records, or anywhere if none is given.
func wantFailure(t *testing.T, change string, capsule []byte, records ...int) {
	t.Helper()
	e, err := open(capsule)
	if got := verdict(e, err); got != "failed" || e != nil {
		t.Errorf("%s: verdict %s (%v), want failed", change, got, err)
	} else if len(records) > 0 && !slices.Contains(records, blamed(err)) {
		t.Errorf("%s: got %q, want record %v named", change, err, records)
	}
}
