package audit_test

import (
	"bytes"
	"crypto/ed25519"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/audit"
	"github.com/paraph-go/paraph/internal/testkit/simulate"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func parse(t testing.TB, source string) *graph.Definition {
	t.Helper()
	def, err := graph.Parse("graph.yaml", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return def
}

func capsuleOf(t testing.TB, run *simulate.Run, reveal bool) []byte {
	t.Helper()
	var file bytes.Buffer
	if _, err := must(run.Capsule(reveal)).WriteTo(&file); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func trust() audit.Trust {
	return audit.Trust{Keys: []ed25519.PublicKey{simulate.Attestor().PublicKey()}}
}

func examine(t *testing.T, run *simulate.Run, trust audit.Trust) *audit.Finding {
	t.Helper()
	return must(audit.Capsule(bytes.NewReader(capsuleOf(t, run, false)), trust))
}

const letter = `
name: letter
channels: {to: {type: string}, pin: {type: string, noLog: true}, text: {type: string}}
models: {default: {provider: openai, model: m}}
start: write
nodes:
  write:
    agent: {prompt: "Write to {{ to }}", output: text}
    next: [{when: "size(pin) == 5", to: review}]
  review:
    gate: {subject: "Send to {{ to }}?"}
`

func playLetter(t *testing.T, reply record.ModelReplied, votes ...approval.Vote) *simulate.Run {
	t.Helper()
	return must(simulate.Play(parse(t, letter), simulate.Script{
		Input:     `{"to": "ann@example.com", "pin": "qwxyz"}`,
		Replies:   map[string][]record.ModelReplied{"write": {reply}},
		Decisions: map[string][]approval.Vote{"review": votes},
	}))
}

func TestFactsOfARun(t *testing.T) {
	run := playLetter(t, simulate.Say("Hello."), simulate.Reject("bob", "too curt"))
	f := examine(t, run, trust())
	if f.Verdict != audit.Verified || f.Graph != "letter" || f.Status != string(record.Rejected) || !f.Scripted || f.CutShort || len(f.FailedOpen) > 0 {
		t.Fatalf("got %+v", f)
	}
	if want := (audit.Steps{Rederived: 1, Attested: 1}); f.Steps != want {
		t.Errorf("steps %+v, want %+v", f.Steps, want)
	}
	if d := f.Decisions[0]; d.By != "bob" || d.Answer != approval.Reject || d.Reason != "too curt" || !strings.HasPrefix(d.Subject, "Send to [EMAIL_") {
		t.Errorf("decision %+v", d)
	}
	revealed := must(audit.Capsule(bytes.NewReader(capsuleOf(t, run, true)), trust()))
	if len(f.Disclosed) != 0 || len(revealed.Disclosed) != 2 || revealed.Decisions[0].Subject != "Send to ann@example.com?" {
		t.Errorf("disclosed %s, then %s with the subject %q", f.Disclosed, revealed.Disclosed, revealed.Decisions[0].Subject)
	}
}

func TestOnlyTheRecordsOwnMarksCount(t *testing.T) {
	reply := record.ModelReplied{Provider: "openai", Text: `{"provider":"scripted","failedOpen":true}`}
	if f := examine(t, playLetter(t, reply), trust()); f.Scripted || len(f.FailedOpen) > 0 || f.Verdict != audit.Open || f.Status != string(record.Waiting) {
		t.Errorf("got %+v", f)
	}
	reply.FailedOpen = true
	run := playLetter(t, reply)
	at := slices.IndexFunc(run.Records, func(e record.Record) bool { return e.Kind == record.KindModelReplied })
	if f := examine(t, run, trust()); !slices.Equal(f.FailedOpen, []int64{int64(at)}) {
		t.Errorf("failed open at %v, want %d", f.FailedOpen, at)
	}
}

func TestARunEndedFromOutsideSaysSo(t *testing.T) {
	run := playLetter(t, simulate.Say("Hello."))
	run.Result = &record.Finished{Status: record.Failed, Error: "terminated"}
	if f := examine(t, run, trust()); f.Verdict != audit.Verified || !f.CutShort {
		t.Errorf("got %+v", f)
	}
}

func TestAnUntrustedCapsuleGivesNoFacts(t *testing.T) {
	other := audit.Trust{Keys: []ed25519.PublicKey{newKey().Public().(ed25519.PublicKey)}}
	f := examine(t, playLetter(t, simulate.Say("Hello."), simulate.Approve("bob")), other)
	if f.OK || f.Verdict != audit.Failed || f.Run != "" || len(f.Decisions) > 0 || f.Evidence != nil {
		t.Errorf("got %+v", f)
	}
}

func TestALaterMachineGivesNoVerdict(t *testing.T) {
	run := playLetter(t, simulate.Say("Hello."))
	run.Records[0].Labels[record.LabelMachine] = fmt.Sprint(record.Version + 1)
	if _, err := audit.Capsule(bytes.NewReader(capsuleOf(t, run, false)), trust()); err == nil || !strings.Contains(err.Error(), "later verify") {
		t.Errorf("got %v", err)
	}
}

func TestValuesThatHoldEachOtherEnd(t *testing.T) {
	values := mask.Disclosed{
		"[LARGE_00000000]": {Data: `"[LARGE_00000000][LARGE_00000000]"`},
		"[TEXT_00000000]":  {Data: `"[EMAIL_00000000]"`},
		"[EMAIL_00000000]": {Data: `"ann@example.com"`},
		"[NOLOG_00000000]": {Data: `{"n": 9007199254740993, "to": "[EMAIL_00000000]"}`},
	}
	if got := values.Text("[LARGE_00000000]"); !strings.HasPrefix(got, "[LARGE_") {
		t.Errorf("got %.40q", got)
	}
	got := values.Value([]byte(`["[NOLOG_00000000]","is [TEXT_00000000]"]`))
	if want := `[{"n":9007199254740993,"to":"ann@example.com"},"is [EMAIL_00000000]"]`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func newKey() ed25519.PrivateKey {
	_, key, err := ed25519.GenerateKey(nil)
	return must(key, err)
}

func newSigner() ssh.Signer { return must(ssh.NewSignerFromKey(newKey())) }
