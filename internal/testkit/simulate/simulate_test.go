package simulate_test

import (
	"bytes"
	"testing"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/testkit/simulate"
	"github.com/paraph-go/paraph/replay"
)

const refund = `
name: refund
channels:
  ticket: {type: string}
  pin:    {type: string, noLog: true}
  reply:  {type: string}
models: {default: {provider: openai, model: m}}
tools:
  refund: {exec: [pay], approval: {when: "args.amount > 50"}}
start: assistant
nodes:
  assistant:
    agent: {prompt: "{{ ticket }}", tools: [refund], output: reply}
    next: [{when: "size(pin) == 5", to: review}]
  review:
    gate: {subject: "Send {{ reply }}?"}
`

func TestCapsuleVerifiesAndReplays(t *testing.T) {
	def, err := graph.Parse("refund.yaml", []byte(refund))
	if err != nil {
		t.Fatal(err)
	}
	for status, votes := range map[string][]approval.Vote{
		string(record.Completed): {simulate.Approve("sam"), simulate.Approve("bob")},
		string(record.Rejected):  {simulate.Reject("bob", "too curt")},
		string(record.Waiting):   nil,
	} {
		t.Run(status, func(t *testing.T) {
			run, err := simulate.Play(def, simulate.Script{
				Input:     `{"ticket": "Refund ann@example.com", "pin": "qwxyz"}`,
				Replies:   map[string][]record.ModelReplied{"assistant": {simulate.Call("refund", `{"amount": 80, "to": "ann@example.com"}`), simulate.Say("Done.")}},
				Results:   map[string][]record.Returned{"refund": {simulate.Return(`{"paid": true}`)}},
				Decisions: map[string][]approval.Vote{"assistant": {simulate.Approve("alice")}, "review": votes},
			})
			if err != nil {
				t.Fatal(err)
			}
			evidence, err := run.Evidence()
			if err != nil {
				t.Fatal(err)
			}
			report, err := replay.Run(evidence)
			if err != nil || !report.OK() || report.Status != status || evidence.Sealed != record.Status(status).Over() {
				t.Fatalf("replay gave %+v, %v; sealed %v", report, err, evidence.Sealed)
			}
			for _, reveal := range []bool{false, true} {
				var file bytes.Buffer
				capsule, err := run.Capsule(reveal)
				if err == nil {
					_, err = capsule.WriteTo(&file)
				}
				if err != nil {
					t.Fatal(err)
				}
				for _, value := range []string{"ann@example.com", "qwxyz"} {
					if got, want := bytes.Contains(file.Bytes(), []byte(value)), reveal && evidence.Sealed; got != want {
						t.Errorf("reveal %v: the capsule holds %s: %v", reveal, value, got)
					}
				}
			}
		})
	}
}
