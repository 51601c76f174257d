package mask

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/redact"
)

var withoutNames = defaultScanner().WithoutNames()

func TestWhatTheAnalyzerSees(t *testing.T) {
	a := &analyzer{}
	b := newRun(t).with(Config{Analyzer: a, Credentials: []string{credentialText}, NoLog: true})
	must(In(ctx, b, raw(`"X1234567"`), Source{Hide: placeholder.NoLog}))
	must(In(ctx, b, "an error", Source{Own: true, Whole: true}))
	must(In(ctx, b, jsonv.Encode(map[string]any{
		"a": []any{"", " 12-3 ", raw(`1e5`), address, "twice", "is X1234567 " + token + " " + credentialText + " " + address},
		"b": "twice",
	}), Source{}))
	slices.Sort(a.seen)
	equal(t, "seen", kinds(jsonv.Encode(a.seen)), `["a","b","is «HIDDEN» «GITHUB_TOKEN» «CREDENTIAL» «EMAIL»","twice"]`)
}

func TestAnalyzerSpans(t *testing.T) {
	r := newRun(t)
	scanner := must(redact.NewScanner(redact.Options{Personal: []string{"email", "card"}, Allow: []string{"Acme"}}))
	for _, c := range []struct {
		text, want string
		claims     [][2]string
	}{
		{"é🙂 Ann Lee Road.", "é🙂 «PLACE».", [][2]string{{"PERSON", "Ann Lee"}, {"PLACE", "Lee Road"}}},
		{"Ann Lee Road", "«PASSWORD»", [][2]string{{"PLACE", ".+"}, {"PASSWORD", "Lee"}}},
		{"to " + address, "to «EMAIL»", [][2]string{{"PERSON", "EMAIL_.."}, {"PLACE", `\[.*\]`}, {"PERSON", " .E"}}},
		{"Ann " + address + " Lee", "«PERSON» «EMAIL» «PERSON»", [][2]string{{"PERSON", ".+"}}},
		{"Ann " + token, "«PERSON» «GITHUB_TOKEN»", [][2]string{{"PERSON", "Ann .GIT"}}},
		{"Acme and Ann", "Acme and «PERSON»", [][2]string{{"PERSON", `A\w+`}}},
		{"Acme", "«PASSWORD»", [][2]string{{"PASSWORD", ".+"}}},
		{"Ann Lee Bo", "«PERSONAL» «PERSONAL» «NRP»", [][2]string{{"LARGE", "Ann"}, {"no kind", "Lee"}, {"nrp", "Bo"}}},
		{"Ann" + card, "«PERSON»«CARD»", [][2]string{{"PERSON", "Ann"}}},
	} {
		masked := must(In(ctx, r.with(Config{Scanner: scanner, Analyzer: &analyzer{claims: c.claims}}), c.text, Source{}))
		equal(t, c.text, kinds(masked), c.want)
		equal(t, "restored", r.restoreText(masked), c.text)
	}

	midCharacter := analyzerFunc(func(context.Context, string) ([]redact.Span, error) {
		return []redact.Span{{Start: 1, End: 4, Kind: "PERSON"}}, nil
	})
	masked := must(In(ctx, r.with(Config{Analyzer: midCharacter}), "Éaé!", Source{}))
	equal(t, "a span that cuts characters", kinds(masked)+r.restoreText(masked), "«PERSON»!Éaé!")
	if _, err := In(ctx, r.with(Config{Analyzer: midCharacter}), "abc", Source{}); err == nil {
		t.Error("took a span outside the text")
	}
}

func TestAnalyzerFailure(t *testing.T) {
	r, down := newRun(t), errors.New("down")
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	for _, c := range []struct {
		ctx           context.Context
		failOpen      bool
		failure, want error
	}{
		{ctx, false, down, down},
		{ctx, true, redact.ErrBlocked, redact.ErrBlocked},
		{cancelled, true, down, context.Canceled},
	} {
		b := r.with(Config{Scanner: withoutNames, Analyzer: &analyzer{err: c.failure}, FailOpen: c.failOpen})
		if masked, err := In(c.ctx, b, "Ann", Source{}); !errors.Is(err, c.want) || masked != "" || b.FailedOpen() {
			t.Errorf("got %q, %v, failed open %v; want %v", masked, err, b.FailedOpen(), c.want)
		}
	}

	a := &analyzer{}
	b := r.with(Config{Scanner: withoutNames, Analyzer: a, FailOpen: true})
	must(In(ctx, b, "Ann", Source{}))
	equal(t, "failed open while the service is up", b.FailedOpen(), false)
	a.err = down
	equal(t, "masked", kinds(must(In(ctx, b, "Ann "+address, Source{}))), "Ann «EMAIL»")
	equal(t, "failed open", b.FailedOpen(), true)
	must(In(ctx, b, jsonv.Encode(words(100)), Source{}))
	if len(a.seen) > 2+maxAnalyses {
		t.Errorf("asked a failing service %d times", len(a.seen))
	}
}

func words(n int) []string {
	list := make([]string, n)
	for i := range list {
		list[i] = fmt.Sprint("word", i)
	}
	return list
}

func TestAnalysesAreConcurrentAndBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var asked atomic.Int32
		answer, done := make(chan struct{}), make(chan error)
		a := analyzerFunc(func(context.Context, string) ([]redact.Span, error) {
			asked.Add(1)
			<-answer
			return nil, nil
		})
		var leaves []*leaf
		for _, word := range words(50) {
			leaves = append(leaves, &leaf{masked: word})
		}
		go func() { done <- new(masker).analyze(t.Context(), a, leaves) }()
		synctest.Wait()
		equal(t, "questions in flight", asked.Load(), maxAnalyses)
		close(answer)
		equal(t, "the error", <-done, nil)
		equal(t, "questions in all", asked.Load(), 50)
	})
}

func TestPreview(t *testing.T) {
	text := "é " + token + " Ann [A_00000000] " + address + " Ann"
	masked, spans := both(Preview(ctx, nil, claiming("PERSON", "Ann"), text))
	equal(t, "masked", kinds(masked), "é «GITHUB_TOKEN» «PERSON» «TEXT» «EMAIL» «PERSON»")
	var got []string
	for _, s := range spans {
		got = append(got, s.Kind, text[s.Start:s.End])
	}
	equal(t, "spans", got, []string{"GITHUB_TOKEN", token, "PERSON", "Ann", "TEXT", "[A_00000000]", "EMAIL", address, "PERSON", "Ann"})
	names := placeholder.All(masked)
	equal(t, "one value twice", names[1], names[4])
	lacks(t, "another preview", first(Preview(ctx, nil, nil, text)), names...)

	if _, _, err := Preview(ctx, nil, &analyzer{err: redact.ErrBlocked}, text); !errors.Is(err, redact.ErrBlocked) {
		t.Errorf("a failing analyzer: got %v", err)
	}
	if _, _, err := Preview(ctx, nil, nil, "\xff"); !errors.Is(err, ErrValue) {
		t.Errorf("not UTF-8: got %v", err)
	}
}
