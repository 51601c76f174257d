package mask

import (
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

func TestValueFoundByContextIsMaskedWithoutItToo(t *testing.T) {
	r := newRun(t)
	value := raw(`{"a":"I typed tr0ub4dor&3x, for 123456789","password":"tr0ub4dor&3x","ssn":"123456789"}`)
	masked := must(r.fresh().Mask(ctx, value))
	equal(t, "masked", kinds(masked), `{"a":"I typed «PASSWORD», for «SSN»","password":"«PASSWORD»","ssn":"«SSN»"}`)
	equal(t, "restored", r.restore(masked, everything), string(value))

	b := r.fresh()
	b.Learn(value)
	equal(t, "a later part", kinds(must(b.MaskText(ctx, "it is tr0ub4dor&3x"))), "it is «PASSWORD»")
}

func TestFieldIsContextAtAnySize(t *testing.T) {
	r := newRun(t)
	masked := must(r.fresh().MaskField(ctx, "ssns", raw("["+strings.Repeat(`"123456789",`, 5000)+"0]")))
	lacks(t, "a long list", r.restore(masked, Reveal{}), "123456789")

	hidden := first(r.fresh().Hide(ctx, placeholder.NoLog, "password", jsonv.Encode("tr0ub4dor&3x"), Outside))
	equal(t, "a noLog password, revealed", kinds(r.restore(hidden, Reveal{NoLog: true})), `"«PASSWORD»"`)
}
