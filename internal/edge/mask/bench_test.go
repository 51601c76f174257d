package mask

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

const sentence = "The order left the warehouse on Tuesday, and the customer was told of it. "

func BenchmarkSmallValue(b *testing.B) {
	v, value := newRun(b).vault(), raw(`{"order":"ORD-8830","amount":12.5,"note":"left at the door"}`)
	b.ReportAllocs()
	for b.Loop() {
		must(In(ctx, New(v, Config{Credentials: []string{credentialText}}), value, Source{}))
	}
}

func Benchmark5MB(b *testing.B) {
	var rows []any
	var text strings.Builder
	for i := 0; text.Len() < 5<<20; i++ {
		note := fmt.Sprint(i, " ", sentence)
		if i%50 == 0 {
			note += fmt.Sprintf("Write to user%d@example.com. ", i)
		}
		text.WriteString(note + strings.Repeat(" ", 20))
		rows = append(rows, map[string]any{"id": i, "note": note})
	}
	s := newSite(b)
	for name, value := range map[string]json.RawMessage{"text": jsonv.Encode(text.String()), "rows": jsonv.Encode(rows)} {
		b.Run("Mask/"+name, func(b *testing.B) {
			b.SetBytes(int64(len(value)))
			for b.Loop() {
				must(In(ctx, s.start().with(Config{Credentials: []string{credentialText}}), value, Source{}))
			}
		})
		b.Run("Restore/"+name, func(b *testing.B) {
			r := s.start()
			masked := must(In(ctx, r.fresh(), value, Source{}))
			b.SetBytes(int64(len(value)))
			for b.Loop() {
				r.restore(masked, Worker)
			}
		})
	}
}

// The speed of each case should be the same at both sizes.
func BenchmarkKnownValues(b *testing.B) {
	for _, c := range []struct {
		name, unit string
		value      func(i int) string
	}{
		{"prose", sentence + "customer-42@example.com ", func(i int) string { return fmt.Sprintf("customer-%d@example.com", i) }},
		{"near misses", "a", func(i int) string { return fmt.Sprint(strings.Repeat("a", 16+i%500), i) }},
	} {
		for _, size := range []int{1, 16} {
			b.Run(fmt.Sprintf("%s/%dMB", c.name, size), func(b *testing.B) {
				text := strings.Repeat(c.unit, size<<20/len(c.unit))
				var x index
				for i := range 5000 {
					x.add(c.value(i), label{"PERSON", personal})
				}
				x.find(sentence, nil)
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					x.find(text, nil)
				}
			})
		}
	}
}
