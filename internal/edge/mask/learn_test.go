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
	masked := must(In(ctx, r.fresh(), value, Source{}))
	equal(t, "masked", kinds(masked), `{"a":"I typed «PASSWORD», for «SSN»","password":"«PASSWORD»","ssn":"«SSN»"}`)
	equal(t, "restored", r.restore(masked, Worker), string(value))

	b := r.fresh()
	b.Learn(value)
	equal(t, "a later part", kinds(must(In(ctx, b, "it is tr0ub4dor&3x", Source{}))), "it is «PASSWORD»")
}

func TestFieldIsContextAtAnySize(t *testing.T) {
	r := newRun(t)
	masked := must(In(ctx, r.fresh(), raw("["+strings.Repeat(`"123456789",`, 5000)+"0]"), Source{Field: "ssns"}))
	lacks(t, "a long list", r.restore(masked, Evidence), "123456789")

	hidden := must(In(ctx, r.fresh(), jsonv.Encode("tr0ub4dor&3x"), Source{Field: "password", Hide: placeholder.NoLog}))
	equal(t, "a noLog password, revealed", kinds(r.restore(hidden, NoLog)), `"«PASSWORD»"`)
}
