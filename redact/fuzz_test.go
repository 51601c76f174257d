package redact

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

// checkInvariants holds Scan to what its comment promises.
func checkInvariants(t *testing.T, s *Scanner, key, text string) {
	t.Helper()
	spans, end := s.ScanField(key, text), 0
	for _, span := range spans {
		if span.Start < end || span.End <= span.Start || span.End > len(text) ||
			utf8.ValidString(text) && !utf8.ValidString(text[span.Start:span.End]) {
			t.Fatalf("%q: bad span %v in %v", text, span, spans)
		}
		end = span.End
	}
	var undo []string
	masked := replace(text, spans, func(span Span) string {
		name := placeholder.Name(span.Kind, fmt.Sprintf("5ca1ab1e%08x", span.Start))
		undo = append(undo, name, text[span.Start:span.End])
		return name
	})
	if got, want := len(placeholder.All(masked)), len(placeholder.All(text))+len(spans); got != want {
		t.Fatalf("%q: %d placeholders in %q, want %d", text, got, masked, want)
	}
	if again := s.WithoutNames().ScanField(key, masked); len(again) > 0 {
		t.Fatalf("%q under %q: masked as %q, in which a second scan finds %v", text, key, masked, again)
	}
	if got := strings.NewReplacer(undo...).Replace(masked); got != text {
		t.Fatalf("%q: restored as %q", text, got)
	}
}

func fragments(t testing.TB) []string {
	key := strings.Split(newPEM(t, "PRIVATE KEY"), "\n")
	return []string{
		"password", "api_key", "token", "Authorization", "Bearer ", "Basic ", "phone ", "card ", "ssn ", "order ", " fax", " is ",
		"=", ":", ": ", " ", " ", "\n", `\n`, `\`, `\u00`, `"`, "'", ".", ",", "-", "+", "(", ")", "[", "]", "<", ">", "%", "%40", "&", "/", "_", "x",
		"${", "${A}", "{{", "}}", "{{ a.b }}", "[EMAIL_0123abcd]", "[A_", "é", "🎉", "\u00a0", "\xff", "@", "://", "@tcp(", "::",
		"ada@example.com", "hunter2", "1", "00", "555", "0199", "+14155552671", "415-555-2671", "4111111111111111", "4111 ", "123-45-6789",
		"GB82WEST12345698765432", "192.0.2.1", "2001:db8::1", "E-12", "sk-", "ghp_", "AKIA", "8Q~",
		"Marta", "Dear ", "name", "born ", "14 March 1981", "27 Alder Road", "Leeds", "LS6 2QT", "Flat ", "Hauptstraße ", "rue ", "PO Box ", "account ",
		"?\n", "your ", "INTO t (dob, name) VALUES (", "%20", "zip ", "Rose Cottage, ", " to ", "\n> ", "1111 1111",
		"exp ", "04/29", "CVV ", "curl -u ", "machine ", "login ", "Cookie: ", ":5432:", "value", `{"`, `":`, "}", "</", "<td>", "</tr>", "|", "\t", "- ", "  ",
		"<b>", "</b>", "<code>", `<span class="a">`, "&eacute;", "&nbsp;", "e9", "=C3=A9", "=\n", "__c", "pw", " was ", "27 alder road",
		random(upperLetters, 16), random(letters+digits, 40), newJWT(), key[0], key[1], key[len(key)-1],
	}
}

func fuzzScanner(t testing.TB) *Scanner {
	return newScanner(t, Options{Personal: everything, Patterns: map[string]string{"staff": `\bE-\d+.?`}, Allow: []string{`1.*`}})
}

func TestInvariantsOnMixedFragments(t *testing.T) {
	s, parts, r := fuzzScanner(t), fragments(t), rand.New(rand.NewPCG(3, 4))
	keys := []string{"", "", "", "password", "phone", "api_key", "authorization", "name", "address", "dob", "Your date of birth, account number, postcode and name?"}
	for range 30000 {
		var text string
		for range 1 + r.IntN(12) {
			text += parts[r.IntN(len(parts))]
		}
		checkInvariants(t, s, keys[r.IntN(len(keys))], text)
	}
}

func FuzzScan(f *testing.F) {
	s, parts := fuzzScanner(f), fragments(f)
	for i := range len(parts) - 4 {
		f.Add(parts[i%8], strings.Join(parts[i:i+4], ""))
	}
	f.Fuzz(func(t *testing.T, key, text string) {
		if len(text) <= 1024 && !strings.Contains(text, "5ca1ab1e") {
			checkInvariants(t, s, key, text)
		}
	})
}
