package machine_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/core/machine"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/testkit/simulate"
	"github.com/paraph-go/paraph/replay"
)

// These are the cases too large, or too close to the driver, for a transcript.

func parse(yaml string) *graph.Definition { return must(graph.Parse("test.yaml", []byte(yaml))) }

const (
	loopGraph = `
name: loop
channels: {n: {type: integer}, until: {type: integer}}
limits: {steps: 1000000}
start: count
nodes:
  count: {set: {n: "{{ n + 1 }}"}, next: [{when: n < until, to: count}]}
`
	eachGraph = `
name: each
channels: {ids: {type: array}, found: {type: array}, count: {type: integer}}
tools: {get: {exec: [get], approval: never}}
limits: {steps: 1000000}
start: all
nodes:
  all:   {each: {in: ids, node: one, output: found, limit: 100}, next: count}
  one:   {tool: {name: get, args: {id: "{{ item }}"}}}
  count: {set: {count: "{{ size(found) }}"}}
`
	agentGraph = `
name: agent
models: {default: {provider: openai, model: m}}
tools: {get: {exec: [get], approval: never}}
start: bot
nodes:
  bot: {agent: {prompt: Go., tools: [get], maxTurns: 100000}}
`
)

func returning(size int) map[string][]record.Returned {
	return map[string][]record.Returned{"get": {simulate.Return(`"` + strings.Repeat("x", size) + `"`)}}
}

func eachScript(elements, resultSize int) simulate.Script {
	return simulate.Script{Input: fmt.Sprintf(`{"ids": %s}`, jsonv.Encode(make([]int, elements))), Results: returning(resultSize)}
}

func agentScript(turns, callsPerTurn, resultSize int) simulate.Script {
	reply := record.ModelReplied{Calls: slices.Repeat(simulate.Call("get", "{}").Calls, callsPerTurn)}
	replies := append(slices.Repeat([]record.ModelReplied{reply}, turns), simulate.Say("Done."))
	return simulate.Script{Replies: map[string][]record.ModelReplied{"bot": replies}, Results: returning(resultSize)}
}

func complete(tb testing.TB, def *graph.Definition, s simulate.Script) *simulate.Run {
	tb.Helper()
	run := must(simulate.Play(def, s))
	if run.Result.Status != record.Completed {
		tb.Fatalf("the run is %s: %s", run.Result.Status, run.Result.Error)
	}
	return run
}

func recordBytes(run *simulate.Run) (total int) {
	for _, r := range run.Records {
		total += len(r.Data)
	}
	return total
}

func TestRecordsGrowLinearlyAndStateDoesNot(t *testing.T) {
	short := recordBytes(complete(t, parse(agentGraph), agentScript(10, 1, 10_000)))
	run := must(simulate.Start(parse(agentGraph), agentScript(100, 1, 10_000)))
	for run.Result == nil {
		must(0, run.Answer(run.InFlight[0]))
		if state := len(jsonv.Encode(run.Machine)); state > 2000 {
			t.Fatalf("after %d records the state takes %d bytes", len(run.Records), state)
		}
	}
	if long := recordBytes(run); long > 10*short || long < 100*10_000 {
		t.Errorf("10 turns take %d bytes, and 100 take %d", short, long)
	}
}

func TestManyResultsGoByReference(t *testing.T) {
	// Each result is small enough to be held, and together they are more than one record takes.
	const count, size = 50, 30_000
	if got := complete(t, parse(eachGraph), eachScript(count, size)).Result.Channels["count"]; string(got) != fmt.Sprint(count) {
		t.Errorf("each collected %s outputs", got)
	}
	for _, r := range complete(t, parse(agentGraph), agentScript(1, count, size)).Records {
		if r.Kind != record.KindModelCall {
			continue
		}
		if call := record.Read[record.ModelCall](r); call.Turn == 1 && (len(call.Messages) != count || !strings.HasPrefix(call.Messages[count-1].Text, "[LARGE_")) {
			t.Errorf("the model got %d results, in %d bytes", len(call.Messages), len(r.Data))
		}
	}
}

func TestLimitsRefuseBeforeAnyCall(t *testing.T) {
	wide := strings.Replace(agentGraph, "prompt: Go.", `prompt: "`+strings.Repeat("{{ page }}", 40)+`"`, 1) + "channels: {page: {type: string}}"
	for want, run := range map[string]*simulate.Run{
		"at most 10000 elements": must(simulate.Play(parse(eachGraph), eachScript(record.MaxItems+1, 1))),
		"the limit is 1024 KiB":  must(simulate.Play(parse(wide), simulate.Script{Input: `{"page": "` + strings.Repeat("x", 30_000) + `"}`})),
	} {
		called := slices.ContainsFunc(run.Records, func(r record.Record) bool { return strings.HasSuffix(string(r.Kind), ".call") })
		if called || run.Result.Code != record.CodeLimit || !strings.Contains(run.Result.Error, want) {
			t.Errorf("want %q and no call; got %q, and a call: %v", want, run.Result.Error, called)
		}
	}
}

func TestLongLoopReturnsToItsDriver(t *testing.T) {
	run := must(simulate.Start(parse(loopGraph), simulate.Script{Input: `{"until": 1000000}`}))
	if !run.Machine.Busy() || run.Machine.Status() != record.Running {
		t.Fatalf("the Machine is %s, and not busy", run.Machine.Status())
	}
	before := jsonv.Encode(run.Machine)
	must(0, run.Apply(record.KindHandover, record.Handover{State: "digest"}))
	if string(jsonv.Encode(run.Machine)) != string(before) {
		t.Error("the state moved on after its handover")
	}
	must(0, run.Cancel())
	if run.Machine.Status() != record.Cancelled {
		t.Errorf("after a cancellation the run is %s", run.Machine.Status())
	}
}

func TestLongLoopReplays(t *testing.T) {
	run := complete(t, parse(loopGraph), simulate.Script{Input: `{"until": 300}`, Reload: true})
	paused := slices.ContainsFunc(run.Records, func(r record.Record) bool { return r.Kind == record.KindContinued })
	if report := must(replay.Run(must(run.Evidence()))); !paused || !report.OK() || string(report.Channels["n"]) != "300" {
		t.Errorf("paused %v, and the replay gives %+v", paused, report)
	}
}

func TestResultPastTheRecordLimit(t *testing.T) {
	b, input := graph.New("wide").Node("done", graph.Node{Set: record.Values{"c0": []byte("1")}}), record.Values{}
	for i := range 40 {
		b.Channel(fmt.Sprint("c", i), graph.Channel{Type: graph.Any})
		input[fmt.Sprint("c", i)] = jsonv.Encode(strings.Repeat("x", 30_000))
	}
	run := must(simulate.Play(must(b.Compile()), simulate.Script{Input: string(jsonv.Encode(input))}))
	if run.Machine.Status() != record.Failed || run.Result.Code != record.CodeLimit {
		t.Errorf("the run is %s, with code %q", run.Machine.Status(), run.Result.Code)
	}
}

func TestUnrecordedEventMovesNothing(t *testing.T) {
	def := parse(`
name: both
start: both
nodes:
  both: {parallel: [ask, spin]}
  ask:  {gate: {subject: "Go on?"}}
  spin: {each: {in: "lists.range(500)", node: idle}}
  idle: {set: {n: 1}}
channels: {n: {type: integer}}
`)
	run := must(simulate.Start(def, simulate.Script{}))
	before := len(run.Records)
	must(0, run.Apply(record.KindPolicyRead, record.PolicyRead{Request: run.Machine.Pending()[0].ID}))
	if !run.Machine.Busy() || len(run.Records) != before {
		t.Errorf("busy %v, with %d records that no replay could derive", run.Machine.Busy(), len(run.Records)-before)
	}
}

func TestTimeIsWhatAChainKeeps(t *testing.T) {
	first := must(simulate.Start(parse("{name: g, start: g, nodes: {g: {gate: {subject: s}}}}"), simulate.Script{})).Records[0]
	var m machine.Machine
	must(m.Apply(simulate.Epoch.Add(time.Microsecond).In(time.FixedZone("east", 3600)), first))
	if got := jsonv.Encode(m.Pending()[0].OpenedAt); string(got) != `"2026-01-31T09:30:00Z"` {
		t.Errorf("the request opened at %s", got)
	}
}

func TestRunsOfLaterReleasesAreRefused(t *testing.T) {
	run := must(simulate.Start(parse(agentGraph), simulate.Script{}))
	first := string(run.Records[0].Data)
	for _, later := range []string{
		strings.Replace(first, `"machine":2`, `"machine":3`, 1),
		strings.Replace(first, `"start":"bot"`, `"start":"bot","sandbox":true`, 1),
	} {
		if _, err := new(machine.Machine).Apply(simulate.Epoch, record.Record{Kind: record.KindStarted, Data: []byte(later)}); err == nil {
			t.Errorf("took %s", later)
		}
	}
	state := strings.Replace(string(jsonv.Encode(run.Machine)), `"version":2`, `"version":3`, 1)
	if err := json.Unmarshal([]byte(state), new(machine.Machine)); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("a later state gives %v", err)
	}
}

// The sample was saved with an agent, a quorum, an unknown outcome and an each all half done. It is never rewritten.
func TestFrozenStateCarriesOn(t *testing.T) {
	run := must(simulate.Start(parse(loopGraph), simulate.Script{}))
	run.Result = nil
	must(0, json.Unmarshal(must(os.ReadFile("testdata/state-v1.json")), run.Machine))
	for _, r := range run.Machine.Pending() {
		vote := simulate.Approve("bob")
		if vote.Request = r.ID; r.Kind == "outcome" {
			vote.Answer, vote.Result = "happened", []byte(`"two"`)
		}
		if refusal := must(run.Decide(vote)); refusal != nil {
			t.Fatal(refusal.Message)
		}
	}
	must(0, run.Apply(record.KindToolReturned, record.Returned{Answer: record.Answer{Call: run.InFlight[0].Call}, Value: []byte(`"three"`)}))
	must(0, run.Apply(record.KindModelReplied, record.ModelReplied{Answer: record.Answer{Call: 1}, Text: "Done."}))
	if got := jsonv.Encode(run.Machine.Channels()); run.Result == nil || string(got) != `{"found":["one","two","three"],"reply":"Done."}` {
		t.Errorf("the run is %s, with %s", run.Machine.Status(), got)
	}
}

func TestMachineLeavesPlaceholderShapesToTheBoundary(t *testing.T) {
	for expression, input := range map[string]string{
		"a + '9c21]'":             `{"a": "[EMAIL_7f3a"}`, // makes one
		"a == '[EMAIL_7f3a9c21]'": `{"a": "ann"}`,         // holds one, as a masked graph can
	} {
		def := parse(`{name: g, start: s, channels: {a: {type: string}, out: {type: any}}, nodes: {s: {set: {out: "{{ ` + expression + ` }}"}}}}`)
		run := must(simulate.Start(def, simulate.Script{Input: input}))
		if len(run.InFlight) != 1 || run.InFlight[0].Kind != record.KindEvaluate {
			t.Errorf("the Machine took %s for %s", expression, run.Machine.Channels()["out"])
		}
	}
}
