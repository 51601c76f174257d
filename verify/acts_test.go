package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/audit"
	"github.com/paraph-go/paraph/internal/testkit/simulate"
)

// Of four payments, one runs unasked, one is denied, one is edited, and one loses an approver and then expires.
func TestEveryCallAndRequestIsListedAsItEnded(t *testing.T) {
	workIn(t)
	def := must(graph.Parse("g.yaml", []byte(`{name: g, start: a, models: {default: {provider: openai, model: m}}, nodes: {a: {agent: {prompt: Pay., tools: [pay]}}},
  tools: {pay: {exec: [pay], approval: [{when: "args.n > 5", quorum: 2, expires: 1h}, {when: "args.n > 99", deny: Too much.}]}}}`)))
	edit := simulate.Approve("bob")
	edit.Args = []byte(`{"n": 7}`)
	run := must(simulate.Play(def, simulate.Script{
		Replies: map[string][]record.ModelReplied{"a": {
			simulate.Call("pay", `{"n": 1}`), simulate.Call("pay", `{"n": 100}`), simulate.Call("pay", `{"n": 8}`), simulate.Call("pay", `{"n": 9}`), simulate.Say("Done."),
		}},
		Results:   map[string][]record.Returned{"pay": {simulate.Return("true")}},
		Decisions: map[string][]approval.Vote{"a": {simulate.Approve("ann"), edit, simulate.Approve("cy"), simulate.Approve("gone")}},
	}))
	late := simulate.Approve("dee")
	late.Request = run.Machine.Pending()[0].ID
	must(0, run.Apply(record.KindPolicyRead, record.PolicyRead{Request: late.Request}))
	must(run.Decide(late))
	must(0, run.Wait(time.Hour))
	must(0, run.Play())
	var file bytes.Buffer
	must(must(run.Capsule(false)).WriteTo(&file))
	write("pay.json", file.Bytes())

	var f audit.Finding
	_, output := verify("pay.json", "--key", "key.pub", "--json")
	must(0, json.Unmarshal([]byte(output), &f))
	var got []string
	for _, c := range f.Calls {
		got = append(got, fmt.Sprint(strings.Join(strings.Fields(string(c.Args)), ""), c.Status, c.By))
	}
	for _, d := range f.Decisions {
		got = append(got, fmt.Sprint(d.By, ":", d.Counted, ":", d.Outcome))
	}
	const want = `{"n":1}ok[] {"n":100}denied[] {"n":7}ok[bob cy] {"n":9}expired[] ann:false:replaced bob:true:replaced cy:true:approved gone:false:expired dee:true:expired`
	if strings.Join(got, " ") != want {
		t.Errorf("got  %s\nwant %s", strings.Join(got, " "), want)
	}
	_, output = verify("pay.json", "--key", "key.pub")
	for text, times := range map[string]int{"Made, with nobody asked": 1, "Made, approved by bob and cy": 1, "Not made: its request expired": 1, "Expired: Call pay": 1, "This did not count.": 2} {
		if strings.Count(output, text) != times {
			t.Errorf("want %q %d times in:\n%s", text, times, output)
		}
	}
}
