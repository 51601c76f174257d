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
	must(hider.MaskText(ctx, "the ledger holds no noLog value yet"))
	name := first(hider.Hide(ctx, placeholder.NoLog, "", value, Outside))
	equal(t, "hidden", kinds(name), `"«NOLOG»"`)
	equal(t, "hidden again", first(r.with(Config{NoLog: true}).Hide(ctx, placeholder.NoLog, "", value, Outside)), name)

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
			masked := must(b.Mask(ctx, raw(c.value)))
			equal(t, "masked", kinds(masked), c.want)
			equal(t, "revealed", kinds(r.restore(masked, Reveal{Hidden: true})), c.revealed)
			equal(t, "restored", r.restore(masked, everything), c.value)
			equal(t, "masked twice", first(b.MaskModel(ctx, masked)), masked)
		}
	}
}

func TestRestoredHiddenValuesAreSearchedFor(t *testing.T) {
	r := newRun(t)
	name := first(r.fresh().Hide(ctx, placeholder.Hidden, "", raw(`["derived-value"]`), Outside))
	b := r.fresh()
	equal(t, "before", must(b.MaskText(ctx, "a derived-value")), "a derived-value")
	must(b.Restore(ctx, name, everything))
	equal(t, "after", kinds(must(b.MaskText(ctx, "a derived-value"))), "a «HIDDEN»")
}

func TestLongNoLogValues(t *testing.T) {
	r := newRun(t)
	var letter strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&letter, "línea «%d»\n", i)
	}
	text := letter.String()
	b := r.fresh()
	must(b.Wrap(ctx, placeholder.NoLog, must(b.Mask(ctx, jsonv.Encode(text)))))
	for _, echo := range []string{text, inJSON(text)} {
		equal(t, "the whole", kinds(must(r.with(Config{NoLog: true}).MaskText(ctx, "<"+echo+">"))), "<«HIDDEN»>")
	}
	quote := text[:strings.Index(text, "«100»")]
	masked := must(b.MaskText(ctx, quote))
	lacks(t, "a quotation", masked, "«0»", "«50»", "«90»")
	equal(t, "restored", r.restoreText(masked, everything), quote)
}
