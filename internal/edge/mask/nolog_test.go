package mask

import (
	"fmt"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

func TestNoLogValuesAreSearchedFor(t *testing.T) {
	r := newRun(t)
	value := raw(`{"passport":"X12 345/67","pin":90210555,"short":"yes","mail":"ann@example.com","note":"ask bob@example.com","log":"key ` + token + `","password":"tr0ub4dor&3x"}`)
	hider := r.with(Config{NoLog: true})
	must(In(ctx, hider, "the ledger holds no noLog value yet", Source{}))
	name := must(In(ctx, hider, value, Source{Hide: placeholder.NoLog}))
	equal(t, "hidden", kinds(name), `"«NOLOG»"`)
	equal(t, "hidden again", must(In(ctx, r.with(Config{NoLog: true}), value, Source{Hide: placeholder.NoLog})), name)

	for _, c := range []struct{ value, want, revealed string }{
		{`"no X12 345/67!"`, `"no «HIDDEN»!"`, `"no X12 345/67!"`},
		{`{"X12 345/67":"?p=X12+345%2F67"}`, `{"«HIDDEN»":"?p=«HIDDEN»"}`, `{"X12 345/67":"?p=X12+345%2F67"}`},
		{`[90210555,"90210555",190210555.50]`, `["«HIDDEN»","«HIDDEN»","«HIDDEN»"]`, `[90210555,"90210555",190210555.50]`},
		{`"yes, passport"`, `"yes, passport"`, `"yes, passport"`},
		{`"ann@example.com"`, `"«HIDDEN»"`, `"«EMAIL»"`},
		{`"do ask bob@example.com"`, `"do «HIDDEN»"`, `"do ask «EMAIL»"`},
		{`"key ` + token + `"`, `"«HIDDEN»"`, `"key «GITHUB_TOKEN»"`},
		{`"bad tr0ub4dor\u00263x"`, `"bad «PASSWORD»"`, `"bad «PASSWORD»"`},
		{`"u90210555@example.com"`, `"«HIDDEN»"`, `"«EMAIL»"`},
		{`"[PIN_90210555]"`, `"«HIDDEN»"`, `"«TEXT»"`},
	} {
		for _, b := range []*Boundary{hider, r.with(Config{NoLog: true})} {
			masked := must(In(ctx, b, raw(c.value), Source{}))
			equal(t, "masked", kinds(masked), c.want)
			equal(t, "revealed", kinds(r.restore(masked, Hidden)), c.revealed)
			equal(t, "restored", r.restore(masked, Worker), c.value)
			equal(t, "masked twice", first(wrote(b, masked, "")), masked)
		}
	}
}

func TestRestoredHiddenValuesAreSearchedFor(t *testing.T) {
	r := newRun(t)
	name := must(In(ctx, r.fresh(), raw(`["derived-value"]`), Source{Hide: placeholder.Hidden}))
	b := r.fresh()
	equal(t, "before", must(In(ctx, b, "a derived-value", Source{})), "a derived-value")
	must(Out(ctx, b, name, Worker))
	equal(t, "after", kinds(must(In(ctx, b, "a derived-value", Source{}))), "a «HIDDEN»")
}

func TestLongNoLogValues(t *testing.T) {
	r := newRun(t)
	var letter strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&letter, "línea «%d»\n", i)
	}
	text := letter.String()
	b := r.fresh()
	must(b.Wrap(ctx, placeholder.NoLog, must(In(ctx, b, jsonv.Encode(text), Source{}))))
	for _, echo := range []string{text, inJSON(text)} {
		equal(t, "the whole", kinds(must(In(ctx, r.with(Config{NoLog: true}), "<"+echo+">", Source{}))), "<«HIDDEN»>")
	}
	quote := text[:strings.Index(text, "«100»")]
	masked := must(In(ctx, b, quote, Source{}))
	lacks(t, "a quotation", masked, "«0»", "«50»", "«90»")
	equal(t, "restored", r.restoreText(masked), quote)
}

func TestAMemoryMasksNoLogValuesOnlyWhereAsked(t *testing.T) {
	ctx, r := t.Context(), newRun(t)
	vault, memory := r.fresh().vault, new(Memory)
	with := func(noLog bool) *Boundary { return New(vault, Config{NoLog: noLog, Memory: memory}) }
	must(In(ctx, with(true), "blue heron", Source{Hide: placeholder.NoLog}))
	equal(t, "in a result", kinds(jsonv.Encode(must(In(ctx, with(true), "a blue heron", Source{})))), `"a «HIDDEN»"`)
	equal(t, "in a graph's code", must(In(ctx, with(false), "a blue heron", Source{})), "a blue heron")

	must(In(ctx, with(false), "a default", Source{Hide: placeholder.NoLog}))
	equal(t, "a channel's default", kinds(jsonv.Encode(must(In(ctx, with(true), "is a default", Source{})))), `"is «HIDDEN»"`)

	unlogged := must(In(ctx, New(vault, Config{}), "grey plover", Source{Hide: placeholder.NoLog}))
	b := with(true)
	must(Out(ctx, b, unlogged, Worker))
	equal(t, "once restored", kinds(jsonv.Encode(must(In(ctx, b, "a grey plover", Source{})))), `"a «HIDDEN»"`)
}

func TestAListWithAPartMissingIsNotShown(t *testing.T) {
	d := Disclosed{"[LARGE_bbbbbbbb]": {Data: linkPrefix + `[LARGE_aaaaaaaa]",["last"]]}`}}
	equal(t, "the list", string(d.Value(raw(`"[LARGE_bbbbbbbb]"`))), `"[LARGE_bbbbbbbb]"`)
}
