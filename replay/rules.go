package replay

import (
	"encoding/json"
	"slices"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/core/policy"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/ground/expr"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// blind reports whether masking hides something that a check's pinned rules read.
func (p *player) blind(c record.ToolCall) bool {
	pinned, _ := policy.Pinned(c) // the Machine wrote them
	call := policy.Call{Args: c.Args, Run: c.Run, Masked: true, Version: p.version}
	return policy.Decide(pinned, call, policy.Facts{}).Blind ||
		slices.ContainsFunc(pinned, func(rule graph.Approval) bool { return rule.Total != nil && call.Hides(*rule.Total) })
}

// Change is a recorded call that other rules would have treated otherwise.
type Change struct {
	Seq  int64           `json:"seq"`
	Node string          `json:"node"`
	Tool string          `json:"tool"`
	Args json.RawMessage `json:"args"`
	// Was and Now begin with "free", "ask" or "deny". Now is "unknown" if it rests on a masked value, or a total, that the run did not read.
	Was string `json:"was"`
	Now string `json:"now"`
}

// changes holds each call, as it was first checked or made, against its pinned rules and def's.
func changes(e *attest.Evidence, def *graph.Definition) (changed []Change) {
	var state runstate.Run
	// checked counts the calls that a check has left free, and that have yet to be made.
	checked := map[string]int{}
	for r := range record.All(e) {
		seen, err := state.Take(r)
		if err != nil || state.Graph == nil {
			return changed
		}
		var found record.Verdict
		switch c := seen.Content.(type) {
		case record.ToolChecked:
			if found = c.Verdict; c.Failure != nil || c.Refused != "" {
				continue
			}
		case record.ToolCall:
			if r.Kind == record.KindToolCheck || c.Grant != nil {
				continue
			}
			if key := c.Node + c.Tool + string(c.Args); checked[key] > 0 {
				checked[key]--
				continue
			}
		default:
			continue
		}
		c := record.Read[record.ToolCall](seen.Call.Record)
		if found.Facts == nil {
			found.Facts = []record.Fact{{When: found.When}}
		}
		was, now := state.Graph.GraphAt(c.Node), def.GraphAt(c.Node)
		if was == nil || now == nil {
			continue
		}
		call := policy.Call{Args: c.Args, Run: c.Run, Masked: true}
		old, rules := was.PolicyOf(c.Tool).Approval.List(), now.PolicyOf(c.Tool).Approval.List()
		before := policy.Decide(old, call, policy.Facts{Found: found.Facts})
		if r.Kind == record.KindToolChecked && before.Free() && found.Rule == nil && found.Denied == "" {
			checked[c.Node+c.Tool+string(c.Args)]++
		}
		change := Change{seen.Call.Seq, c.Node, c.Tool, c.Args, treatment(before), treat(call, rules, old, found.Facts)}
		if change.Was != change.Now {
			changed = append(changed, change)
		}
	}
	return changed
}

// treat holds a call against other rules, with the facts that were read for the old ones where those fit.
func treat(call policy.Call, rules, old []graph.Approval, found []record.Fact) string {
	sure, unsure := make([]record.Fact, len(rules)), make([]record.Fact, len(rules))
	for i, rule := range rules {
		sure[i], unsure[i] = record.Fact{Total: new(approval.Total)}, record.Fact{When: true}
		for j, fact := range found[:min(len(found), len(old))] {
			if fits(expr.Bare(rule.When), expr.Bare(old[j].When)) {
				sure[i].When, unsure[i].When = fact.When, fact.When
			}
			if a, b := rule.Total, old[j].Total; a != nil && b != nil && fact.Total != nil &&
				a.Of == b.Of && a.Per == b.Per && a.Within == b.Within && (fact.Total.Before != "" || a.Limit() == b.Limit()) {
				sure[i].Total, unsure[i].Total = fact.Total, fact.Total
			}
		}
		known := slices.ContainsFunc(old, func(had graph.Approval) bool { return fits(expr.Bare(rule.When), expr.Bare(had.When)) })
		if !known && (!call.HasCalls(rule.When) || call.Run == nil && graph.RunReads(rule.When) != nil) {
			return "unknown"
		}
	}
	least := treatment(policy.Decide(rules, call, policy.Facts{Found: sure}))
	if least != treatment(policy.Decide(rules, call, policy.Facts{Found: unsure})) {
		return "unknown"
	}
	return least
}

func treatment(v policy.Verdict) string {
	if v.Outcome() != "ask" {
		return v.Outcome()
	}
	var r approval.Request
	for _, rule := range v.Rules {
		r.Tighten(approval.Rule{Role: rule.Role, Quorum: rule.Quorum})
	}
	return "ask " + narrate.Who(r)
}
