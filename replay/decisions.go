package replay

import (
	"bytes"
	"encoding/json"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// VerifyDecisions compares the decisions that the attestor signed with those that
// a replay took, in order, and lists each that differs or has no counterpart.
func VerifyDecisions(e *attest.Evidence, replayed *Report) []Mismatch {
	var mismatches []Mismatch
	taken := replayed.Decisions
	for _, r := range e.Records {
		if r.Kind != attest.KindDecision {
			continue
		}
		m := Mismatch{Seq: r.Seq, Kind: r.Kind, Node: r.Labels[record.LabelNode], Recorded: json.RawMessage(e.Content(r).Data)}
		if len(taken) == 0 {
			m.Reason = "the replay never took this decision"
			mismatches = append(mismatches, m)
			continue
		}
		m.Replayed, taken = jsonv.Encode(taken[0]), taken[1:]
		var attested record.Decided
		if json.Unmarshal(m.Recorded, &attested) != nil || !bytes.Equal(jsonv.Encode(attested.Vote), m.Replayed) {
			m.Reason = "the replay took another decision"
			mismatches = append(mismatches, m)
		}
	}
	for _, vote := range taken {
		mismatches = append(mismatches, Mismatch{
			Seq: int64(len(e.Records)), Kind: attest.KindDecision, Replayed: jsonv.Encode(vote),
			Reason: "the replay took a decision that was never attested",
		})
	}
	return mismatches
}
