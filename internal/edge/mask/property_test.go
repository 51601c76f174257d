package mask

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/cryptotest"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

const passport = "X12/34 567"

// A world is a run that holds one of Worker.
type world struct {
	run
	config    Config
	fragments []string
}

func newWorld(t testing.TB) world {
	w := world{run: newRun(t), config: Config{Credentials: []string{credentialText, "abc"}, NoLog: true}}
	secretNote := jsonv.Encode([]string{passport, "90210555", "note " + credentialText})
	w.fragments = []string{
		address, card, token, credentialText, passport, "90210555", "note ", "abc", "+1 415 555 2671", "Ann",
		"[", "]", "[EMAIL_", "[X_", "0123abcd", "[A_00000000]", "_", " ", " ", "\n", `\n`, `"`, "é", "🙂", "<", "@", "1",
		"password=", "password", "phone", "Bearer ", "postgres://u:", "${", "}", "{{ ", " }}",
		must(In(ctx, w.fresh(), token, Source{})),
		jsonv.Text(must(In(ctx, w.with(w.config), secretNote, Source{Hide: placeholder.NoLog}))),
	}
	return w
}

func (w world) text(r *rand.Rand) string {
	var b strings.Builder
	for range r.IntN(8) {
		b.WriteString(w.fragments[r.IntN(len(w.fragments))])
	}
	return b.String()
}

func (w world) value(r *rand.Rand, depth int) any {
	switch n := r.IntN(8); {
	case n == 0:
		return json.Number([]string{card, "-" + card + ".50", "90210555", "9007199254740993", "1E+2", "-0"}[r.IntN(6)])
	case n == 1 && depth < 3:
		return string(jsonv.Encode(w.value(r, depth+1)))
	case n == 2 && depth < 3:
		return []any{w.value(r, depth+1), nil, w.value(r, depth+1)}
	case n <= 4 && depth < 3:
		return map[string]any{w.text(r): w.value(r, depth+1), w.text(r): w.value(r, depth+1)}
	}
	return w.text(r)
}

func (w world) checkRoundTrip(t testing.TB, c Config, value json.RawMessage) {
	t.Helper()
	masked := must(In(ctx, w.with(c), value, Source{}))
	equal(t, "restored", w.restore(masked, Worker), string(value))
	lacks(t, "the masked value", w.restore(masked, Evidence), credentialText, passport, "90210555")
	lacks(t, "all but secrets", w.restore(masked, NoLog|Hidden|Personal|Literal), credentialText)
	lacks(t, "what an approver sees", w.restore(masked, Personal|Literal), passport, "90210555")
	names := placeholder.All(string(masked))
	items := must(w.vault().Get(ctx, names...))
	for _, name := range names {
		equal(t, "the stored name", items[name].Name, name)
	}
}

func (w world) checkMaskTwice(t testing.TB, value json.RawMessage) {
	t.Helper()
	masked := must(In(ctx, w.with(w.config), value, Source{}))
	// A model is shown what a LARGE value holds, never its name.
	config := w.config
	config.Scanner = withoutNames // a word may read as a name once its neighbours are masked
	again, unknown := both(wrote(w.with(config), json.RawMessage(w.restore(masked, Evidence)), ""))
	equal(t, "masking twice "+string(value), string(again), string(masked))
	equal(t, "unknown", unknown, nil)
}

func TestProperties(t *testing.T) {
	cryptotest.SetGlobalRandom(t, 1) // which gives the placeholders their digits
	w, r := newWorld(t), rand.New(rand.NewPCG(1, 2))
	analyzed := w.config
	analyzed.Analyzer = &analyzer{claims: [][2]string{{"PERSON", "Ann.{0,12}"}, {"PLACE", ".{3}é"}}}
	for range 300 {
		value := jsonv.Encode(w.value(r, 0))
		w.checkRoundTrip(t, w.config, value)
		w.checkRoundTrip(t, analyzed, value)
		w.checkMaskTwice(t, value)

		text := w.text(r)
		masked, spans := both(Preview(ctx, nil, analyzed.Analyzer, text))
		for i, name := range placeholder.All(masked) {
			before := spans[i].Start
			masked = masked[:before] + strings.Replace(masked[before:], name, text[before:spans[i].End], 1)
		}
		equal(t, "a preview with its spans put back", masked, text)
	}
}

// fuzz tries each input as text and, if it is such, as JSON.
func fuzz(f *testing.F, check func(*testing.T, world, json.RawMessage)) {
	w, r := newWorld(f), rand.New(rand.NewPCG(3, 4))
	for range 20 {
		f.Add(string(jsonv.Encode(w.value(r, 0))))
	}
	f.Fuzz(func(t *testing.T, text string) {
		check(t, w, jsonv.Encode(validText(text)))
		if value, err := jsonv.Canonical([]byte(text)); err == nil && jsonv.Depth(value) <= jsonv.MaxDepth {
			check(t, w, value)
		}
	})
}

func FuzzMaskThenRestore(f *testing.F) {
	fuzz(f, func(t *testing.T, w world, value json.RawMessage) { w.checkRoundTrip(t, w.config, value) })
}

func FuzzMaskTwice(f *testing.F) {
	fuzz(f, func(t *testing.T, w world, value json.RawMessage) { w.checkMaskTwice(t, value) })
}

func TestIndexAgreesWithPlainSearch(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	word := func(n int) string {
		b := make([]byte, n)
		for i := range b {
			b[i] = "aaab"[r.IntN(4)]
		}
		return string(b)
	}
	for range 300 {
		var x index
		text := word(200)
		var want []span
		for range 1 + r.IntN(30) {
			value, l := word(minPersonalInsideWord+r.IntN(14)), []label{{"P", personal}, {"S", secret}}[r.IntN(2)]
			x.add(value, l)
			for i := range text {
				if strings.HasPrefix(text[i:], value) {
					want = append(want, newSpan(i, i+len(value), l))
				}
			}
		}
		mark := func(s span) string { return "<" + s.kind + text[s.start:s.end] + ">" }
		equal(t, "found", splice(text, x.find(text, nil), mark), splice(text, merge(text, want), mark))
	}
}

func TestThePlaceholderInAKeyIsNoLabel(t *testing.T) {
	masked := must(In(ctx, newRun(t).fresh(), json.RawMessage(`{"[X_3a2aba73]":"9007199254740993"}`), Source{}))
	lacks(t, "a number under digits that spell ABA", string(masked), "BANK")
}
