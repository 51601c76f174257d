package mask

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

func TestDestinationOpensOnlyItsClasses(t *testing.T) {
	r := newRun(t)
	b := r.fresh()
	masked := jsonv.Encode([]json.RawMessage{
		must(In(ctx, b, jsonv.Encode(address), Source{})), must(In(ctx, b, jsonv.Encode(token), Source{})), must(In(ctx, b, raw(`"[A_00000000]"`), Source{})),
		must(In(ctx, b, jsonv.Encode([]string{address}), Source{Hide: placeholder.NoLog})), must(In(ctx, b, raw(`1`), Source{Hide: placeholder.Hidden})),
		must(b.Wrap(ctx, placeholder.Provider, raw(`2`))), raw(`"[UNKNOWN_00000000]"`),
	})
	for reveal, want := range map[Destination]string{
		Evidence:         `"«EMAIL»","«GITHUB_TOKEN»","«TEXT»","«NOLOG»","«HIDDEN»"`,
		Personal:         `"ann@example.com","«GITHUB_TOKEN»","«TEXT»","«NOLOG»","«HIDDEN»"`,
		Secrets:          `"«EMAIL»","` + token + `","«TEXT»","«NOLOG»","«HIDDEN»"`,
		Literal | Hidden: `"«EMAIL»","«GITHUB_TOKEN»","«A»","«NOLOG»",1`,
		NoLog:            `"«EMAIL»","«GITHUB_TOKEN»","«TEXT»",["«EMAIL»"],"«HIDDEN»"`,
	} {
		equal(t, fmt.Sprintf("%+v", reveal), kinds(r.restore(masked, reveal)), "["+want+`,"«PROVIDER»","«UNKNOWN»"]`)
	}
	large := must(b.Wrap(ctx, placeholder.Large, masked))
	equal(t, "holds", must(r.fresh().Inspect(ctx, large)), Holds{NoLog: true, Hidden: true, Personal: true, Secrets: []string{"GITHUB_TOKEN"}})
	equal(t, "shaped text holds", must(r.fresh().Inspect(ctx, must(In(ctx, b, masked, Source{})))), Holds{})
}

func TestRestoreIsTypedOnlyForAWholeString(t *testing.T) {
	r := newRun(t)
	name := jsonv.Text(must(In(ctx, r.fresh(), raw(`{"a<b":[9007199254740993,`+card+`]}`), Source{Hide: placeholder.NoLog})))
	const text = `{"a<b":[9007199254740993,` + card + `]}`
	want := jsonv.Encode(map[string]any{text: []any{raw(text), "is " + text}})
	equal(t, "restored", r.restore(jsonv.Encode(map[string][]string{name: {name, "is " + name}}), Worker), string(want))
}

func TestUnwrap(t *testing.T) {
	r := newRun(t)
	inner := must(In(ctx, r.fresh(), jsonv.Encode([]string{address}), Source{}))
	for _, c := range []struct{ layers, want, kind string }{
		{"", `["«EMAIL»"]`, ""},
		{"LARGE", `["«EMAIL»"]`, ""},
		{"LARGE NOLOG NOLOG LARGE", `["«EMAIL»"]`, "NOLOG"},
		{"HIDDEN", `["«EMAIL»"]`, "HIDDEN"},
		{"HIDDEN NOLOG", `"«HIDDEN»"`, "NOLOG"},
		{"PROVIDER", `["«EMAIL»"]`, ""},
	} {
		masked := inner
		for kind := range strings.FieldsSeq(c.layers) {
			masked = must(r.fresh().Wrap(ctx, kind, masked))
		}
		got, kind := both(r.fresh().Unwrap(ctx, masked))
		equal(t, c.layers, [2]string{kinds(got), kind}, [2]string{c.want, c.kind})
	}
	state := json.RawMessage(`{"z": 1, "a": "<"}`)
	equal(t, "provider state", first(r.fresh().Unwrap(ctx, must(r.fresh().Wrap(ctx, placeholder.Provider, state)))), state)
	if _, err := r.fresh().Wrap(ctx, "EMAIL", inner); err == nil {
		t.Error("wrapped a value as a leaf")
	}
	if _, err := In(ctx, r.fresh(), inner, Source{Hide: placeholder.Large}); err == nil {
		t.Error("hid a value in a container that always opens")
	}
}

func TestRestoredValuesAreMaskedWhenTheyComeBack(t *testing.T) {
	r := newRun(t)
	const password = `p"w /é&<9zQ`
	masked := must(In(ctx, r.fresh(), jsonv.Encode(map[string]string{"password": password}), Source{}))
	name := placeholder.All(string(masked))[0]
	equal(t, "with no context", must(In(ctx, r.fresh(), "bad "+password, Source{})), "bad "+password)

	b := r.fresh()
	must(Out(ctx, b, masked, Secrets))
	equal(t, "echoed", must(In(ctx, b, "bad "+password, Source{Own: true, Whole: true})), "bad "+name)
	for _, echo := range []string{`p\"w /é&<9zQ`, `p\"w /é\u0026\u003c9zQ`, `p\"w \/\u00e9&<9zQ`, `p\\\"w /é&<9zQ`, url.QueryEscape(password), url.PathEscape(password)} {
		got := must(In(ctx, b, "bad "+echo, Source{}))
		equal(t, echo, kinds(got), "bad «PASSWORD»")
		equal(t, "restored", r.restoreText(got), "bad "+echo)
	}
}

func TestShortRestoredValuesSpareOrdinaryText(t *testing.T) {
	r := newRun(t)
	masked := must(In(ctx, r.with(Config{Analyzer: claiming("PERSON", ".+")}), raw(`["I","Al","Robert","李明"]`), Source{}))
	b := r.fresh()
	must(Out(ctx, b, masked, Worker))
	got := must(In(ctx, b, raw(`["I think Alan is All right, Roberta","I","Al, a\\nAl%20Robert","请李明来"]`), Source{Own: true}))
	equal(t, "masked", kinds(got), `["I think Alan is All right, Roberta","«PERSON»","«PERSON», a\\n«PERSON»%20«PERSON»","请«PERSON»来"]`)
}

func TestRestoringIsBounded(t *testing.T) {
	r := newRun(t)
	b := r.fresh()
	masked := raw(`"a"`)
	for range 2 * jsonv.MaxDepth {
		masked = must(b.Wrap(ctx, placeholder.Hidden, jsonv.Encode(jsonv.Text(masked)+"a")))
	}
	equal(t, "a long loop", r.restoreText(jsonv.Text(masked)), strings.Repeat("a", 2*jsonv.MaxDepth+1))

	o := must(b.opener(ctx, string(masked), Worker))
	o.spent = MaxRestored - 100
	if _, err := o.text(jsonv.Text(masked)); !errors.Is(err, ErrValue) {
		t.Fatalf("past the limit: got %v", err)
	}
}
