package mask

import (
	"encoding/base32"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

func TestMaskAndRestore(t *testing.T) {
	r := newRun(t)
	fill := strings.NewReplacer("KEY", token, "CRED", credentialText).Replace
	for _, c := range []struct{ name, value, want string }{
		{"ordinary", `[9007199254740993,1.10,1647725122227,"ORD-8830","max_tokens: 4096",null,true,"",{}]`, `[9007199254740993,1.10,1647725122227,"ORD-8830","max_tokens: 4096",null,true,"",{}]`},
		{"text", `"é 🙂 ann@example.com, (KEY)."`, `"é 🙂 «EMAIL», («GITHUB_TOKEN»)."`},
		{"keys", `{"ann@example.com":1,"bob@example.com":1}`, `{"«EMAIL»":1,"«EMAIL»":1}`},
		{"a card as key, string and number", `{"4111111111111111":["4111111111111111",4111111111111111]}`, `{"«CARD»":["«CARD»","«CARD»"]}`},
		{"a key as context", `{"password":["tr0ub4dor&3x"],"ssn":536228726}`, `{"password":["«PASSWORD»"],"ssn":"«SSN»"}`},
		{"JSON text", `"{ \"to\" :\"ann@example.com\", \"n\": 1.0, \"k\":\"a\\nKEY\"}"`, `"{ \"to\" :\"«EMAIL»\", \"n\": 1.0, \"k\":\"a\\n«GITHUB_TOKEN»\"}"`},
		{"escapes", `"ann\u0040example.com \u005bEMAIL_0123abcd]"`, `"«EMAIL» «TEXT»"`},
		{"a repeated key", `{"a":"KEY","a":1}`, `{"a":1}`},
		{"a credential", `"xCREDx"`, `"x«CREDENTIAL»x"`},
		{"a secret in an address", `"a.CRED@example.com"`, `"«CREDENTIAL»"`},
		{"shaped text", `{"[NOLOG_0123abcd]":"[A_00000000][A_00000000]"}`, `{"«TEXT»":"«TEXT»«TEXT»"}`},
		{"a credential in shaped text", `"[X_CRED]"`, `"«CREDENTIAL»"`},
		{"a card in shaped text", `"[X_4111111111111111]"`, `"«CARD»"`},
		{"a key as a kind", `"[AKIA` + base32.StdEncoding.EncodeToString([]byte(credentialText[:10])) + `_0123abcd]"`, `"«AWS_KEY_ID»"`},
		{"half a placeholder", `"[EMAIL_ CRED] [EMAIL_CRED [EMAIL_[A_00000000]]"`, `"[EMAIL_ «CREDENTIAL»] [EMAIL_«CREDENTIAL» [EMAIL_«TEXT»]"`},
		{"a value that a placeholder exposes", `"CRED4111111111111111"`, `"«CREDENTIAL»«CARD»"`},
	} {
		t.Run(c.name, func(t *testing.T) {
			config := Config{Credentials: []string{credentialText, ""}}
			masked := must(In(ctx, r.with(config), json.RawMessage(fill(c.value)), Source{}))
			equal(t, "masked", kinds(masked), c.want)
			equal(t, "restored", r.restore(masked, Worker), string(raw(fill(c.value))))
			lacks(t, "all but secrets", r.restore(masked, NoLog|Hidden|Personal|Literal), token, credentialText)
			again, unknown := both(wrote(r.with(config), masked, ""))
			equal(t, "masked twice", string(again), string(masked))
			equal(t, "unknown", unknown, nil)
		})
	}
}

func TestNamesMatchWithinARunOnly(t *testing.T) {
	s := newSite(t)
	a, b := s.start(), s.start()
	name := must(In(ctx, a.fresh(), address, Source{}))
	equal(t, "another worker", must(In(ctx, a.fresh(), "to "+address, Source{Own: true, Whole: true})), "to "+name)
	equal(t, "in JSON", string(must(In(ctx, a.fresh(), raw(`{"`+address+`":1}`), Source{}))), `{"`+name+`":1}`)
	lacks(t, "another run", must(In(ctx, b.fresh(), address, Source{})), name, address)
	equal(t, "restored in another run", b.restoreText(name), name)
}

func TestOutsideTextCannotNameAValue(t *testing.T) {
	r := newRun(t)
	name := must(In(ctx, r.fresh(), token, Source{}))
	forged := must(In(ctx, r.fresh(), name, Source{}))
	equal(t, "masked", kinds(forged), "«TEXT»")
	equal(t, "restored", r.restoreText(forged), name)
	equal(t, "for a model", must(Out(ctx, r.fresh(), forged, Model|NoLog)), forged)
}

func TestCollidingNames(t *testing.T) {
	r := newRun(t)
	scratch, seen := r.vault(), map[string]string{}
	var a, b string
	for i := 0; a == ""; i++ {
		b = fmt.Sprintf("u%d@example.com", i)
		short := scratch.Put("EMAIL", false, jsonv.Encode(b))[:len("[EMAIL_")+8]
		a, seen[short] = seen[short], b
	}
	short, long := must(In(ctx, r.fresh(), a, Source{})), must(In(ctx, r.fresh(), b, Source{}))
	if len(long) <= len(short) {
		t.Fatalf("%s is no longer than %s", long, short)
	}
	equal(t, "restored", r.restoreText(short+" "+long), a+" "+b)
}

func TestPlainValuesLeaveTheLedgerAlone(t *testing.T) {
	r := newRun(t)
	b, value := r.with(Config{Credentials: []string{credentialText}}), raw(`{"a":["[b]",1]}`)
	must(In(ctx, b, value, Source{}))
	must(In(ctx, b, "hello", Source{}))
	must(Out(ctx, b, value, Worker))
	must(b.Inspect(ctx, value))
	first(wrote(b, value, ""))
	first(b.Unwrap(ctx, value))
	must(Out(ctx, b, "hello", Model|NoLog))
	equal(t, "reads and writes", [2]int{r.reads, r.writes}, [2]int{})
	must(In(ctx, b, raw(`["ann@example.com","bob@example.com"]`), Source{}))
	equal(t, "reads and writes for two addresses", [2]int{r.reads, r.writes}, [2]int{0, 1})
}

func TestLargeValuesSpill(t *testing.T) {
	r := newRun(t)
	fits := jsonv.Encode(strings.Repeat("a", placeholder.Inline-2))
	equal(t, "at the limit", string(must(In(ctx, r.fresh(), fits, Source{}))), string(fits))

	text := strings.Repeat("words ", placeholder.Inline/6) + address
	value := jsonv.Encode([]string{text})
	for _, masked := range []json.RawMessage{must(In(ctx, r.fresh(), value, Source{})), first(wrote(r.fresh(), value, ""))} {
		equal(t, "masked", kinds(masked), `"«LARGE»"`)
		lacks(t, "opened", r.restore(masked, Evidence), address, placeholder.Large)
		equal(t, "restored", r.restore(masked, Personal), string(value))
	}
	masked := must(In(ctx, r.fresh(), text, Source{}))
	equal(t, "masked text", kinds(masked), "«LARGE»")
	equal(t, "restored text", r.restoreText(masked), text)
	lacks(t, "local text", must(In(ctx, r.fresh(), text, Source{Own: true, Whole: true})), address, placeholder.Large)
}

func TestUnusableValues(t *testing.T) {
	r := newRun(t)
	nested := func(n int) string { return strings.Repeat("[", n) + `"[[\"[["` + strings.Repeat("]", n) }
	equal(t, "at the limit", string(must(In(ctx, r.fresh(), raw(nested(jsonv.MaxDepth)), Source{}))), nested(jsonv.MaxDepth))
	for value, want := range map[string]string{
		nested(jsonv.MaxDepth + 1): "more than 200 levels",
		nested(1 << 20):            "more than 200 levels",
		`{"a":` + token:            "not valid JSON at byte 6",
		`1 2`:                      "not exactly one JSON value",
	} {
		if _, err := In(ctx, r.fresh(), json.RawMessage(value), Source{}); !errors.Is(err, ErrValue) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	equal(t, "bytes that are not UTF-8", kinds(must(In(ctx, r.fresh(), "\xff "+address, Source{}))), "\ufffd «EMAIL»")
}

func TestNothingComesBackWhenTheLedgerFails(t *testing.T) {
	r := newRun(t)
	r.row.ID = "never-created"
	r.row.Key = must(r.keys.NewRunKey(r.row.ID))
	if masked, err := In(ctx, r.fresh(), address, Source{}); err == nil || masked != "" {
		t.Fatalf("got %q, %v", masked, err)
	}
}
