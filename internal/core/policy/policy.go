// Package policy says whether a call may run. It is pure, so the Machine, the worker
// and a replay come to one verdict from the same rules, call and facts.
package policy

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/expr"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// Call is what rules are held against.
type Call struct {
	// Run is the variable run. It may lack what no pinned rule reads.
	Args, Run json.RawMessage
	// Masked is set where those are as the records have them. Only a worker has the real ones.
	Masked bool
	// Made is set on a call that is only being counted, which a key in another case must not prevent.
	Made bool
	// Version is the Machine's. Under version 1, one masked argument hides them all.
	Version int
}

// Vars is what a rule's expressions read.
func (c Call) Vars() map[string]json.RawMessage {
	return map[string]json.RawMessage{"args": c.Args, graph.RunVar: c.Run}
}

// Facts is what a verdict rests on beside the call. They are read at the boundary.
type Facts struct {
	// Found has one for each rule, or none. A rule that lacks what it needs of them holds.
	Found []record.Fact
	// Moved is set on a call behind a gate that no longer leads where it did as the run started.
	Moved bool
}

// Verdict is what a call needs.
type Verdict struct {
	Held []Held
	// Denied says why the call is forbidden. If it is not, Rules are those that ask for approval, and all of them apply.
	Denied string
	Rules  []approval.Rule
	// Blind is set if masking hid some value, so that the verdict rests on a worker's word.
	Blind bool
}

// Held is a rule that holds, by its place in the list.
type Held struct {
	Rule int
	Why  string
}

// Free reports whether the call can run with nobody asked.
func (v Verdict) Free() bool { return len(v.Rules) == 0 && v.Denied == "" }

// Outcome is "free", "ask" or "deny".
func (v Verdict) Outcome() string {
	switch {
	case v.Denied != "":
		return "deny"
	case v.Free():
		return "free"
	}
	return "ask"
}

// Pinned returns the rules that a command carries: all of them, or only the condition of a simple one.
func Pinned(cmd record.ToolCall) ([]graph.Approval, error) {
	pinned := graph.Approval{When: cmd.When, Never: cmd.When == ""}
	if cmd.Rules != nil {
		if err := json.Unmarshal(cmd.Rules, &pinned); err != nil {
			return nil, err
		}
	}
	return pinned.List(), nil
}

// Decide holds a call against rules. It fails closed: one that cannot be evaluated holds.
func Decide(rules []graph.Approval, call Call, facts Facts) (v Verdict) {
	for i, rule := range rules {
		fact := record.Fact{When: true}
		if i < len(facts.Found) {
			fact = facts.Found[i]
		}
		met, known := call.Meets(rule.When)
		if !known {
			met, v.Blind = fact, true
		}
		holds := met.When
		if holds && rule.Total != nil {
			holds, known = call.passes(*rule.Total, fact.Total)
			v.Blind, met.Failed = v.Blind || !known && fact.Total != nil, met.Failed || fact.Total != nil && fact.Total.Unknown
		}
		if !holds {
			continue
		}
		asks := rule.Rule()
		if asks.Total = fact.Total; met.Failed {
			asks.Why = "the rule cannot be evaluated on this call, and so holds: " + cmp.Or(rule.Deny, asks.Why)
		}
		v.Held = append(v.Held, Held{i, asks.Why})
		if call.Version == 1 {
			asks.Why = ""
		}
		switch {
		case rule.Deny == "":
			v.Rules = append(v.Rules, asks)
		case met.Failed:
			v.Denied = cmp.Or(v.Denied, asks.Why)
		default:
			v.Denied = cmp.Or(v.Denied, rule.Deny)
		}
	}
	if v.Free() && facts.Moved {
		v.Rules = []approval.Rule{{Why: "the tool no longer leads where it did as the run started"}}
	}
	return v
}

// Meets evaluates a rule's condition. It is not known if masking hides what that reads.
func (c Call) Meets(when string) (_ record.Fact, known bool) {
	if when == "" {
		return record.Fact{When: true}, true
	}
	if c.Version == 1 {
		value, _, ok, err := expr.Derive(expr.Bare(when), c.Vars())
		return record.Fact{When: string(value) != "false"}, ok && (err != nil || jsonv.Type(value) == "boolean")
	}
	value, known := c.eval(when)
	return record.Fact{When: string(value) != "false", Failed: jsonv.Type(value) != "boolean"}, known
}

// HasCalls reports whether Run has the list of each tool whose calls a condition reads.
func (c Call) HasCalls(when string) bool {
	return !slices.ContainsFunc(graph.RunReads(when), func(path []string) bool {
		value := c.Run
		for _, name := range path {
			if value = jsonv.Members(value)[name]; jsonv.Type(value) == "array" {
				return false
			}
		}
		return len(path) == 0 || path[0] == "calls"
	})
}

// eval gives no value for an expression that cannot be evaluated.
func (c Call) eval(source string) (value json.RawMessage, known bool) {
	if source = expr.Bare(source); c.Masked && !expr.Clear(source, c.Vars()) {
		return nil, false
	}
	if c.Made || !ambiguous(source, c.Args) {
		value, _ = expr.With(c.Vars())(source)
	}
	return value, true
}

var word = regexp.MustCompile(`[\pL\pN_]+`)

// ambiguous reports whether args has a key that differs only in case from one that a
// condition may read. Many servers would take it for that one, and the condition would not.
func ambiguous(when string, args json.RawMessage) bool {
	words := word.FindAllString(strings.Join(names(when, args), " "), -1)
	for key := range jsonv.Keys(args) {
		for _, part := range word.FindAllString(key, -1) {
			if !slices.Contains(words, part) && slices.ContainsFunc(words, func(w string) bool { return strings.EqualFold(w, part) }) {
				return true
			}
		}
	}
	return false
}

// names returns the paths by which an expression reads args. If it takes in a whole object or list, any word in it may be a key.
func names(source string, args json.RawMessage) (all []string) {
	e, err := expr.Compile(source)
	if err != nil {
		return nil
	}
	for _, path := range e.Reads("args") {
		value := args
		for _, name := range path {
			value = jsonv.Members(value)[name]
		}
		if all = append(all, path...); jsonv.Type(value) == "object" || jsonv.Type(value) == "array" {
			return []string{source}
		}
	}
	return all
}
