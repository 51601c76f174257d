package jsonv

import (
	"encoding/json"
	"testing"
)

var values = []struct{ raw, stored, text, kind string }{
	{` { "b" : 1, "a" : [ ] } `, `{"a":[],"b":1}`, `{"a":[],"b":1}`, "object"},
	{`[9007199254740993, 1.10, -0, 1E400]`, `[9007199254740993,1.10,-0,1E400]`, `[9007199254740993,1.10,-0,1E400]`, "array"},
	{`["<é>"]`, `["\u003cé\u003e"]`, `["<é>"]`, "array"},
	{`"a\u0026\/\"\n"`, `"a\u0026/\"\n"`, "a&/\"\n", "string"},
	{`"\ud800"`, "\"\ufffd\"", "\ufffd", "string"},
	{`-1`, `-1`, `-1`, "number"},
	{`true`, `true`, `true`, "boolean"},
	{`false`, `false`, `false`, "boolean"},
	{`null`, `null`, `null`, "null"},
}

func TestForms(t *testing.T) {
	for _, v := range values {
		stored, err := Canonical([]byte(v.raw))
		if err != nil || string(stored) != v.stored || Text(stored) != v.text || Type(stored) != v.kind {
			t.Errorf("%s: stored %s, text %q, type %s, error %v", v.raw, stored, Text(stored), Type(stored), err)
		}
		if s, ok := AsString(stored); ok != (v.kind == "string") || ok && s != v.text {
			t.Errorf("AsString(%s) = %q, %v", stored, s, ok)
		}
	}
}

func TestOnlyOneValue(t *testing.T) {
	for _, raw := range []string{``, ` `, `1 2`, `{}}`, `[]]`, `1,`, `{"a":`, `01`, `NaN`} {
		if stored, err := Canonical([]byte(raw)); err == nil {
			t.Errorf("%q gave %s", raw, stored)
		}
	}
}

func TestStrictRefusesUnknownKeys(t *testing.T) {
	var v struct{ Amount any }
	if err := Strict([]byte(`{"amount":1.10}`), &v); err != nil || v.Amount != json.Number("1.10") {
		t.Errorf("got %#v, %v", v, err)
	}
	if Strict([]byte(`{"amuont":1}`), &v) == nil {
		t.Error("took an unknown key")
	}
}

func FuzzStoredForm(f *testing.F) {
	for _, v := range values {
		f.Add([]byte(v.raw))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		stored, err := Canonical(raw)
		if (err == nil) != json.Valid(raw) {
			t.Fatalf("%q: error %v, valid %v", raw, err, json.Valid(raw))
		}
		if err != nil {
			return
		}
		if again, err := Canonical(stored); err != nil || string(again) != string(stored) || string(Encode(stored)) != string(stored) {
			t.Fatalf("%s became %s, and %s through json.Marshal; error %v", stored, again, Encode(stored), err)
		}
	})
}
