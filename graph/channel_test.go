package graph_test

import (
	"encoding/json"
	"testing"

	"github.com/paraph-go/paraph/graph"
)

func TestChannelReduce(t *testing.T) {
	list, object := graph.Channel{Type: graph.Array, Reducer: graph.Append}, graph.Channel{Type: graph.Object, Reducer: graph.Merge}
	integer := graph.Channel{Type: graph.Integer}
	const fraction = "expected an integer, got a number with a fraction"
	for _, c := range []struct {
		channel                graph.Channel
		current, written, want string
	}{
		{list, `[]`, `[1.50,2]`, `[1.50,2]`},
		{list, `[1]`, `[]`, `[1]`},
		{list, `[1]`, `[[2]]`, `[1,[2]]`},
		{list, `[1]`, `{"a":1}`, `[1,{"a":1}]`},
		{list, `[]`, `null`, `[null]`},
		{object, `{"b":{"x":1},"c":9007199254740993}`, `{"a":null,"b":{"y":2}}`, `{"a":null,"b":{"y":2},"c":9007199254740993}`},
		{object, `{}`, `[]`, "expected an object, got an array"},
		{integer, ``, `2.0`, `2.0`},
		{integer, ``, `-1.5e1`, `-1.5e1`},
		{integer, ``, `1e999999999999999999999`, `1e999999999999999999999`},
		{integer, ``, `9007199254740993.1`, fraction},
		{integer, ``, `10e-2`, fraction},
		{integer, ``, `"hunter2"`, "expected an integer, got a string"},
		{graph.Channel{Type: graph.String}, `"a"`, `null`, "expected a string, got null"},
		{graph.Channel{Type: graph.Any}, `"a"`, `null`, `null`},
	} {
		got, err := c.channel.Reduce([]byte(c.current), []byte(c.written))
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != c.want {
			t.Errorf("%s then %s: got %s, want %s", c.current, c.written, got, c.want)
		}
	}
}

func TestChannelZero(t *testing.T) {
	for kind, want := range map[graph.Type]string{
		graph.String: `""`, graph.Number: `0`, graph.Integer: `0`, graph.Boolean: `false`, graph.Array: `[]`, graph.Object: `{}`, graph.Any: `null`,
	} {
		if got := (graph.Channel{Type: kind}).Zero(); string(got) != want {
			t.Errorf("%s: got %s", kind, got)
		}
	}
	if got := (graph.Channel{Type: graph.Number, Default: []byte(`1.50`)}).Zero(); string(got) != `1.50` {
		t.Errorf("the default became %s", got)
	}
}

func TestCheckInput(t *testing.T) {
	def := loadSample(t)
	if err := def.CheckInput(map[string]json.RawMessage{"ticket": []byte(`""`)}); err != nil {
		t.Error(err)
	}
	err := def.CheckInput(map[string]json.RawMessage{"tikcet": []byte(`"a"`), "passport": []byte(`123456789`)})
	const want = `input of graph "refund": channel "passport": expected a string, got a number; ` +
		`unknown channel "tikcet" (did you mean "ticket"?); channel "ticket" is required; give it a value`
	if err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}
