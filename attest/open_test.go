package attest_test

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/paraph-go/paraph/attest"
)

func TestOpenReturnsWhatWasWritten(t *testing.T) {
	s := revealedRun()
	want := &attest.Evidence{
		Run: "run-1", Records: s.Records, Contents: s.Contents, Values: vault, Signed: 5, Sealed: true,
		Seal: attest.Seal{Status: "completed", Attached: []string{largeValue}, Values: map[string]string{
			largeValue: vault[largeValue].Digest(), privateValue: vault[privateValue].Digest(),
		}},
		Checkpoint: must(attest.OpenCheckpoint([]byte(s.Proof.Checkpoint), first.PublicKey())), LogIndex: s.Proof.Index,
	}
	capsule := s.bytes()
	crlf := bytes.ReplaceAll(capsule, []byte("\n"), []byte("\r\n"))
	for name, saved := range map[string][]byte{
		"as written": capsule,
		"sorted":     sortedKeys(capsule),
		"BOM, CRLF":  append([]byte("\ufeff"), crlf...),
		"UTF-16LE":   must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(crlf)),
		"UTF-16BE":   must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().Bytes(crlf)),
	} {
		got, err := attest.Open(iotest.OneByteReader(bytes.NewReader(saved)), second.PublicKey(), first.PublicKey(), first.PublicKey())
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Fatalf("%s: %v\n%s", name, err, diff)
		}
		if data := got.Content(got.Records[0]).Data; data != `{"order":9007199254740993}` {
			t.Errorf("%s: the first content is %s", name, data)
		}
	}
	if e := must(open(erasedRun().bytes())); !e.Sealed || !e.Erased || e.Seal.Status != "completed" || e.Checkpoint != want.Checkpoint {
		t.Errorf("an erased run gives %+v", e)
	}
}

func TestAnyRunSurvivesTheRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newSample(rapid.StringN(1, 20, -1).Draw(t, "run"), first)
		for range rapid.IntRange(0, 5).Draw(t, "records") {
			s.add(rapid.SampledFrom([]string{"note", attest.KindDecision}).Draw(t, "kind"), rapid.String().Draw(t, "data"),
				rapid.MapOfN(rapid.String(), rapid.String(), 0, 4).Draw(t, "labels"))
		}
		size := rapid.Int64Range(1, 40).Draw(t, "size")
		e, err := open(s.seal().prove(rapid.Int64Range(0, size-1).Draw(t, "index"), size).bytes())
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(s.Records, e.Records) + cmp.Diff(s.Contents, e.Contents); diff != "" {
			t.Fatal(diff)
		}
	})
}

// endless repeats its text for ever, so only a limit can end a read of it.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(b []byte) (int, error) {
	n := copy(b, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}

func TestUnreadableInput(t *testing.T) {
	const start = `{"format":"paraph-capsule/1","records":[`
	forever := func(prefix, text string) io.Reader {
		return io.MultiReader(strings.NewReader(prefix), &endless{text: strings.Repeat(text, 1000)})
	}
	huge := must(os.Create(filepath.Join(t.TempDir(), "sparse")))
	t.Cleanup(func() { must(0, huge.Close()) })
	must(0, huge.Truncate(2<<30+1))

	for _, c := range []struct {
		want  string
		input io.Reader
	}{
		{"empty or cut short", strings.NewReader("")},
		{"not valid JSON at byte 1", strings.NewReader("name: hunter2")},
		{"not valid JSON", strings.NewReader(start + "\"hunter2\xff\"]}")},
		{"not valid JSON", strings.NewReader(start + "]} hunter2")},
		{"not a capsule", strings.NewReader(`"hunter2"`)},
		{"not a capsule", forever("[", "1,")},
		{"unknown format", forever(`{"format":"paraph-capsule/2","records":[`, "1,")},
		{"nests deeper", forever(start, "[")},
		{"limit of 2000000", forever(start, "0,")},
		{"limit of 2 GiB", huge},
		{"disk fell out", io.MultiReader(strings.NewReader(start), iotest.ErrReader(errors.New("disk fell out")))},
	} {
		_, err := attest.Open(c.input, first.PublicKey())
		if !errors.Is(err, attest.ErrUnreadable) || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want ErrUnreadable with %q and nothing of the input", err, c.want)
		}
	}
}

func TestNoKeyNoVerdict(t *testing.T) {
	s := sealedRun()
	for _, keys := range [][]ed25519.PublicKey{nil, {nil}, {first.PublicKey(), first.PublicKey()[:31]}} {
		_, capsuleErr := attest.Open(bytes.NewReader(s.bytes()), keys...)
		_, chainErr := attest.OpenChain(s.Records, s.ledgerContents(), keys...)
		_, checkpointErr := attest.OpenCheckpoint([]byte(s.Proof.Checkpoint), keys...)
		for i, err := range []error{capsuleErr, chainErr, checkpointErr, attest.VerifyChain(s.Records, keys...)} {
			if !errors.Is(err, attest.ErrNoKey) {
				t.Errorf("check %d with keys %v: got %v", i, keys, err)
			}
		}
	}
}

func TestWriteToCountsBytesAndRefusesWhatIsNotText(t *testing.T) {
	var b bytes.Buffer
	if n, err := sealedRun().WriteTo(&b); err != nil || n != int64(b.Len()) {
		t.Errorf("got %d, %v for %d bytes", n, err, b.Len())
	}
	if _, err := newSample("r", first).add("note", "\"\xff\"", nil).WriteTo(io.Discard); err == nil {
		t.Error("wrote a content that would not verify once read back")
	}
}

// FuzzOpen holds that whatever verifies is one of the runs that were signed.
func FuzzOpen(f *testing.F) {
	signed := map[string]bool{}
	identity := func(e *attest.Evidence) string { return fmt.Sprintf("%#v %#v", e.Records, e.Contents) }
	for _, r := range recipes() {
		f.Add(r.capsule)
		if e, err := open(r.capsule); err == nil {
			signed[identity(e)] = true
		}
	}
	f.Fuzz(func(t *testing.T, capsule []byte) {
		e, err := open(capsule)
		if (e == nil) == (err == nil) || err == nil && !signed[identity(e)] {
			t.Fatalf("got %+v, %v", e, err)
		}
	})
}

func BenchmarkOpen(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			s := newSample("run-1", first)
			for i := range n - 1 {
				kind := "model"
				if i%20 == 0 {
					kind = attest.KindDecision
				}
				s.add(kind, `{"text":"`+strings.Repeat("some words. ", 20)+`"}`, map[string]string{"node": "assistant"})
			}
			capsule := s.seal().bytes()
			b.SetBytes(int64(len(capsule)))
			var e *attest.Evidence
			for b.Loop() {
				e = must(open(capsule))
			}
			with := liveHeap()
			runtime.KeepAlive(e)
			b.ReportMetric((with-liveHeap())/1e6, "MB-held")
			runtime.KeepAlive(s)
			runtime.KeepAlive(capsule)
		})
	}
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
