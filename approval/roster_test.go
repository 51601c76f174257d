package approval

import (
	"crypto/ed25519"
	"crypto/rsa"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/text/encoding/unicode"
)

func keyLine(t testing.TB, key any) string {
	t.Helper()
	public, err := ssh.NewPublicKey(key)
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(public)))
}

func publicKey(t testing.TB, phrase string) string {
	seed := sha256.Sum256([]byte(phrase))
	return keyLine(t, ed25519.NewKeyFromSeed(seed[:]).Public())
}

func roster(t testing.TB, text string) *Roster {
	t.Helper()
	r, err := ParseRoster("roster.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestRosterAsPeopleSaveIt(t *testing.T) {
	key := publicKey(t, "a")
	block := "# Finance\n---\nAlice@Example.com:\n  roles: # why\n    - finance\n  keys:\n    - " + key + " alice@laptop\nbob:\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(block, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"block":  block,
		"BOM":    "\ufeff" + block,
		"CRLF":   strings.ReplaceAll(block, "\n", "\r\n"),
		"UTF-16": utf16,
		"flow":   `Alice@Example.com: {roles: [finance], keys: ["` + key + `"]}`,
		"JSON":   `{"Alice@Example.com": {"roles": ["finance"], "keys": ["` + key + `"]}}`,
		"alias":  "bob: {roles: &fin [finance], keys: []}\nAlice@Example.com:\n  roles: *fin\n  keys:\n  - >\n    " + key + "\n",
	} {
		path := filepath.Join(t.TempDir(), "roster.yaml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		r, err := LoadRoster(path)
		m, ok := r.Lookup(" alice@example.COM")
		if !ok || m.Name != "Alice@Example.com" || !slices.Equal(m.Roles, []string{"finance"}) || len(m.Keys) != 1 {
			t.Errorf("%s: got %+v, %v", name, m, err)
		}
	}
	if _, err := LoadRoster(filepath.Join(t.TempDir(), "missing")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("missing file: %v", err)
	}
}

func TestSharedKeysMakeOnePerson(t *testing.T) {
	r := roster(t, fmt.Sprintf("c: {keys: [%[1]q]}\nB: {keys: [%[1]q, %[2]q]}\na: {keys: [%[2]q]}\nd: {keys: [%[3]q]}\ne: {}",
		publicKey(t, "1"), publicKey(t, "2"), publicKey(t, "3")))
	for name, want := range map[string]string{"a": "a\nb\nc", "b": "a\nb\nc", "c": "a\nb\nc", "d": "d", "e": "e"} {
		if m, _ := r.Lookup(name); m.Person != want {
			t.Errorf("%s is %q, want %q", name, m.Person, want)
		}
	}
	if all, held := r.People(""), r.People("finance"); all != 3 || held != 0 {
		t.Errorf("%d people, %d of them in finance; want 3 and 0", all, held)
	}
}

func TestRosterErrors(t *testing.T) {
	key := publicKey(t, "a")
	short, err := rsa.GenerateKey(nil, 1024)
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		"":                                        ":1:1: the roster names nobody",
		"# soon\n":                                ":1:1: the roster names nobody",
		"{}":                                      ":1:1: the roster names nobody",
		"- alice":                                 ":1:1: a roster maps names",
		"alice: finance":                          ":1:8: alice needs roles and keys",
		"# a\r\n# b\r\nalice:\r\n  role: [x]":     `:4:3: unknown key "role"`,
		"alice: {roles: finance}":                 ":1:16: the roles of alice must be a list",
		"alice: {roles: [[a]]}":                   ":1:17: alice: the role is empty",
		"alice: {roles: *nothing}":                "names no anchor",
		"alice: {}\n'ALICE ': {}":                 ":2:1: ALICE is already listed",
		"alice: {}\nalice: {}":                    ":2:1: the key",
		"alice: {roles: [a], roles: [b]}":         ":1:21: the key",
		"al\u200bice: {}":                         ":1:1: the name holds a control or invisible",
		"alice: {}\n---\nbob: {}":                 "second YAML document",
		"alice: {keys: [SENSITIVE":                ":1:1: not valid YAML",
		"alice: {keys: [SENSITIVE]}":              ":1:16: alice: this is not an SSH public key",
		"a: {keys: [PRIVATE KEY SENSITIVE]}":      "this is a private key",
		"a: {keys: [cert-authority " + key + "]}": "would not be enforced",
		`a: {keys: ["` + key + `\n` + key + `"]}`: "several lines",
		"a: {keys: [" + keyLine(t, &short.PublicKey) + "]}": "at least 2048 bits",
		"caf\xe9: {}": "save the file as UTF-8",
	} {
		_, err := ParseRoster("roster.yaml", []byte(text))
		if err == nil || !strings.HasPrefix(err.Error(), "roster.yaml:") || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SENSITIVE") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParseRoster(f *testing.F) {
	f.Add("alice: &a {roles: [finance], keys: [" + publicKey(f, "a") + "]}\nbob: *a\n")
	f.Add("? a\n: roles:\n  - |\n    x\n  - !!str &b\n---\n")
	f.Fuzz(func(t *testing.T, text string) {
		if r, err := ParseRoster("f", []byte(text)); err == nil && len(r.members) == 0 {
			t.Error("an empty roster was accepted")
		}
	})
}

func BenchmarkParseRoster1000(b *testing.B) {
	var text strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&text, "p%d: {roles: [finance], keys: [%q]}\n", i, publicKey(b, fmt.Sprint(i)))
	}
	for b.Loop() {
		roster(b, text.String())
	}
}

func TestWhoDecidesAndWhoReads(t *testing.T) {
	r := roster(t, "a: {roles: [x], decides: true}\nb: {roles: [x], decides: False}\nc: {reads: all}\n")
	for name, want := range map[string][2]bool{"a": {false, false}, "b": {true, false}, "c": {false, true}} {
		if m, _ := r.Lookup(name); [2]bool{m.StartsOnly, m.ReadsAll} != want {
			t.Errorf("got %+v", m)
		}
	}
	if r.People("x") != 1 || r.People("") != 2 {
		t.Errorf("%d of %d people can decide as x", r.People("x"), r.People(""))
	}
	for _, entry := range []string{"decides: no", `decides: "false"`, "decides: ", "decides: [false]", "reads: true", "reads: [all]", "reads: "} {
		key, _, _ := strings.Cut(entry, ":")
		if _, err := ParseRoster("roster.yaml", []byte("a:\n  "+entry)); err == nil || !strings.Contains(err.Error(), key+" must be") {
			t.Errorf("%s: got %v", entry, err)
		}
	}
}
