package attest_test

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
	"golang.org/x/text/encoding/unicode"

	"github.com/paraph-go/paraph/attest"
)

// remoteKey shows only the crypto.Signer methods, as a KMS client does.
type remoteKey struct {
	crypto.Signer
	public ed25519.PublicKey
}

func (k remoteKey) Public() crypto.PublicKey { return k.public }

func TestAnySignerAttests(t *testing.T) {
	remote := must(attest.NewAttestor(remoteKey{keyFrom("first"), first.PublicKey()}))
	if _, err := open(newSample("r", remote).steps().seal().bytes()); err != nil {
		t.Error(err)
	}
	mixedUp := must(attest.NewAttestor(remoteKey{keyFrom("second"), first.PublicKey()}))
	if _, _, err := mixedUp.Attest(nil, "r", "yes"); err == nil {
		t.Error("kept a signature that the signer's public key does not verify")
	}
	for _, s := range []crypto.Signer{nil, ed25519.PrivateKey(nil), must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))} {
		if _, err := attest.NewAttestor(s); err == nil {
			t.Errorf("accepted the signer %T", s)
		}
	}
}

func TestAttestorRefusesWhatCouldNotVerify(t *testing.T) {
	records := sealedRun().Records
	attestErr := func(prev *attest.Record, run string, decision any) error {
		_, _, err := first.Attest(prev, run, decision)
		return err
	}
	signErr := func(labels map[string]string) error {
		r := records[2]
		r.Labels = labels
		return first.Sign(&r)
	}
	many := map[string]string{}
	for i := range 65 {
		many[fmt.Sprint(i)] = ""
	}
	_, headErr := first.SignHead(records[4])
	for want, err := range map[string]error{
		"belongs to run":       attestErr(&records[2], "run-2", "yes"),
		"the run is sealed":    attestErr(&records[4], "run-1", "yes"),
		"is empty":             attestErr(nil, "", "yes"),
		"unsupported type":     attestErr(nil, "r", func() {}),
		"carries no signature": first.Sign(&records[0]),
		"not UTF-8":            signErr(map[string]string{"node": "\xff"}),
		"more than 64 labels":  signErr(many),
		"inclusion proof":      headErr,
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAttestSaltsEachDecision(t *testing.T) {
	one, _, _ := first.Attest(nil, "r", "yes")
	two, _, _ := first.Attest(nil, "r", "yes")
	if one.Content == two.Content {
		t.Error("equal decisions have equal digests, so one can be guessed")
	}
}

func TestParseKeys(t *testing.T) {
	line := attest.FormatKey(first.PublicKey())
	file := "# keys\r\n" + line + " a comment\r\n\r\n  " + attest.FormatKey(second.PublicKey())
	for _, text := range []string{file, "\ufeff" + file, must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(file))} {
		keys, err := attest.ParseKeys([]byte(text))
		if err != nil || len(keys) != 2 || !keys[0].Equal(first.PublicKey()) || !keys[1].Equal(second.PublicKey()) {
			t.Errorf("got %v, %v", keys, err)
		}
	}
	other := must(ssh.NewPublicKey(must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)).Public()))
	for want, text := range map[string]string{
		"no trusted key":      "# nothing\n",
		"line 2: not a plain": line + "\n" + line[:40],
		"line 1: not a plain": `expiry-time="20200101" ` + line,
		"type is ecdsa":       string(ssh.MarshalAuthorizedKey(other)),
		"is a private key":    string(pem.EncodeToMemory(must(ssh.MarshalPrivateKey(keyFrom("first"), "")))),
	} {
		if _, err := attest.ParseKeys([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCheckpoints(t *testing.T) {
	want := attest.Checkpoint{Origin: origin, Size: 7, Root: tlog.RecordHash(nil)}
	signed := must(first.SignCheckpoint(want))
	verifier := must(note.NewVerifier(must(note.NewEd25519VerifierKey(origin, first.PublicKey()))))
	if _, err := note.Open([]byte(signed), note.VerifierList(verifier)); err != nil {
		t.Errorf("other tools cannot open the note: %v", err)
	}
	for _, saved := range []string{signed, signed + "\n", strings.TrimSpace(signed), "\ufeff" + strings.ReplaceAll(signed, "\n", "\r\n")} {
		if got, err := attest.OpenCheckpoint([]byte(saved), second.PublicKey(), first.PublicKey()); got != want || err != nil {
			t.Errorf("%q: got %v, %v", saved, got, err)
		}
	}

	resized := func(size string) string { return strings.Replace(signed, "\n7\n", "\n"+size+"\n", 1) }
	failing := []string{resized("6"), must(stranger.SignCheckpoint(want))}
	for _, text := range append([]string{"", "{}", resized("07"), resized("9223372036854775807"), signed + strings.Repeat("\n", 64<<10)}, failing...) {
		_, err := attest.OpenCheckpoint([]byte(text), first.PublicKey())
		if err == nil || errors.Is(err, attest.ErrUnreadable) == slices.Contains(failing, text) {
			t.Errorf("%.200q: got %v", text, err)
		}
	}
	for _, c := range []attest.Checkpoint{{}, {Origin: "a b"}, {Origin: "a+b"}, {Origin: "a\x00"}, {Origin: "a", Size: -1}} {
		if _, err := first.SignCheckpoint(c); err == nil {
			t.Errorf("signed %+v", c)
		}
	}
}
