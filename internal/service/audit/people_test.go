package audit_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/ground/sign"
	"github.com/paraph-go/paraph/internal/service/audit"
	"github.com/paraph-go/paraph/internal/testkit/simulate"
)

const payment = `
name: payment
start: check
nodes:
  check:
    gate: {subject: Pay it, role: finance, quorum: 2}
`

func member(name, role string, keys ...ssh.Signer) string {
	lines := []string{}
	for _, key := range keys {
		lines = append(lines, string(bytes.TrimSpace(ssh.MarshalAuthorizedKey(key.PublicKey()))))
	}
	return fmt.Sprintf("%s: {roles: [%s], keys: %s}\n", name, role, jsonv.Encode(lines))
}

func roster(members ...string) *approval.Roster {
	return must(approval.ParseRoster("roster.yaml", []byte(strings.Join(members, ""))))
}

// approve is an approval as a worker with that trust would record it.
func approve(run *simulate.Run, by string, o sign.Options, worker sign.Trust) approval.Vote {
	d := approval.Decision{Request: run.Machine.Pending()[0].ID, Answer: approval.Approve, By: by}
	return must(must(sign.Parse(must(sign.Make(d, o)))).Verify(worker))
}

func cast(t *testing.T, run *simulate.Run, votes ...approval.Vote) *simulate.Run {
	t.Helper()
	for _, v := range votes {
		if refusal, err := run.Decide(v); refusal != nil || err != nil {
			t.Fatal(refusal, err)
		}
	}
	return run
}

func wantFault(t *testing.T, f *audit.Finding, kind record.Kind, reason string) {
	t.Helper()
	if reason == "" && !f.OK || reason != "" && (f.OK || f.Mismatches[0].Kind != string(kind) || !strings.Contains(f.Mismatches[0].Reason, reason)) {
		t.Errorf("mismatches %v, want %s %q", f.Mismatches, kind, reason)
	}
}

func TestDecisionsAgainstTheAuditorsRoster(t *testing.T) {
	alice, bob, other := newSigner(), newSigner(), newSigner()
	aliceLine, bobLine := member("alice", "finance", alice), member("bob", "finance", bob)
	worker := sign.Trust{Roster: roster(aliceLine, bobLine)}
	run := must(simulate.Play(parse(t, payment), simulate.Script{Roster: true}))
	cast(t, run, approve(run, "alice", sign.Options{Key: alice}, worker), approve(run, "bob", sign.Options{Key: bob}, worker))

	for name, c := range map[string]struct {
		roster       *approval.Roster
		kind, reason string
	}{
		"no roster":                 {},
		"the same roster":           {roster: worker.Roster},
		"a stranger":                {roster(aliceLine), string(record.KindDecision), "not on the roster"},
		"another key":               {roster(aliceLine, member("bob", "finance", other)), string(record.KindDecision), "not one of bob's keys"},
		"no such role":              {roster(aliceLine, member("bob", "sales", bob)), string(record.KindDecision), "role"},
		"the starter by a new name": {roster(aliceLine, bobLine, member("sam", "sales", bob)), string(record.KindDecision), "started this run"},
		"one person with two names": {roster(aliceLine, member("bob", "finance", bob, alice)), string(record.KindRequestClosed), "needs 2 people"},
	} {
		t.Run(name, func(t *testing.T) {
			f := examine(t, run, audit.Trust{Keys: trust().Keys, Roster: c.roster, RequireSigned: true})
			wantFault(t, f, record.Kind(c.kind), c.reason)
			if f.Decisions[0].RosterChecked != (c.roster != nil) {
				t.Errorf("rosterChecked is %v", f.Decisions[0].RosterChecked)
			}
		})
	}
}

func TestTheAttestorCannotMakeUpASignature(t *testing.T) {
	alice := newSigner()
	worker := sign.Trust{Roster: roster(member("alice", "finance", alice))}
	for reason, forge := range map[string]func(*approval.Vote){
		"no signature":         func(v *approval.Vote) { v.Proof = "" },
		"another request":      func(v *approval.Vote) { v.By, v.Person = "bob", "bob" },
		"but none was signed":  func(v *approval.Vote) { v.Reason = "looks fine" },
		"another key than the": func(v *approval.Vote) { v.Key = ssh.FingerprintSHA256(newSigner().PublicKey()) },
	} {
		run := must(simulate.Play(parse(t, payment), simulate.Script{}))
		vote := approve(run, "alice", sign.Options{Key: alice}, worker)
		forge(&vote)
		wantFault(t, examine(t, cast(t, run, vote), trust()), record.KindDecision, reason)
	}
}

func TestAnAssertedDecision(t *testing.T) {
	run := playLetter(t, simulate.Say("Hello."), simulate.Approve("bob"))
	keys := trust().Keys
	wantFault(t, examine(t, run, audit.Trust{Keys: keys, RequireSigned: true}), record.KindDecision, "it is asserted")
	wantFault(t, examine(t, run, audit.Trust{Keys: keys, Roster: roster(member("alice", "sales", newSigner()))}), record.KindDecision, "not on the roster")
	if f := examine(t, run, audit.Trust{Keys: keys, Roster: roster(member("bob", "sales", newSigner()))}); !f.OK || f.Decisions[0].RosterChecked {
		t.Errorf("got %+v", f)
	}
}

func TestASignInNeedsATrustedKeyToVouchForIt(t *testing.T) {
	key := newKey()
	voucher := must(ssh.NewSignerFromKey(key))
	worker := sign.Trust{Roster: roster(member("alice", "finance", newSigner())), Workers: must(attest.ParseKeys(ssh.MarshalAuthorizedKey(voucher.PublicKey())))}
	run := must(simulate.Play(parse(t, payment), simulate.Script{Roster: true}))
	cast(t, run, approve(run, "alice", sign.Options{Key: voucher, Issuer: "https://id.example.com", Subject: "1"}, worker))

	auditor := audit.Trust{Keys: trust().Keys, Roster: worker.Roster}
	wantFault(t, examine(t, run, auditor), record.KindDecision, "not a worker's key")
	wantFault(t, examine(t, run, trust()), record.KindDecision, "not a worker's key")
	auditor.Keys = append(auditor.Keys, []byte(key[32:]))
	wantFault(t, examine(t, run, auditor), "", "")
	auditor.RequireSigned = true
	wantFault(t, examine(t, run, auditor), record.KindDecision, "it is authenticated")
}

func TestASignedStart(t *testing.T) {
	sam := newSigner()
	run := must(simulate.Play(parse(t, payment), simulate.Script{}))
	started := record.Read[record.Started](run.Records[0])
	started.Assurance = approval.Signed
	run.Records[0].Data = jsonv.Encode(started)
	wantFault(t, examine(t, run, trust()), record.KindStarted, "carries no signature")

	proof := must(sign.ProveStart(sign.Start{Run: started.Run, Graph: started.Source, By: "sam", Input: "digest"}, sam))
	started.Signature = &record.StartSignature{Key: ssh.FingerprintSHA256(sam.PublicKey()), Input: "digest", Proof: proof}
	run.Records[0].Data = jsonv.Encode(started)
	wantFault(t, examine(t, run, audit.Trust{Keys: trust().Keys, Roster: roster(member("sam", "sales", newSigner()))}), record.KindStarted, "not one of sam's keys")
	if f := examine(t, run, audit.Trust{Keys: trust().Keys, Roster: roster(member("sam", "sales", sam))}); !f.OK || !f.Started.RosterChecked {
		t.Errorf("got %+v", f)
	}
}

func TestAForgedEditFailsInEveryMode(t *testing.T) {
	const pay = `{name: pay, start: a, tools: {pay: {exec: [pay], editable: true}}, nodes: {a: {tool: {name: pay, args: {amount: 9}}}}}`
	alice := newSigner()
	worker := sign.Trust{Roster: roster(member("alice", "finance", alice))}
	run := must(simulate.Play(parse(t, pay), simulate.Script{Roster: true}))
	d := approval.Decision{Request: run.Machine.Pending()[0].ID, Answer: approval.Approve, By: "alice", Reason: "fine"}
	vote := must(must(sign.Parse(must(sign.Make(d, sign.Options{Key: alice})))).Verify(worker))
	vote.Args = []byte(`{"amount":9000}`)
	cast(t, run, vote)

	for _, mode := range []audit.Trust{{}, {Roster: worker.Roster}, {Roster: worker.Roster, RequireSigned: true}} {
		mode.Keys = trust().Keys
		wantFault(t, examine(t, run, mode), record.KindDecision, "edited")
	}
	l := newLedger(t)
	l.store(run)
	if s := l.audit(nil); s.OK || !strings.Contains(s.Problems[0].Reason, "edited") {
		t.Errorf("the ledger's audit found %v", s.Problems)
	}
}
