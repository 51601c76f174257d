package schema_test

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/paraph-go/paraph/internal/ground/schema"
)

func nested(depth int, leaf string) string {
	return strings.Repeat(`{"op":"c","of":[`, depth) + leaf + strings.Repeat(`]}`, depth)
}

// filter is a recursive schema. In shape, <A>, <B> and <C> stand for its three operators.
func filter(shape, ref string) string {
	operator := func(name string) string {
		return `{"type":"object","properties":{"op":{"const":"` + name + `"},"of":{"items":` + ref + `}}}`
	}
	return strings.NewReplacer("<A>", operator("a"), "<B>", operator("b"), "<C>", operator("c")).Replace(shape)
}

// fan is a schema that reaches its last definition by 2^40 ways.
func fan(keyword, beside string) string {
	defs := `"40":{"type":"string"}`
	for i := range 40 {
		defs += fmt.Sprintf(`,"%d":{"%s":[{"$ref":"#/$defs/%d"},{"$ref":"#/$defs/%[3]d"}]}`, i, keyword, i+1)
	}
	return `{"$ref":"#/$defs/0",` + beside + `"$defs":{` + defs + `}}`
}

func allocatesLittle(t *testing.T, work func()) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	if mb := (after.TotalAlloc - before.TotalAlloc) >> 20; mb > 250 {
		t.Errorf("it allocated %d MB", mb)
	}
}

func TestRecursionGetsTheRightVerdict(t *testing.T) {
	for _, shape := range []string{
		`{"oneOf":[<A>,<B>,<C>]}`,
		`{"anyOf":[<A>,<B>,<C>]}`,
		`{"allOf":[<C>,<C>,<C>]}`,
		`{"if":<A>,"then":<A>,"else":{"if":<C>,"then":<C>,"else":<B>}}`,
		`{"not":{"not":{"oneOf":[<A>,<B>,<C>]}}}`,
		`{"oneOf":[<A>,<B>,<C>],"unevaluatedProperties":false}`,
	} {
		allocatesLittle(t, func() {
			verdicts(t, filter(shape, `{"$ref":"#"}`), []string{nested(12, `{"op":"c"}`), nested(120, `{"op":"c"}`)}, []string{nested(12, "1"), nested(120, "1")})
		})
	}
	for _, keyword := range []string{"allOf", "anyOf"} {
		verdicts(t, fan(keyword, ""), []string{`"a"`}, []string{`1`, `{}`})
	}
	verdicts(t, `{"anyOf":[{"type":"string"},{"$ref":"#"}]}`, []string{`"a"`}, []string{`1`})
}

func TestMessageLeadsToTheDeepFault(t *testing.T) {
	err := schema.Check([]byte(filter(`{"oneOf":[<A>,<B>,<C>]}`, `{"$ref":"#"}`)), []byte(nested(12, "1")))
	if err == nil || !strings.HasPrefix(err.Error(), strings.Repeat("of.0.", 9)) || !strings.Contains(err.Error(), "must be object, not number") {
		t.Errorf("got %v", err)
	}
}

func TestLimits(t *testing.T) {
	slow := `"` + strings.Repeat("a", 60) + `!"`
	for name, c := range map[string]struct{ schema, value, want string }{
		"depth":         {`{}`, nested(200, "1"), "limit of 256 levels"},
		"dynamic scope": {filter(`{"$dynamicAnchor":"f","oneOf":[<A>,<B>,<C>]}`, `{"$dynamicRef":"#f"}`), nested(100, "1"), "cannot be checked"},
		"annotations":   {fan("allOf", `"unevaluatedProperties":false,`), `"a"`, "cannot be checked"},
		"under not":     {`{"not":{"pattern":"^(?=a)(a|aa)+\\1$"}}`, slow, "cannot be checked"},
		// Each of these alone is matched in time.
		"many strings": {`{"items":{"not":{"pattern":"^(?=a)(a|aa)+\\1$"}}}`, "[" + strings.Repeat(`"`+slow[35:]+",", 20_000) + "1]", "cannot be checked"},
	} {
		allocatesLittle(t, func() {
			if err := schema.Check([]byte(c.schema), []byte(c.value)); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s: got %v, want %q", name, err, c.want)
			}
		})
	}
	// The limit grows with the value, and a pattern that Go can match has no bad case.
	verdicts(t, `{"items":{"type":"number"}}`, []string{"[" + strings.Repeat("0,", 300_000) + "0]"}, nil)
	verdicts(t, `{"pattern":"^(a|aa)+$"}`, nil, []string{slow})
}

func TestUniqueItems(t *testing.T) {
	alike := make([]string, 1<<12)
	for i := range alike {
		alike[i] = "[" + strings.NewReplacer("0", "1,", "1", "-1,").Replace(fmt.Sprintf("%012b", i)) + "1]"
	}
	allocatesLittle(t, func() {
		verdicts(t, `{"uniqueItems":true}`, []string{"[" + strings.Join(alike, ",") + "]", `[1,"1",0.1]`}, []string{`[{"a":[10]},2,{"a":[1.0e1]}]`})
	})
}

func TestChecksAtOnce(t *testing.T) {
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			verdicts(t, filter(`{"oneOf":[<A>,<C>]}`, `{"$ref":"#"}`), []string{nested(100, `{"op":"a"}`)}, []string{nested(100, "1")})
		})
	}
	wg.Wait()
}
