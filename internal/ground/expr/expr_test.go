package expr_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/paraph-go/paraph/internal/ground/expr"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

func init() { _ = flag.Set("rapid.seed", "1") } // rapid defines the flag

var vars = map[string]json.RawMessage{
	"id":     []byte(`9007199254740993`),
	"huge":   []byte(`123456789012345678901234567890`),
	"fine":   []byte(`0.12345678901234567890123`),
	"absurd": []byte(`1e999999999`),
	"amount": []byte(`50.50`),
	"whole":  []byte(`2.0`),
	"secret": []byte(`"hunter2"`),
	"type":   []byte(`"bug"`),
	"lists":  []byte(`[3,1.5,2]`),
	"order":  []byte(`{"a":{"price":1.10},"b":2,"c":null,"d":4,"e":5,"f":6}`),
}

func TestEval(t *testing.T) {
	for _, c := range [][2]string{
		{`id`, `9007199254740993`},
		{`id + 2`, `9007199254740995`},
		{`id * 1.0`, `9007199254740993`},
		{`id == 9007199254740992.0`, `false`},
		{`id > 9007199254740992`, `true`},
		{`{"n": [id, huge, fine, absurd]}`, `{"n":[9007199254740993,123456789012345678901234567890,0.12345678901234567890123,1e999999999]}`},
		{`huge + 1`, `123456789012345678901234567891`},
		{`-huge < 50 && 50 < huge && huge in [1, huge]`, `true`},
		{`9223372036854775807 + 1`, `9223372036854775808`},
		{`string(huge)`, `"123456789012345678901234567890"`},
		{`math.round(fine * 100) + math.ceil(fine)`, `13`},
		{`amount`, `50.50`},
		{`order.a.price`, `1.10`},
		{`order.c`, `null`},
		{`amount > 50`, `true`},
		{`12.5 * 2`, `25`},
		{`7 / 2`, `3.5`},
		{`int(7 / 2)`, `3`},
		{`[-7 % 2, 5.5 % 2]`, `[-1,1.5]`},
		{`0.1 + 0.2 == 0.3`, `true`},
		{`19.99 * 3`, `59.97`},
		{`string(1000000.5)`, `"1000000.5"`},
		{`lists[whole] + lists[4 / 4]`, `3.5`},
		{`secret.substring(whole)`, `"nter2"`},
		{`[math.round(2), math.floor(amount), math.sqrt(9), math.abs(-1.5), math.greatest(lists)]`, `[2,50,3,1.5,3]`},
		{`lists.sort()`, `[1.5,2,3]`},
		{`["bb", "c", "aa"].sortBy(s, size(s))`, `["c","bb","aa"]`},
		{`lists + lists.range(2)`, `[3,1.5,2,0,1]`},
		{`lists.filter(n, n > 1.5).map(n, n * 2)`, `[6,4]`},
		{`order.map(k, k).join("")`, `"abcdef"`},
		{`{"z": 1, "y": 2, "x": 3}.filter(k, true)`, `["x","y","z"]`},
		{`"%.2f of %d, %s".format([amount, 3, {"b": 1, "a": 2}])`, `"50.50 of 3, {a: 2, b: 1}"`},
		{`"%.2f".format([whole])`, `"2.00"`},
		{`order.?z.orValue("none")`, `"none"`},
		{`order.?z`, `null`},
		{`order.?b.optMap(n, n + 1)`, `3`},
		{`has(order.a) && !has(order.z) && "b" in order`, `true`},
		{`type == "bug" && type(type) == string && type(lists) in [list, map]`, `true`},
		{`secret.matches("^h.*[0-9]$") && secret.upperAscii().startsWith("HUN")`, `true`},
		{`timestamp("2026-03-01T10:00:00+02:00") + duration("1h")`, `"2026-03-01T09:00:00Z"`},
		{`timestamp("2026-03-01T10:00:00Z").getHours("+02:00")`, `12`},
		{`true || missing`, `true`},
		{`"<" + "é"`, `"\u003cé"`},
	} {
		for range 5 { // map order differs between tries
			if got, err := expr.With(vars)(c[0]); err != nil || string(got) != c[1] {
				t.Errorf("%s = %s, %v; want %s", c[0], got, err, c[1])
				break
			}
		}
	}
}

func TestErrorsNameTheCauseAndNoValue(t *testing.T) {
	for _, c := range [][2]string{
		{`missing`, "the variable missing is not set"},
		{`size(missing)`, "the variable missing is not set"},
		{`order.z`, "no such key: z"},
		{`order.z + 1`, "no such key: z"},
		{`secret.z`, "no such key: z"},
		{`order[secret]`, "no such key;"},
		{`lists[id]`, "no such index"},
		{`secret + 1`, "`+` does not apply to (string, number)"},
		{`secret > 50`, "`>` does not apply to (string, number)"},
		{`order.c > 50`, "`>` does not apply to (null, number)"},
		{`secret ? 1 : 2`, "wrong type"},
		{`int(secret)`, "int() cannot use"},
		{`timestamp(secret)`, "timestamp() cannot use"},
		{`"a".matches("(" + secret)`, "RE2"},
		{`secret.substring(id)`, "out of range"},
		{`1 / 0`, "division by zero"},
		{`1.5 % 0`, "division by zero"},
		{`1e308 * 10`, "not a finite number"},
		{`double("NaN") > 1`, "not a finite number"},
		{`math.sqrt(-1)`, "not a finite number"},
		{`absurd > 50`, "too large"},
		{`[1, "a"].sort()`, "one type"},
		{`{1: 2}`, "must be strings"},
		{`b"a"`, "JSON cannot hold"},
		{`id.map(x, x)`, "cannot loop over a value of type number"},
		{`timestamp(0).getHours("Europe/Paris")`, "give an offset"},
		{`timestamp(0).getHours("Local")`, "give an offset"},
		{`len(secret)`, "no function len; use size"},
		{`1 +`, "ends too early"},
		{` `, "empty"},
		{`google.protobuf.Struct{}`, "no message types"},
		{strings.Repeat("(", 500) + "1" + strings.Repeat(")", 500), "recursion"},
	} {
		_, err := expr.With(vars)(c[0])
		if err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%s: got %v, want %q", c[0], err, c[1])
		} else if strings.Contains(err.Error(), "hunter2") || strings.Contains(err.Error(), "740993") {
			t.Errorf("%s: the error repeats a value: %v", c[0], err)
		}
	}
}

var runaways = map[string]string{
	"loops":    `lists.range(1000).all(a, lists.range(1000).all(b, lists.range(1000).all(c, a + b + c >= 0)))`,
	"absorbed": `lists.range(1000).all(a, lists.range(1000).all(b, [1, 2, 3].all(c, true))) || true`,
	"objects":  `lists.range(1000).map(a, lists.range(1000).map(b, {"a": a}))`,
	"decimals": `lists.range(1000).map(a, lists.range(100).map(b, 1.1 * 1.7 / 3))`,
	"tiny":     `lists.range(1000).map(a, lists.range(100).map(b, 1.1e-300 + 1.7e-290))`,
	"text":     `["ab"]` + strings.Repeat(".map(s, s + s)", 40),
	"list":     `[[1]]` + strings.Repeat(".map(s, s + s)", 40),
	"shared":   `[1]` + strings.Repeat(".map(s, [s, s])", 40),
	"compared": `[1]` + strings.Repeat(".map(s, [s, s])", 40) + ".all(s, s == s)",
	"replace":  `["aaaaaaaa"]` + strings.Repeat(`.map(s, s.replace("a", s))`, 6),
	"distinct": `lists.range(50000).distinct()`,
	"sort":     `lists.range(1000).map(a, lists.range(1000).reverse().sort())`,
	"search":   `["aa"]` + strings.Repeat(".map(s, s + s)", 17) + `.map(s, (s + s).indexOf(s + "b"))`,
	"pattern":  `["aa"]` + strings.Repeat(".map(s, s + s)", 13) + `.map(s, lists.range(99).map(i, s.matches("(a?){900}b")))`,
}

func TestRunawaysStop(t *testing.T) {
	for name, src := range runaways {
		_, err := expr.With(nil)(src)
		if err == nil || !strings.Contains(err.Error(), "more work") && !strings.Contains(err.Error(), "too large") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestLargeValuesFitTheBudget(t *testing.T) {
	rows := make([]map[string]int, 20000)
	for i := range rows {
		rows[i] = map[string]int{"n": i}
	}
	large := map[string]json.RawMessage{"text": jsonv.Encode(strings.Repeat("a", 5<<20)), "rows": jsonv.Encode(rows)}
	got, err := expr.With(large)(`[size(text), text.contains("b"), size(rows.filter(r, r.n % 2 == 0 && r.n < size(rows)))]`)
	if want := `[5242880,false,10000]`; err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestIntegerArithmeticIsExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := rapid.Int64().Draw(t, "a"), rapid.Int64().Draw(t, "b")
		x, y := big.NewInt(a), big.NewInt(b)
		want := fmt.Sprintf("[%d,%d,%d,%t]", new(big.Int).Add(x, y), new(big.Int).Sub(x, y), new(big.Int).Mul(x, y), a < b)
		got, err := expr.With(map[string]json.RawMessage{"a": jsonv.Encode(a), "b": jsonv.Encode(b)})(`[a + b, a - b, a * b, a < b]`)
		if err != nil || string(got) != want {
			t.Fatalf("got %s, %v; want %s", got, err, want)
		}
	})
}

func TestVarsFieldsAndPath(t *testing.T) {
	for _, c := range []struct{ src, vars, fields, path string }{
		{`a.b.c`, "a", "b", "a b c"},
		{`has(a.b)`, "a", "b", ""},
		{`a["y"] + a.?x.orValue(z)`, "a z", "x y", ""},
		{`b.map(a, a.n + math.abs(c)) + a.m`, "a b c", "m", ""},
		{`type(v) == string`, "v", "", ""},
	} {
		e, err := expr.Compile(c.src)
		if err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(e.Vars(), strings.Fields(c.vars)) || !slices.Equal(e.Fields("a"), strings.Fields(c.fields)) || !slices.Equal(e.Path(), strings.Fields(c.path)) {
			t.Errorf("%s: vars %v, fields %v, path %v", c.src, e.Vars(), e.Fields("a"), e.Path())
		}
	}
}

func TestCheck(t *testing.T) {
	channels := map[string]string{"s": "string", "type": "string", "n": "number", "i": "integer", "b": "boolean", "l": "array", "o": "object"}
	for _, c := range [][2]string{
		{`n * 2 + i / 1.5 - math.round(n) + double(s)`, "number"},
		{`n > 50 && i < 2.5 && n == i && type == "x" && type(v) == string`, "boolean"},
		{`b ? 1 : 2.5`, "number"},
		{`b ? s : null`, "any"},
		{`l.filter(x, x.n > i).sortBy(x, x.n)`, "array"},
		{`[1, 2.5].sort()`, "array"},
		{`o.?a.orValue(1)`, "any"},
		{`"%.2f".format([n]) + l.join(",")`, "string"},
		{`{"a": n, "b": s}`, "object"},
		{`n > "50"`, "in `n > \"50\"`: `>` does not apply to (number, string)"},
		{`size(n)`, "in `size(n)`: size() does not apply to (number)"},
		{`s + l`, "in `s + l`: `+` does not apply to (string, array)"},
		{`s.name`, "in `s.name`: type 'string' does not support field selection"},
		{`s.matches("(")`, "in `s.matches(\"(\")`: matches() needs an RE2 regular expression of at most 4096 bytes"},
	} {
		e, err := expr.Compile(c[0])
		if err != nil {
			t.Fatal(err)
		}
		got, err := e.Check(channels)
		if err != nil {
			got = err.Error()
		}
		if got != c[1] {
			t.Errorf("%s: got %s, want %s", c[0], got, c[1])
		}
	}
}

func BenchmarkEval(b *testing.B) {
	eval := expr.With(vars)
	for b.Loop() {
		if _, err := eval(`amount > 50 && size(secret) > 0`); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkRunaway(b *testing.B) {
	for name, src := range runaways {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := expr.With(nil)(src); err == nil {
					b.Fatal("it finished")
				}
			}
		})
	}
}
