package redact

import (
	"net/url"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/label"
)

// encoded reads a value of a URL's query, or of a posted form, as what it stands for.
func (f *finder) encoded(v label.Field) {
	value := strings.TrimRight(f.text[v.Start:(^(space|quote)).skip(f.text[:v.End], v.Start)], ").,>")
	if !strings.Contains(value, "%") && (!strings.Contains(value, "+") || len(value) > 24 && looksRandom(value)) {
		return
	}
	plain, err := url.QueryUnescape(value)
	if err != nil {
		return
	}
	inner := finder{Scanner: f.Scanner, key: v.Label, text: plain, decoded: true}
	inner.between(0, len(plain))
	inner.fields()
	if len(inner.found) == 0 && f.personal&persons != 0 {
		inner.names()
	}
	i, passed := v.Start, 0
	place := func(n int) int {
		for ; passed < n; i, passed = i+1, passed+1 {
			if f.text[i] == '%' {
				i += 2
			}
		}
		return i
	}
	for _, s := range merge(inner.found) {
		if !IsSecret(s.Kind) {
			f.add(place(s.Start), place(s.End), s.Kind)
		}
	}
}
