package scripted_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/activities/internal/scripted"
	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/internal/edge/catalog"
)

func TestNodeAndTurnPickTheReply(t *testing.T) {
	script, err := catalog.ParseScript("s.yaml", []byte(`{a: [{calls: [{tool: x}, {tool: z}]}, {text: second}], special/a: [{text: own}]}`))
	if err != nil {
		t.Fatal(err)
	}
	p := scripted.Provider(script)
	for _, c := range []struct {
		node  string
		turn  int
		text  string
		calls int
	}{{"a", 1, "second", 0}, {"a", 0, "", 2}, {"x/y/a", 1, "second", 0}, {"special/a", 0, "own", 0}} {
		got, err := p.Complete(t.Context(), model.Request{Node: c.node, Turn: c.turn})
		if err != nil || got.Text != c.text || len(got.Calls) != c.calls || got.Model != "scripted" {
			t.Errorf("%v: got %+v, %v", c, got, err)
		}
	}
	_, err = p.Complete(t.Context(), model.Request{Node: "a", Turn: 2})
	if e, ok := errors.AsType[*model.Error](err); !ok || e.Temporary || !strings.Contains(e.Message, "node a needs reply 3 and has 2") {
		t.Errorf("got %v", err)
	}
}
