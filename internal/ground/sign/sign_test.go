package sign

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/crypto/nacl/box"
	"golang.org/x/crypto/ssh"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

var (
	request = approval.Request{Run: "run", Call: 1}.Identify("")
	another = approval.Request{Run: "run", Call: 2}.Identify("")
	alice   = keyFor("alice")
	mallory = keyFor("mallory")
	worker  = keyFor("worker")
	yes     = approval.Decision{Request: request, Answer: approval.Approve, By: "alice"}
	edited  = approval.Decision{Request: request, Answer: approval.Approve, By: "alice", Reason: "SENSITIVE", Args: json.RawMessage(`{"id":9007199254740993}`)}
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func keyFor(phrase string) ssh.Signer {
	seed := sha256.Sum256([]byte(phrase))
	return must(ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(seed[:])))
}

func rosterOf(name string, key ssh.PublicKey) *approval.Roster {
	return must(approval.ParseRoster("roster", fmt.Appendf(nil, "%s: {roles: [finance], keys: [%q]}\nkim: {}", name, ssh.MarshalAuthorizedKey(key))))
}

// trusted returns a worker's trust, and the function that seals to that worker.
func trusted() (Trust, func([]byte) ([]byte, error)) {
	public, private, err := box.GenerateKey(rand.Reader)
	if err != nil {
		panic(err)
	}
	open := func(sealed []byte) ([]byte, error) {
		if plain, ok := box.OpenAnonymous(nil, sealed, public, private); ok {
			return plain, nil
		}
		return nil, errors.New("cannot open")
	}
	return Trust{Roster: rosterOf("alice", alice.PublicKey()), Workers: must(attest.ParseKeys(ssh.MarshalAuthorizedKey(worker.PublicKey()))), Open: open},
		func(plain []byte) ([]byte, error) { return box.SealAnonymous(nil, plain, public, rand.Reader) }
}

func receive(raw []byte, t Trust) (approval.Vote, error) {
	s, _ := Parse(raw) // Verify repeats Parse's error
	return s.Verify(t)
}

// resend does what tctl does, sorting keys and passing numbers through float64,
// after setting the given keys and values.
func resend(raw []byte, pairs ...string) []byte {
	var fields map[string]any
	if err := json.Unmarshal(raw, &fields); err != nil {
		panic(err)
	}
	for i := 0; i < len(pairs); i += 2 {
		fields[pairs[i]] = pairs[i+1]
	}
	return jsonv.Encode(fields)
}

func signedParts(raw []byte) []string {
	var w payload
	if err := json.Unmarshal(raw, &w); err != nil {
		panic(err)
	}
	return strings.Split(w.Signed, ".")
}

func TestEveryFormSurvivesTctl(t *testing.T) {
	listed, seal := trusted()
	open := Trust{Open: listed.Open}
	for name, c := range map[string]struct {
		options Options
		trust   Trust
		want    approval.Assurance
	}{
		"plain":             {Options{}, open, approval.Asserted},
		"sealed":            {Options{Seal: seal}, open, approval.Asserted},
		"signed, no roster": {Options{Key: mallory}, open, approval.Asserted},
		"signed":            {Options{Key: alice}, listed, approval.Signed},
		"signed and sealed": {Options{Key: alice, Seal: seal}, listed, approval.Signed},
		"vouched":           {Options{Key: worker, Seal: seal, Issuer: "https://idp.example", Subject: "42"}, listed, approval.Authenticated},
	} {
		for _, d := range []approval.Decision{yes, edited,
			{Request: request, Answer: approval.Reject, By: "alice", Reason: "SENSITIVE <é>\n"},
			{Request: request, Answer: approval.Happened, By: "alice", Result: json.RawMessage(`1.50`)},
		} {
			v, err := receive(resend(must(Make(d, c.options))), c.trust)
			if err != nil || !cmp.Equal(v.Decision, d) || v.Assurance != c.want || v.Issuer != c.options.Issuer || v.Subject != c.options.Subject ||
				(len(v.Roles) == 1) != (c.trust.Roster != nil) || (CheckProof(v, c.trust) == nil) != (c.options.Key != nil) {
				t.Errorf("%s: got %+v, %v", name, v, err)
			}
		}
	}
}

func TestSealedDetailsAndProofsHoldNoReason(t *testing.T) {
	trust, seal := trusted()
	unsealed := must(Make(edited, Options{Key: alice}))
	texts := signedParts(must(Make(edited, Options{Key: alice, Seal: seal})))
	texts = append(texts, strings.Split(must(receive(unsealed, trust)).Proof, ".")...)
	var w payload
	if err := json.Unmarshal(must(Make(edited, Options{Seal: seal})), &w); err != nil || w.Reason != "" || w.Details != "" {
		t.Fatalf("%+v, %v", w, err)
	}
	for _, text := range append(texts, w.Sealed) {
		if bytes.Contains(must(base64.StdEncoding.DecodeString(text)), []byte("SENSITIVE")) {
			t.Errorf("the reason is in %s", text)
		}
	}
	if signedParts(unsealed)[0] == signedParts(must(Make(edited, Options{Key: alice})))[0] {
		t.Error("equal details give equal statements, so a reason can be guessed")
	}
}

func TestTypedByHand(t *testing.T) {
	raw := `{"request":"` + request + `", "decision":"approve", "by":" alice ", "reason":"SENSITIVE", "args":{ "id": 9007199254740993 }, "result":null}`
	if v, err := receive([]byte(raw), Trust{}); err != nil || !cmp.Equal(v.Decision, edited) {
		t.Errorf("got %+v, %v", v, err)
	}
}

func TestMalformed(t *testing.T) {
	plain, signed := must(Make(yes, Options{Nonce: "n1"})), must(Make(yes, Options{Key: alice, Nonce: "n1"}))
	parts := signedParts(must(Make(edited, Options{Key: alice})))
	plus := func(text string) []byte { return []byte("{" + text + "," + string(plain[1:])) }
	for _, c := range []struct {
		raw  []byte
		want string
	}{
		{nil, "not valid JSON"},
		{[]byte(`{SENSITIVE`), "not valid JSON"},
		{[]byte(`["SENSITIVE"]`), "must be a JSON object"},
		{jsonv.Encode(`{"by":"SENSITIVE"}`), "without the outer quotes"},
		{bytes.Repeat([]byte(" "), maxSignal+1), "256 KiB"},
		{plus(`"SENSITIVE":1`), "unknown key"},
		{plus(`"Decision":"reject"`), "unknown key"},
		{plus(`"decision":"reject"`), `"decision" twice`},
		{plus(`"args":{"a":1,"a":2},"decision":"reject"`), `"decision" twice`},
		{plus(`"reason":["SENSITIVE"]`), "must be a string"},
		{resend(plain, "request", "SENSITIVE"), "whole ID"},
		{resend(plain, "decision", "SENSITIVE"), `must be "approve" or "reject"`},
		{resend(plain, "by", " "), "is empty"},
		{resend(plain, "by", "SENSITIVE\u202e"), "invisible"},
		{resend(plain, "by", "SENSITIVE\nsam"), "invisible"},
		{resend(plain, "by", strings.Repeat("SENSITIVE", 30)), "longer than"},
		{resend(plain, "args", "SENSITIVE"), "must be a JSON object"},
		{resend(plain, "sealed", "SENSITIVE!"), "not base64"},
		{resend(plain, "sealed", "AAAA", "reason", "SENSITIVE"), "one way"},
		{resend(plain, "signed", "SENSITIVE"), "copy it whole"},
		{resend(plain, "signed", parts[0]+"."+parts[1][:40]), "cut short"},
		{resend(plain, "signed", parts[0]+"."+parts[1]), "third part"},
		{resend(plain, "signed", strings.Join(signedParts(signed), ".")+"."+parts[2]), "third part"},
		{resend(signed, "request", another), "differs from what was signed"},
		{resend(signed, "decision", "reject"), "differs from what was signed"},
		{resend(signed, "by", "bob"), "differs from what was signed"},
		{resend(signed, "reason", "SENSITIVE"), "would not be signed"},
	} {
		s, err := Parse(c.raw)
		if !errors.Is(err, approval.ErrMalformed) || !strings.Contains(err.Error(), c.want) ||
			strings.Contains(err.Error()+s.Request+s.By+string(s.Answer), "SENSITIVE") {
			t.Errorf("%.100s: got %v, want %q", c.raw, err, c.want)
		}
		if bytes.Contains(c.raw, []byte(`"n1"`)) && s.Nonce != "n1" || bytes.Contains(c.raw, []byte(request)) && s.Request != request {
			t.Errorf("%s: the sender cannot find its refusal in %+v", c.raw, s)
		}
		if _, err := s.Verify(Trust{}); err == nil {
			t.Errorf("%.100s verifies", c.raw)
		}
	}
	huge := yes
	huge.Reason = strings.Repeat("x", maxSignal)
	for _, d := range []approval.Decision{{}, huge, {Request: request, Answer: approval.Approve, By: "alice", Args: []byte("{")}} {
		if _, err := Make(d, Options{}); !errors.Is(err, approval.ErrMalformed) {
			t.Errorf("Make: %v", err)
		}
	}
}

func TestRefused(t *testing.T) {
	trust, seal := trusted()
	_, sealElsewhere := trusted()
	unlisted := Trust{Workers: trust.Workers, Open: trust.Open}
	by := func(name string) approval.Decision {
		return approval.Decision{Request: request, Answer: approval.Approve, By: name}
	}
	vouch := func(key ssh.Signer) Options { return Options{Key: key, Issuer: "idp", Subject: "42"} }
	only := func(parts ...string) []byte { return resend([]byte("{}"), "signed", strings.Join(parts, ".")) }
	one, two := signedParts(must(Make(edited, Options{Key: alice}))), signedParts(must(Make(edited, Options{Key: alice})))
	claim := jsonv.Encode(statement{Request: request, Answer: approval.Approve, By: "alice"})
	for name, c := range map[string]struct {
		raw   []byte
		trust Trust
		want  string
	}{
		"unsigned":                 {must(Make(yes, Options{})), trust, "--key SSHKEY"},
		"someone else's key":       {must(Make(yes, Options{Key: mallory})), trust, "not one of alice's keys"},
		"a worker's key as a name": {must(Make(yes, Options{Key: worker})), trust, "not one of alice's keys"},
		"a stranger":               {must(Make(by("mallory"), Options{Key: mallory})), trust, "not on the roster"},
		"another statement":        {only(one[0], two[1], one[2]), trust, "does not fit"},
		"the same, with no roster": {only(one[0], two[1], one[2]), unlisted, "does not fit"},
		"other details":            {only(one[0], one[1], two[2]), trust, "not the ones that were signed"},
		"another namespace":        {only(must(sign(claim, alice, startNamespace)).String()), trust, "another purpose"},
		"a person vouches":         {must(Make(yes, vouch(alice))), trust, "not a worker's key"},
		"vouched stranger":         {must(Make(by("mallory"), vouch(worker))), trust, "not on the roster"},
		"vouched look-alike":       {must(Make(by("\u212aim"), vouch(worker))), trust, "not on the roster"},
		"vouched, no roster":       {must(Make(yes, vouch(worker))), unlisted, "there is no roster"},
		"moved details":            {resend(must(Make(edited, Options{Seal: seal})), "request", another), unlisted, "another request"},
		"sealed to another key":    {must(Make(edited, Options{Seal: sealElsewhere})), unlisted, "another worker's key"},
		"nothing to open with":     {must(Make(edited, Options{Seal: seal})), Trust{}, "no key here"},
	} {
		if _, err := receive(c.raw, c.trust); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
	if v, err := receive(must(Make(by("KIM"), vouch(worker))), trust); err != nil || v.By != "kim" {
		t.Errorf("a member with no keys signs in: %+v, %v", v, err)
	}
}

func TestStanding(t *testing.T) {
	trust, _ := trusted()
	v := must(receive(must(Make(yes, Options{Key: alice})), trust))
	moved := must(approval.ParseRoster("roster", fmt.Appendf(nil, "alice: {roles: [legal], keys: [%[1]q]}\nsam: {keys: [%[1]q]}", ssh.MarshalAuthorizedKey(alice.PublicKey()))))
	now := must(Standing(v, Trust{Roster: moved}))
	if r := (approval.Request{Kind: approval.KindGate, StartedBy: "sam"}); !cmp.Equal(now.Roles, []string{"legal"}) || !errors.Is(r.Admit(now), approval.ErrSelfApproval) {
		t.Errorf("roles and person were not refreshed: %+v", now)
	}
	if now := must(Standing(v, Trust{})); now.Roles != nil || now.Assurance != approval.Asserted {
		t.Errorf("with the roster gone: %+v", now)
	}
	for _, r := range []*approval.Roster{rosterOf("bob", alice.PublicKey()), rosterOf("alice", mallory.PublicKey())} {
		if _, err := Standing(v, Trust{Roster: r}); !errors.Is(err, approval.ErrNotAllowed) {
			t.Errorf("a removed person or key: %v", err)
		}
	}
	for name, change := range map[string]func(*approval.Vote){
		"request":   func(v *approval.Vote) { v.Request = another },
		"answer":    func(v *approval.Vote) { v.Answer = approval.Reject },
		"name":      func(v *approval.Vote) { v.By = "kim" },
		"args":      func(v *approval.Vote) { v.Args = edited.Args },
		"key":       func(v *approval.Vote) { v.Key = ssh.FingerprintSHA256(mallory.PublicKey()) },
		"assurance": func(v *approval.Vote) { v.Assurance = approval.Authenticated },
		"subject":   func(v *approval.Vote) { v.Subject = "42" },
		"proof":     func(v *approval.Vote) { v.Proof = "" },
	} {
		changed := v
		change(&changed)
		if _, err := Standing(changed, Trust{}); err == nil || CheckProof(changed, Trust{}) == nil {
			t.Errorf("a vote with another %s stands", name)
		}
	}
}

func TestSignatureSaysWhetherItIsAnEdit(t *testing.T) {
	trust, _ := trusted()
	reasoned := yes
	reasoned.Reason = "fine"
	for _, c := range []struct {
		signed   approval.Decision
		recorded []byte
	}{{edited, nil}, {reasoned, edited.Args}} {
		v := must(receive(must(Make(c.signed, Options{Key: alice})), trust))
		if err := CheckProof(v, Trust{}); err != nil {
			t.Error(err)
		}
		if v.Args = c.recorded; CheckProof(v, Trust{}) == nil {
			t.Errorf("signed with the arguments %s, it passes with %s", c.signed.Args, c.recorded)
		}
	}
}

var start = Start{Run: "run", Graph: "refund", By: "alice", Input: "digest"}

func TestStart(t *testing.T) {
	roster, proof := rosterOf("alice", alice.PublicKey()), must(ProveStart(start, alice))
	if key, err := VerifyStart(proof, start, roster); err != nil || key != ssh.FingerprintSHA256(alice.PublicKey()) {
		t.Errorf("got %s, %v", key, err)
	}
	for _, s := range []Start{{"x", "refund", "alice", "digest", ""}, {"run", "x", "alice", "digest", ""}, {"run", "refund", "x", "digest", ""}, {"run", "refund", "alice", "x", ""}} {
		if _, err := VerifyStart(proof, s, nil); !errors.Is(err, approval.ErrNotAllowed) {
			t.Errorf("%v: %v", s, err)
		}
	}
	for _, bad := range []string{"", must(ProveStart(start, mallory)), must(sign(jsonv.Encode(start), alice, decisionNamespace)).String()} {
		if _, err := VerifyStart(bad, start, roster); !errors.Is(err, approval.ErrNotAllowed) {
			t.Errorf("%.20s: %v", bad, err)
		}
	}
}

// Recorded proofs must verify for good, so this sample is never regenerated.
func TestFrozenSample(t *testing.T) {
	var sample struct {
		Signed, Vouched, Encoded json.RawMessage
		Start                    string
	}
	if err := json.Unmarshal(must(os.ReadFile("testdata/v1.json")), &sample); err != nil {
		t.Fatal(err)
	}
	trust, _ := trusted()
	for _, v := range []approval.Vote{must(receive(sample.Signed, trust)), must(receive(sample.Vouched, trust)), must(receive(sample.Encoded, Trust{}))} {
		if !cmp.Equal(v.Decision, edited) {
			t.Errorf("got %+v", v)
		}
	}
	must(VerifyStart(sample.Start, start, trust.Roster))
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(must(Make(edited, Options{Key: alice}))))
	f.Add([]byte(must(Make(edited, Options{}))))
	trust, _ := trusted()
	f.Fuzz(func(t *testing.T, raw []byte) {
		s, err := Parse(raw)
		if err != nil && !errors.Is(err, approval.ErrMalformed) {
			t.Fatal(err)
		}
		if v, err := s.Verify(trust); err == nil && !cmp.Equal(v.Decision, edited) {
			t.Fatalf("nobody signed %+v", v)
		}
	})
}
