package placeholder

import (
	"encoding/json"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var reference = regexp.MustCompile(`\[([A-Z][A-Z0-9_]{0,47})_([0-9a-f]{8,64})\]`)

func agreesWithReference(t *testing.T, text string) {
	t.Helper()
	want := reference.FindAllString(text, -1)
	if got := All(text); !slices.Equal(got, want) || In(text) != (want != nil) {
		t.Fatalf("%q: got %q, In %v; want %q", text, got, In(text), want)
	}
	for _, m := range reference.FindAllStringSubmatch(text, -1) {
		if Kind(m[0]) != m[1] || Name(m[1], m[2]) != m[0] {
			t.Fatalf("%s: kind %q, name %q", m[0], Kind(m[0]), Name(m[1], m[2]))
		}
	}
	raw, err := json.Marshal(text)
	if err != nil {
		t.Fatal(err)
	}
	if name, ok := Whole(raw); ok != (len(want) == 1 && want[0] == text) || ok && name != text {
		t.Fatalf("Whole(%s) = %q, %v", raw, name, ok)
	}
	if got := All(string(raw)); !slices.Equal(got, want) {
		t.Fatalf("%s in stored form: got %q, want %q", raw, got, want)
	}
}

func TestEveryLength(t *testing.T) {
	for kind := range MaxKind + 3 {
		for digits := range maxDigits + 3 {
			agreesWithReference(t, Name(strings.Repeat("K", kind), strings.Repeat("a", digits)))
			agreesWithReference(t, Name("K"+strings.Repeat("_", kind), strings.Repeat("1", digits)))
		}
	}
}

func TestRandomText(t *testing.T) {
	fragments := []string{"[", "[A", "[EMAIL_", "]", "_", "A", "1", "f", "g", "0123abcd", "12345678", "0123abcd]", "é", " "}
	r := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		var text strings.Builder
		for range r.IntN(8) {
			text.WriteString(fragments[r.IntN(len(fragments))])
		}
		agreesWithReference(t, text.String())
	}
}

func TestOnlyStringsAreWhole(t *testing.T) {
	for _, raw := range []string{``, `""`, `"["`, `["[A_0123abcd]"]`, `{"[A_0123abcd]":1}`} {
		if name, ok := Whole(json.RawMessage(raw)); ok {
			t.Errorf("Whole(%s) = %q", raw, name)
		}
	}
}

func FuzzParser(f *testing.F) {
	for _, text := range []string{"[EMAIL_7f3a9c21]", "[[A_B_12345678]]", "[A_12345678_0123abcd] [A_0123ABCD]", "[Aa_12345678]"} {
		f.Add(text)
	}
	f.Fuzz(agreesWithReference)
}
