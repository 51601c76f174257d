package service

import (
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/redact"
)

func newPresidio(t *testing.T, url string) *presidio {
	t.Helper()
	p, err := Presidio(url)
	if err != nil {
		t.Fatal(err)
	}
	p.(*presidio).backoff = time.Millisecond
	return p.(*presidio)
}

var recognizers = []struct {
	entity string
	re     *regexp.Regexp
	score  float64
}{
	{"URL", regexp.MustCompile(`example\.\w+`), 0.5},
	{"EMAIL_ADDRESS", regexp.MustCompile(`\w+@example\.com`), 1},
	{"PERSON", regexp.MustCompile(`Zoë Müller|zoe|Dr \S+ Lee|EMAIL_\w+`), 0.85},
	{"LOCATION", regexp.MustCompile(`Müller Street`), 0.85},
	{"DATE_TIME", regexp.MustCompile(`tomorrow`), 0.85},
	{"US_PASSPORT", regexp.MustCompile(`\d{9}`), 0.05},
}

// analyzer answers as Presidio does: code points, overlaps, no order, and a 500 for empty text.
func analyzer(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/analyze" || r.Method != http.MethodPost || r.Header.Get("Content-Type") != "application/json" {
		http.NotFound(w, r)
		return
	}
	var req struct{ Text, Language string }
	if err := json.NewDecoder(r.Body).Decode(&req); err != nil || req.Text == "" || req.Language != "en" {
		answer(500, `{"error":"No text provided"}`)(w, r)
		return
	}
	found := []map[string]any{}
	for _, rec := range recognizers {
		for _, m := range rec.re.FindAllStringIndex(req.Text, -1) {
			found = append(found, map[string]any{
				"entity_type": rec.entity, "score": rec.score, "analysis_explanation": nil,
				"start": utf8.RuneCountInString(req.Text[:m[0]]), "end": utf8.RuneCountInString(req.Text[:m[1]]),
			})
		}
	}
	_ = json.NewEncoder(w).Encode(found)
}

func analyze(t *testing.T, p redact.Analyzer, text string) (found []string) {
	t.Helper()
	spans, err := p.Analyze(t.Context(), text)
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range spans {
		found = append(found, s.Kind+":"+text[s.Start:s.End])
	}
	return found
}

func TestPresidioSpans(t *testing.T) {
	url, _ := serve(t, analyzer)
	p := newPresidio(t, url)
	for text, want := range map[string][]string{
		"":                                    nil,
		"see example.org tomorrow, 123456789": nil,
		"👩‍👩‍👧 café: Zoë Müller":              {"PERSON:Zoë Müller"},
		"\xff\xe2\x82 Zoë Müller!":            {"PERSON:Zoë Müller"},
		"🎉 zoe@example.com, zoe":              {"EMAIL:zoe@example.com", "PERSON:zoe"},
		"at Zoë Müller Street.":               {"LOCATION:Zoë Müller Street"},
		"[EMAIL_0123abcd] and zoe":            {"PERSON:zoe"},
		"Dr [PERSON_0123abcd] Lee":            {"PERSON:Dr ", "PERSON: Lee"},
	} {
		if got := analyze(t, p, text); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestPresidioURLsAndCache(t *testing.T) {
	for _, path := range []string{"", "/", "/analyze", "/analyze/"} {
		url, calls := serve(t, analyzer)
		p := newPresidio(t, url+path)
		for range 2 {
			if got := analyze(t, p, "hi zoe"); len(got) != 1 || calls.Load() != 1 {
				t.Errorf("%q: got %q after %d requests", path, got, calls.Load())
			}
		}
	}
}

func TestPresidioFindsNamesAcrossPieces(t *testing.T) {
	url, calls := serve(t, analyzer)
	for _, filler := range []string{" ", "é"} {
		for shift := range 4 {
			text := strings.Repeat(filler, (pieceBytes-4*shift)/len(filler)) + "Zoë Müller" + strings.Repeat(filler, 2000) + "zoe"
			if got := analyze(t, newPresidio(t, url), text); !slices.Equal(got, []string{"PERSON:Zoë Müller", "PERSON:zoe"}) {
				t.Errorf("filler %q, shift %d: got %q", filler, shift, got)
			}
		}
	}
	if calls.Load() <= 8 {
		t.Errorf("%d requests: the texts were not cut", calls.Load())
	}
}

func TestEveryEntityTypeMakesAPlaceholder(t *testing.T) {
	for entity, want := range map[string]string{
		"CREDIT_CARD": "CARD", "UK_NHS": "UK_NHS", "employee id": "EMPLOYEE_ID", "2fa": "PII_2FA", "名": "PII__",
		"NOLOG": "PII_NOLOG", "PASSWORD": "PII_PASSWORD", strings.Repeat("A", 99): strings.Repeat("A", placeholder.MaxKind),
	} {
		got := kindOf(entity)
		if name := placeholder.Name(got, "0123abcd"); got != want || !slices.Equal(placeholder.All(name), []string{name}) {
			t.Errorf("%q: got %q, want %q", entity, got, want)
		}
	}
}
