package audit_test

import (
	"bytes"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/audit"
	"github.com/paraph-go/paraph/internal/testkit/simulate"
)

const loop = `
name: loop
channels: {round: {type: integer}, rounds: {type: integer}, reply: {type: string}}
models: {default: {provider: openai, model: m}}
tools:
  refund: {exec: [pay], approval: {when: "args.amount > 50"}}
limits: {steps: 100000}
start: assistant
nodes:
  assistant:
    agent: {system: You handle refunds., prompt: "Ticket {{ round }}", tools: [refund], output: reply}
    next: count
  count:
    set: {round: "{{ round + 1 }}"}
    next: [{when: "round < rounds", to: assistant}]
`

// Each round has two model calls, a gated tool call and a decision.
const recordsPerRound = 15

func longCapsule(b *testing.B, records int) []byte {
	rounds := records/recordsPerRound + 1
	s := simulate.Script{
		Input:     fmt.Sprintf(`{"rounds": %d}`, rounds),
		Replies:   map[string][]record.ModelReplied{},
		Results:   map[string][]record.Returned{"refund": {simulate.Return(`{"paid": true}`)}},
		Decisions: map[string][]approval.Vote{},
	}
	for range rounds {
		s.Replies["assistant"] = append(s.Replies["assistant"], simulate.Call("refund", `{"amount": 80}`), simulate.Say(strings.Repeat("All is well. ", 20)))
		s.Decisions["assistant"] = append(s.Decisions["assistant"], simulate.Approve("alice"))
	}
	return capsuleOf(b, must(simulate.Play(parse(b, loop), s)), false)
}

// BenchmarkCapsule is all that the verify command does. held-MB is the heap that its result keeps alive.
func BenchmarkCapsule(b *testing.B) {
	for _, records := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(records), func(b *testing.B) {
			capsule := longCapsule(b, records)
			before := liveHeap()
			b.SetBytes(int64(len(capsule)))
			b.ReportAllocs()
			var f *audit.Finding
			for b.Loop() {
				if f = must(audit.Capsule(bytes.NewReader(capsule), trust())); f.Verdict != audit.Verified || f.Records < records {
					b.Fatalf("%s with %d records: %v", f.Verdict, f.Records, f.Mismatches)
				}
			}
			b.ReportMetric((liveHeap()-before)/1e6, "held-MB")
			runtime.KeepAlive(f)
			runtime.KeepAlive(capsule)
		})
	}
}

func liveHeap() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
