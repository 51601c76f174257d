package paraphtest_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/paraph-go/paraph"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/paraphtest"
)

// looping runs a node that sets these channels, so many times over.
func looping(t *testing.T, turns int, channels, set string, input map[string]any) *paraphtest.Result {
	t.Helper()
	def, err := graph.Parse("loop.yaml", fmt.Appendf(nil, `{name: loop, limits: {steps: 100000}, channels: {i: {type: integer}, %s}, start: turn,
  nodes: {turn: {set: {i: "{{ i + 1 }}", %s}, next: [{when: "i < %d", to: turn}]}}}`, channels, set, turns))
	if err != nil {
		t.Fatal(err)
	}
	return paraphtest.Run(t, paraph.App{Graphs: []*graph.Definition{def}}, paraphtest.Case{Input: input})
}

func wantValue[T any](t *testing.T, r *paraphtest.Result, channel string, want T) {
	t.Helper()
	var got T
	if err := json.Unmarshal(r.Channels[channel], &got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%s is %.300s, and the run ended with %v", channel, r.Channels[channel], r.Err)
	}
}

var filler = strings.Repeat("all well. ", 200)

func TestAWriteStoresWhatItAdds(t *testing.T) {
	const turns = 150
	list, object := []string{}, map[string]string{}
	for i := range turns {
		list = append(list, fmt.Sprint(i, " ada@example.com ", filler))
		object[fmt.Sprint("k", i%100)] = list[i]
	}
	for _, option := range []string{"", ", noLog: true"} {
		line := `string(i) + ' ' + who + ' ` + filler + `'`
		r := looping(t, turns, `who: {type: string}, n: {type: integer}, list: {type: array, reducer: append`+option+`}, sum: {type: array`+option+`}, object: {type: object, reducer: merge`+option+`}`,
			`list: "{{ `+line+` }}", sum: "{{ sum + [`+line+`] }}", object: "{{ {'k' + string(i % 100): `+line+`} }}", n: "{{ size(list) + size(object) }}"`, map[string]any{"who": "ada@example.com"})
		wantValue(t, r, "list", list)
		wantValue(t, r, "sum", list)
		wantValue(t, r, "object", object)
		wantValue(t, r, "n", turns-1+100)
		// Storing each channel whole would take 75 times what was written.
		if written := 3 * turns * len(filler); len(r.Capsule) > 10*written || strings.Contains(string(r.Capsule), "ada@") {
			t.Errorf("%q: the capsule takes %d bytes for %d written, or holds the address", option, len(r.Capsule), written)
		}
	}
}

func TestWhatAMergeReplacesStopsCounting(t *testing.T) {
	big := strings.Repeat(filler, 500)
	r := looping(t, 300, `big: {type: string}, o: {type: object, reducer: merge}`, `o: {k: "{{ big }}", n: "{{ string(i) }}"}`,
		map[string]any{"big": big, "o": map[string]string{"first": big[:40_000]}})
	wantValue(t, r, "o", map[string]string{"first": big[:40_000], "k": big, "n": "299"})
}

func TestReadingAPartGivesWhatReadingAllWould(t *testing.T) {
	var rows []map[string]any
	var want []string
	for i := range 40 {
		rows = append(rows, map[string]any{"email": fmt.Sprintf("user%d@example.com", i), "note": filler})
		want = append(want, fmt.Sprintf("USER%d@EXAMPLE.COM", i))
	}
	for _, option := range []string{"", ", noLog: true"} {
		r := looping(t, len(rows), `doc: {type: object`+option+`}, seen: {type: array, reducer: append}`,
			`seen: "{{ doc.rows[i].email.upperAscii() }}"`, map[string]any{"doc": map[string]any{"rows": rows}})
		wantValue(t, r, "seen", want)
		if strings.Contains(strings.ToLower(string(r.Capsule)), "user7@") {
			t.Errorf("%q: the capsule holds an address", option)
		}
	}
}

func TestAValueThatKeepsGrowingIsRefused(t *testing.T) {
	for _, c := range []struct{ channel, set, want string }{
		{`{type: any}`, `["{{ v }}"]`, "levels"},
		{`{type: any}`, `{a: [[["{{ v }}"]]], pad: "` + filler + `"}`, "levels"},
		{`{type: any, noLog: true}`, `[[[[[[[["{{ v }}"]]]]]]]]`, "levels"},
		{`{type: any}`, `["{{ v }}", "{{ v }}"]`, "limit is 1024 MiB"},
		{`{type: string}`, `"{{ v }} {{ v }}"`, "limit is 1024 MiB"},
		{`{type: array, reducer: append}`, `["{{ v }}", "` + filler + `"]`, "limit is 1024 MiB"},
	} {
		t.Run(c.channel+c.set[:9], func(t *testing.T) {
			r := looping(t, 5000, "v: "+c.channel, "v: "+c.set, nil)
			if !errors.Is(r.Err, paraph.ErrLimit) || !strings.Contains(r.Err.Error(), c.want) {
				t.Errorf("the run ended with %.300v", r.Err)
			}
		})
	}
}
