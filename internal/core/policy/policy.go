// Package policy says whether a call may run. It is pure, so the Machine, the worker
// and a replay come to one verdict from the same rules, call and facts.
package policy

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/expr"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// Call is what rules are held against.
type Call struct {
	Args json.RawMessage
	// Masked is set where Args are as the records have them. Only a worker has the real ones.
	Masked bool
}

// Facts is what a verdict rests on beside the call. They are read at the boundary.
type Facts struct {
	// Cleared is a worker's word that, on real values, the conditions which masking hides do not hold.
	Cleared bool
	// Moved is set on a call behind a gate that no longer leads where it did as the run started.
	Moved bool
}

// Verdict is what a call needs.
type Verdict struct {
	// Rules are those that ask for approval. All of them apply, and a call with none is free.
	Rules []approval.Rule
	// Blind is set if masking hid some condition, so that the verdict rests on Facts.Cleared.
	Blind bool
}

// Free reports whether nobody need be asked.
func (v Verdict) Free() bool { return len(v.Rules) == 0 }

// Rule is what a record keeps of the verdict on one rule: nil if the call is free.
func (v Verdict) Rule() *approval.Rule {
	if v.Free() {
		return nil
	}
	return &v.Rules[0]
}

// Decide holds a call against rules. It fails closed: a condition that cannot be evaluated asks.
func Decide(rules []graph.Approval, call Call, facts Facts) (v Verdict) {
	for _, rule := range rules {
		holds, known := call.meets(rule)
		if v.Blind = v.Blind || !known; holds || !known && !facts.Cleared {
			v.Rules = append(v.Rules, rule.Rule())
		}
	}
	if v.Free() && facts.Moved {
		v.Rules = []approval.Rule{{}}
	}
	return v
}

func (c Call) meets(rule graph.Approval) (holds, known bool) {
	if rule.Never || rule.When == "" {
		return !rule.Never, true
	}
	when, vars := expr.Bare(rule.When), map[string]json.RawMessage{"args": c.Args}
	if !c.Masked {
		value, _ := expr.With(vars)(when) // an error gives no value
		return string(value) != "false" || ambiguous(when, c.Args), true
	}
	value, _, ok, err := expr.Derive(when, vars)
	if !ok || err == nil && jsonv.Type(value) != "boolean" {
		return false, false
	}
	return string(value) != "false", true
}

var word = regexp.MustCompile(`[\pL\pN_]+`)

// ambiguous reports whether args has a key that differs only in case from one that a
// condition may read. Many servers would take it for that one, and the condition would not.
func ambiguous(when string, args json.RawMessage) bool {
	words := word.FindAllString(when, -1)
	for key := range jsonv.Keys(args) {
		for _, part := range word.FindAllString(key, -1) {
			if !slices.Contains(words, part) && slices.ContainsFunc(words, func(w string) bool { return strings.EqualFold(w, part) }) {
				return true
			}
		}
	}
	return false
}
